//! Reading and writing dense matrices.

use std::io::{Read, Write};
use std::path::Path;

use super::body::{self, ArrayZeros};
use super::header::{Format, Header};
use super::input::{self, Input};
use super::memory::zeros;
use super::problem::Problem;
use super::text::Dense;
use super::{assembly, output};
use crate::error::{Error, Result};
use crate::scalar::Scalar;

/// Reads a Matrix Market file as a dense matrix: its shape, and its rows one after the other, as
/// [`DeviceMatrix::upload`](crate::DeviceMatrix::upload) takes them.
///
/// Files and errors are those of [`read_matrix_market`](super::read_matrix_market). What a
/// `coordinate` file does not list is 0.
///
/// # Examples
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("b.mtx");
/// std::fs::write(&path, "%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4")?;
/// let (shape, row_major) = gpusparse::io::read_matrix_market_dense::<f64>(&path)?;
/// assert_eq!(row_major, [1.0, 3.0, 2.0, 4.0]);
/// let b = gpusparse::DeviceMatrix::upload(shape, &row_major)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_matrix_market_dense<T: Scalar>(
    path: impl AsRef<Path>,
) -> Result<((usize, usize), Vec<T>)> {
    input::from_file(path.as_ref(), parse)
}

/// As [`read_matrix_market_dense`], from a stream.
///
/// # Examples
///
/// ```
/// let text = "%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 5";
/// let (shape, row_major) = gpusparse::io::read_matrix_market_dense_from::<f64>(text.as_bytes())?;
/// assert_eq!((shape, row_major), ((2, 2), vec![0.0, 5.0, 5.0, 0.0]));
/// # Ok::<(), gpusparse::Error>(())
/// ```
pub fn read_matrix_market_dense_from<T: Scalar>(
    mut stream: impl Read,
) -> Result<((usize, usize), Vec<T>)> {
    input::from_stream(&mut stream, parse)
}

/// Writes a dense matrix, given as its rows one after the other, as an `array general` Matrix
/// Market file.
///
/// Compression, replacement and exactness are those of
/// [`write_matrix_market`](super::write_matrix_market).
///
/// # Errors
///
/// [`Error::SizeMismatch`] if the slice does not fit the shape, and those of `write_matrix_market`.
///
/// # Examples
///
/// ```
/// use gpusparse::io::{read_matrix_market_dense, write_matrix_market_dense};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("x.mtx.gz");
/// write_matrix_market_dense(&path, (1, 2), &[0.5, 0.0])?;
/// assert_eq!(read_matrix_market_dense(&path)?, ((1, 2), vec![0.5, 0.0]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_matrix_market_dense<T: Scalar>(
    path: impl AsRef<Path>,
    shape: (usize, usize),
    row_major: &[T],
) -> Result<()> {
    output::to_file(path.as_ref(), &checked(shape, row_major)?)
}

/// As [`write_matrix_market_dense`], as plain text to a stream.
///
/// # Examples
///
/// ```
/// let mut text = Vec::new();
/// gpusparse::io::write_matrix_market_dense_to(&mut text, (2, 2), &[1.0, 2.0, 3.0, 4.0])?;
/// assert_eq!(text, b"%%MatrixMarket matrix array real general\n2 2\n1.0\n3.0\n2.0\n4.0\n");
/// # Ok::<(), gpusparse::Error>(())
/// ```
pub fn write_matrix_market_dense_to<T: Scalar>(
    mut stream: impl Write,
    shape: (usize, usize),
    row_major: &[T],
) -> Result<()> {
    output::to_stream(&mut stream, &checked(shape, row_major)?)
}

fn checked<T>(shape: (usize, usize), row_major: &[T]) -> Result<Dense<'_, T>> {
    Error::check_size("the length of the slice", shape.0.saturating_mul(shape.1), row_major.len())?;
    Ok(Dense { shape, row_major })
}

type ShapeAndRows<T> = ((usize, usize), Vec<T>);

fn parse<T: Scalar>(input: &mut Input) -> Result<ShapeAndRows<T>, Problem> {
    let header = Header::read::<T>(input)?;
    Ok((header.shape(), read_row_major(input, &header)?))
}

/// Reads the rest of the file. The result is allocated only once the file has proved whole.
pub(super) fn read_row_major<T: Scalar>(
    input: &mut Input,
    header: &Header,
) -> Result<Vec<T>, Problem> {
    let pieces = body::read(input, header, ArrayZeros::Keep)?;
    if header.cols == 0 {
        // There are no elements, but CSR would still hold an offset for each row.
        return Ok(Vec::new());
    }
    let (rows, cols) = header.shape();
    let mut row_major = zeros(rows.saturating_mul(cols))?;
    let mut set = |row: usize, col: usize, value| row_major[row * cols + col] = value;
    match header.banner.format {
        Format::Array => pieces.iter().for_each(|piece| {
            piece.for_each_entry(|entry| set(entry.row as usize, entry.col as usize, entry.value));
        }),
        // Duplicates and symmetry so mean what they do in a sparse matrix.
        Format::Coordinate => {
            for (&value, (row, col)) in &assembly::to_csr(header, pieces)? {
                set(row, col, value);
            }
        }
    }
    Ok(row_major)
}
