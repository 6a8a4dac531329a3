//! Matrix Market files.
//!
//! Reading has three steps: [`header`] reads the banner and the size line, [`body`] parses the
//! entries on several threads, and [`assembly`] puts them in CSR order.

mod assembly;
mod body;
mod header;
mod input;
mod memory;
mod number;
mod piece;
mod problem;
mod scanner;
mod symmetry;
mod writer;

use std::path::Path;

use sprs::CsMat;

use crate::error::Result;
use crate::scalar::Scalar;
use header::Header;
use input::Input;
use problem::Problem;

pub use writer::write_matrix_market;

/// Reads a Matrix Market file, plain or compressed with gzip, as a CSR matrix with sorted rows.
///
/// - Every format, field and symmetry is read. A pattern's entries are 1, and a `vector` is a
///   matrix of one column.
/// - In a symmetric, skew-symmetric or Hermitian file, each entry off the diagonal is mirrored.
/// - Duplicates are summed in the order of the file.
/// - The zeros of a `coordinate` file are stored. Those of a dense `array` file are not.
///
/// The text is streamed and parsed on rayon's threads, so memory grows with the matrix alone.
///
/// # Errors
///
/// - [`Error::MatrixMarket`](crate::Error::MatrixMarket), with the line, if the file is malformed,
///   has 2^31 or more rows or columns, is complex while `T` is real, or holds a value that needs
///   double precision's range while `T` has single precision.
/// - [`Error::Io`](crate::Error::Io) if the file cannot be read or its compression is damaged.
/// - [`Error::OutOfMemory`](crate::Error::OutOfMemory) if the host cannot hold the matrix.
///
/// # Examples
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("spring.mtx");
/// std::fs::write(
///     &path,
///     "%%MatrixMarket matrix coordinate real symmetric
///      2 2 2
///      1 1 2.0
///      2 1 -1.0",
/// )?;
/// let matrix = gpusparse::io::read_matrix_market::<f64>(&path)?;
/// assert_eq!(matrix.data(), [2.0, -1.0, -1.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_matrix_market<T: Scalar>(path: impl AsRef<Path>) -> Result<CsMat<T>> {
    let path = path.as_ref();
    let mut input = Input::open(path).map_err(|problem| problem.at(path, 1))?;
    read(&mut input).map_err(|problem| problem.at(path, input.line.max(1)))
}

fn read<T: Scalar>(input: &mut Input) -> Result<CsMat<T>, Problem> {
    let header = Header::read::<T>(input)?;
    let pieces = body::read(input, &header)?;
    assembly::to_csr(&header, pieces)
}
