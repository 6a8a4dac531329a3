//! Reading and writing dense vectors, such as right-hand sides.

use std::io::{Read, Write};
use std::path::Path;

use super::dense::{read_row_major, write_matrix_market_dense, write_matrix_market_dense_to};
use super::header::Header;
use super::input::{self, Input};
use super::problem::Problem;
use crate::error::Result;
use crate::scalar::Scalar;

/// Reads a Matrix Market file of one column or one row, or a `vector`, as a dense vector.
///
/// Files are those of [`read_matrix_market`](super::read_matrix_market). What a `coordinate` file
/// does not list is 0.
///
/// # Errors
///
/// [`Error::MatrixMarket`](crate::Error::MatrixMarket) if the matrix has another shape, and those
/// of `read_matrix_market`.
///
/// # Examples
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("b.mtx");
/// std::fs::write(&path, "%%MatrixMarket matrix array real general\n3 1\n7\n0\n9")?;
/// let b = gpusparse::io::read_matrix_market_vector::<f64>(&path)?;
/// assert_eq!(b, [7.0, 0.0, 9.0]);
/// let b = gpusparse::DeviceVector::upload(&b)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_matrix_market_vector<T: Scalar>(path: impl AsRef<Path>) -> Result<Vec<T>> {
    input::from_file(path.as_ref(), parse)
}

/// As [`read_matrix_market_vector`], from a stream.
///
/// # Examples
///
/// ```
/// let text = "%%MatrixMarket vector coordinate real general\n3 1\n2 0.5";
/// let b = gpusparse::io::read_matrix_market_vector_from::<f64>(text.as_bytes())?;
/// assert_eq!(b, [0.0, 0.5, 0.0]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
pub fn read_matrix_market_vector_from<T: Scalar>(mut stream: impl Read) -> Result<Vec<T>> {
    input::from_stream(&mut stream, parse)
}

/// Writes a vector as [`write_matrix_market_dense`] writes a matrix of one column. More programs
/// read that than a `vector`.
///
/// # Examples
///
/// ```
/// use gpusparse::io::{read_matrix_market_vector, write_matrix_market_vector};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("x.mtx");
/// write_matrix_market_vector(&path, &[0.1, 0.0])?;
/// assert_eq!(read_matrix_market_vector::<f64>(&path)?, [0.1, 0.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_matrix_market_vector<T: Scalar>(path: impl AsRef<Path>, vector: &[T]) -> Result<()> {
    write_matrix_market_dense(path, (vector.len(), 1), vector)
}

/// As [`write_matrix_market_vector`], as plain text to a stream.
///
/// # Examples
///
/// ```
/// let mut text = Vec::new();
/// gpusparse::io::write_matrix_market_vector_to(&mut text, &[0.5, -0.0])?;
/// assert_eq!(text, b"%%MatrixMarket matrix array real general\n2 1\n0.5\n-0.0\n");
/// # Ok::<(), gpusparse::Error>(())
/// ```
pub fn write_matrix_market_vector_to<T: Scalar>(stream: impl Write, vector: &[T]) -> Result<()> {
    write_matrix_market_dense_to(stream, (vector.len(), 1), vector)
}

fn parse<T: Scalar>(input: &mut Input) -> Result<Vec<T>, Problem> {
    let header = Header::read::<T>(input)?;
    let (rows, cols) = header.shape();
    if rows != 1 && cols != 1 {
        return Err(Problem::Malformed(format!(
            "a vector has one column or one row, but this is {rows}x{cols}: read it as a matrix"
        )));
    }
    read_row_major(input, &header)
}
