//! Reading and writing sparse matrices.

use std::io::{Read, Write};
use std::ops::Deref;
use std::path::Path;

use sprs::{CsMat, CsMatBase, SpIndex};

use super::body::{self, ArrayZeros};
use super::header::Header;
use super::input::{self, Input};
use super::problem::Problem;
use super::text::Sparse;
use super::{assembly, output};
use crate::error::Result;
use crate::scalar::Scalar;

/// Reads a Matrix Market file as a CSR matrix with sorted rows.
///
/// - The file may be compressed with gzip or bzip2, or be the SuiteSparse collection's
///   `NAME.tar.gz`, of which `NAME/NAME.mtx` is read. Its content tells, whatever its name.
/// - Every format, field and symmetry is read. A pattern's entries are 1, and a `vector` is a
///   matrix of one column.
/// - In a symmetric, skew-symmetric or Hermitian file, each entry off the diagonal is mirrored.
/// - Duplicates are summed in the order of the file: up to 128 in `T`, and more in `f64`.
/// - The zeros of a `coordinate` file are stored. Those of a dense `array` file are not.
///
/// The text is streamed and parsed on rayon's threads, so memory grows with the matrix alone.
///
/// # Errors
///
/// - [`Error::MatrixMarket`](crate::Error::MatrixMarket), with the line, if the file is malformed,
///   contradicts its symmetry, has 2^31 or more rows or columns, is complex while `T` is real,
///   holds a value beyond the range of `T`, or is an archive of another kind.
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
    input::from_file(path.as_ref(), parse)
}

/// As [`read_matrix_market`], from a stream. It is read to its end, and needs no buffer.
///
/// # Examples
///
/// ```
/// let text = "%%MatrixMarket matrix coordinate real general\n2 2 1\n2 1 0.5";
/// let matrix = gpusparse::io::read_matrix_market_from::<f64>(text.as_bytes())?;
/// assert_eq!(matrix.get(1, 0), Some(&0.5));
/// # Ok::<(), gpusparse::Error>(())
/// ```
pub fn read_matrix_market_from<T: Scalar>(mut stream: impl Read) -> Result<CsMat<T>> {
    input::from_stream(&mut stream, parse)
}

/// Writes an sprs matrix, CSR or CSC, as a `coordinate general` Matrix Market file.
///
/// A path that ends in `.gz` or `.bz2` is compressed. Every stored entry is written, zeros too, and
/// [`read_matrix_market`] gives each value back bit for bit.
///
/// The text goes to a new file in the same folder, which takes the place of `path` once it is
/// complete. An existing file keeps its permissions, and is untouched if the call fails. Symbolic
/// links are followed. A pipe, a device or a descriptor such as `/dev/stdout` is written in place.
///
/// # Errors
///
/// - [`Error::Io`](crate::Error::Io) if the file or its folder cannot be written, or if the name
///   promises an archive or another compression, as `.zip` and `.xz` do.
/// - [`Error::MatrixMarket`](crate::Error::MatrixMarket) if the matrix has 2^31 or more rows or
///   columns, and so would not read back.
///
/// # Examples
///
/// ```
/// use gpusparse::io::{read_matrix_market, write_matrix_market};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("identity.mtx.gz");
/// let identity = sprs::CsMat::<f32>::eye(3);
/// write_matrix_market(&path, &identity)?;
/// assert_eq!(read_matrix_market::<f32>(&path)?, identity);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_matrix_market<T: Scalar, I: SpIndex, P: SpIndex>(
    path: impl AsRef<Path>,
    matrix: &CsMatBase<
        T,
        I,
        impl Deref<Target = [P]>,
        impl Deref<Target = [I]>,
        impl Deref<Target = [T]>,
        P,
    >,
) -> Result<()> {
    output::to_file(path.as_ref(), &Sparse(matrix.view()))
}

/// As [`write_matrix_market`], as plain text to a stream. It is flushed, and needs no buffer.
///
/// # Examples
///
/// ```
/// let mut text = Vec::new();
/// gpusparse::io::write_matrix_market_to(&mut text, &sprs::CsMat::<f64>::eye(1))?;
/// assert_eq!(text, b"%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1.0\n");
/// # Ok::<(), gpusparse::Error>(())
/// ```
pub fn write_matrix_market_to<T: Scalar, I: SpIndex, P: SpIndex>(
    mut stream: impl Write,
    matrix: &CsMatBase<
        T,
        I,
        impl Deref<Target = [P]>,
        impl Deref<Target = [I]>,
        impl Deref<Target = [T]>,
        P,
    >,
) -> Result<()> {
    output::to_stream(&mut stream, &Sparse(matrix.view()))
}

fn parse<T: Scalar>(input: &mut Input) -> Result<CsMat<T>, Problem> {
    let header = Header::read::<T>(input)?;
    let pieces = body::read(input, &header, ArrayZeros::Drop)?;
    assembly::to_csr(&header, pieces)
}
