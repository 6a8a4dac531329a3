//! Parts of vectors and dense matrices: single elements, lists, ranges, rows and columns.

use std::ops::RangeBounds;

use sprs::SpIndex;

use crate::error::{Error, Result};
use crate::formats::{DeviceMatrix, DeviceVector};
use crate::kernels::dense::gather::{self as kernel, Stride};
use crate::primitives::{IndexList, range_within};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

const CONTIGUOUS: Stride = Stride { first: 0, step: 1 };

pub(crate) fn gather<T: Scalar>(
    stream: Stream,
    positions: &IndexList,
    from: &Buffer<T>,
) -> Result<Buffer<T>> {
    let (count, positions) = (positions.len(), positions.within(from.len()));
    let mut to = Buffer::new(stream, count)?;
    // SAFETY: each position is inside `from`, and has a place.
    unsafe { kernel::gather(stream.tiles(count), count, positions, from, &mut to) }?;
    Ok(to)
}

/// Each method fails with [`Error::IndexOutOfRange`] or [`Error::InvalidRange`] for a place outside
/// the vector, and as [`axpby`](Self::axpby) for another vector that does not fit. These leave the
/// vector as it was.
///
/// ```
/// use gpusparse::DeviceVector;
///
/// let mut x = DeviceVector::upload(&[10.0, 11.0, 12.0, 13.0])?;
/// x.scatter(&[3, 0], &x.range(1..3)?)?;
/// assert_eq!(x.gather(&[0, 0, 3])?.to_vec()?, [12.0, 12.0, 11.0]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
impl<T: Scalar> DeviceVector<T> {
    /// One element. This waits for it.
    pub fn get(&self, index: usize) -> Result<T> {
        Error::check_index("element", index, self.len())?;
        self.values.get(self.begin("get")?, index)
    }

    /// Sets one element.
    pub fn set(&mut self, index: usize, value: T) -> Result<()> {
        Error::check_index("element", index, self.len())?;
        self.set_range(index..=index, &Self::upload_to(&self.device(), &[value])?)
    }

    /// A copy of a range of the elements.
    pub fn range(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = range_within("elements", range, self.len())?;
        self.values.view().part(range).to_buffer(self.begin("range")?).map(Self::new)
    }

    /// Copies `x` into a range of as many elements.
    pub fn set_range(&mut self, range: impl RangeBounds<usize>, x: &Self) -> Result<()> {
        let (stream, range) =
            (self.begin("set_range")?, range_within("elements", range, self.len())?);
        Error::check_size("the length of the other vector", range.len(), x.len())?;
        self.device().check_same(x.device())?;
        Buffer::change(&mut self.values, stream, true, |own| {
            own.view_mut().part(range).copy_from(stream, x.values.view())
        })
    }

    /// `self[indices[k]]` for each `k`.
    pub fn gather<I: SpIndex>(&self, indices: &[I]) -> Result<Self> {
        let stream = self.begin("gather")?;
        gather(stream, &IndexList::upload(stream, "element", indices, self.len())?, &self.values)
            .map(Self::new)
    }

    /// `self[indices[k]] = values[k]` for each `k`. Where an index is repeated, the last wins.
    pub fn scatter<I: SpIndex>(&mut self, indices: &[I], values: &Self) -> Result<()> {
        let stream = self.begin("scatter")?;
        self.scatter_to(stream, &IndexList::upload(stream, "element", indices, self.len())?, values)
    }

    pub(crate) fn scatter_to(
        &mut self,
        stream: Stream,
        positions: &IndexList,
        values: &Self,
    ) -> Result<()> {
        Error::check_size("the number of values", positions.len(), values.len())?;
        self.device().check_same(values.device())?;
        let (count, positions) = (positions.len(), positions.within(self.len()));
        let mut claims = Buffer::new(stream, self.len())?;
        // SAFETY: each position is inside the vector, and has a value.
        unsafe {
            kernel::clear_claims::<T>(stream.tiles(count), count, positions, &mut claims)?;
            kernel::claim::<T>(stream.tiles(count), count, positions, &mut claims)?;
            Buffer::change(&mut self.values, stream, true, |own| {
                kernel::scatter(stream.tiles(count), count, positions, &claims, &values.values, own)
            })
        }
    }
}

/// Each method fails with [`Error::IndexOutOfRange`] for a row or a column outside the matrix, and
/// with [`Error::SizeMismatch`] or [`Error::DeviceMismatch`] for a vector that does not fit. These
/// leave the matrix as it was.
impl<T: Scalar> DeviceMatrix<T> {
    /// The matrix that has these columns, of which there must be at least one.
    pub fn from_columns(columns: &[&DeviceVector<T>]) -> Result<Self> {
        let first =
            columns.first().ok_or(Error::NoOperand { what: "the list of columns".into() })?;
        let (stream, rows) = (first.begin("from_columns")?, first.len());
        let mut elements = Buffer::grid(stream, columns.len(), rows)?;
        for (index, column) in columns.iter().enumerate() {
            Error::check_size("the length of each column", rows, column.len())?;
            first.device().check_same(column.device())?;
            elements
                .view_mut()
                .part(index * rows..(index + 1) * rows)
                .copy_from(stream, column.values.view())?;
        }
        Self::from_elements((columns.len(), rows), DeviceVector::new(elements))?.transpose()
    }

    /// A copy of one row.
    pub fn row(&self, row: usize) -> Result<DeviceVector<T>> {
        Error::check_index("row", row, self.shape.0)?;
        self.elements.range(row * self.shape.1..(row + 1) * self.shape.1)
    }

    /// A copy of one column.
    pub fn column(&self, col: usize) -> Result<DeviceVector<T>> {
        let (stream, stride, rows) =
            (self.elements.begin("column")?, self.stride_of(col)?, self.shape.0);
        let (from, mut to) = (&self.elements.values, Buffer::new(stream, rows)?);
        // SAFETY: the column is inside the matrix.
        unsafe {
            kernel::copy_strided(stream.tiles(rows), rows, from, stride, &mut to, CONTIGUOUS)
        }?;
        Ok(DeviceVector::new(to))
    }

    /// Copies of all columns. This reads the matrix only once.
    pub fn columns(&self) -> Result<Vec<DeviceVector<T>>> {
        let transposed = self.transpose()?;
        (0..self.shape.1).map(|col| transposed.row(col)).collect()
    }

    /// Copies `x` into one column.
    pub fn set_column(&mut self, col: usize, x: &DeviceVector<T>) -> Result<()> {
        let (stream, stride, rows) =
            (self.elements.begin("set_column")?, self.stride_of(col)?, self.shape.0);
        Error::check_size("the length of the column", rows, x.len())?;
        // SAFETY: the column is inside the matrix, and as long as `x`.
        Buffer::change(&mut self.elements.values, stream, true, |own| unsafe {
            kernel::copy_strided(stream.tiles(rows), rows, &x.values, CONTIGUOUS, own, stride)
        })
    }

    fn stride_of(&self, col: usize) -> Result<Stride> {
        Error::check_index("column", col, self.shape.1)?;
        Ok(Stride { first: col as i64, step: self.shape.1 as i64 })
    }
}
