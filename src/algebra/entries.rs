//! Reading and changing values by their rows and columns.

use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, DeviceVector, Pattern, Shape};
use crate::kernels::algebra::entries as kernel;
use crate::primitives::{IndexList, first_fault};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// A change leaves the matrix's clones as they were. Each method fails with
/// [`Error::IndexOutOfRange`], [`Error::SizeMismatch`] or [`Error::DeviceMismatch`] for an argument
/// that does not fit the matrix, and may fail with [`Error::OutOfMemory`]. These leave the matrix
/// as it was.
///
/// ```
/// use gpusparse::{DeviceCsr, DeviceVector};
///
/// let mut a = DeviceCsr::<f64>::zeros((2, 2))?;
/// a.set(0, 1, 3.0)?;
/// a.shift_diagonal(1.0)?;
/// a.scale_rows(&DeviceVector::upload(&[2.0, 5.0])?)?;
/// assert_eq!([a.get(0, 1)?, a.get(1, 0)?, a.get(1, 1)?], [Some(6.0), None, Some(5.0)]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
impl<T: Scalar> DeviceCsr<T> {
    /// The entry at a place, or `None` if none is stored there. This waits for it.
    pub fn get(&self, row: usize, col: usize) -> Result<Option<T>> {
        let stream = self.begin("get")?;
        self.position_of(stream, row, col)?
            .map(|position| self.values.get(stream, position))
            .transpose()
    }

    /// Sets the entry at a place. A new entry makes a new pattern, which costs as much as a sum, so
    /// build a matrix from triplets and not by this.
    pub fn set(&mut self, row: usize, col: usize, value: T) -> Result<()> {
        let stream = self.begin("set")?;
        let Some(position) = self.position_of(stream, row, col)? else {
            let mut wider = self.with_entries(stream, (row, col), 1)?;
            return wider.set(row, col, value).map(|()| *self = wider);
        };
        let value = Buffer::upload(stream, &[value])?;
        Buffer::change(&mut self.values, stream, true, |values| {
            values.view_mut().part(position..position + 1).copy_from(stream, value.view())
        })
    }

    /// Sets the main diagonal, and adds the entries that it lacks.
    pub fn set_diagonal(&mut self, diagonal: &DeviceVector<T>) -> Result<()> {
        Error::check_size(
            "the length of the diagonal",
            self.shape().0.min(self.shape().1),
            diagonal.len(),
        )?;
        self.change_diagonal(self.begin("set_diagonal")?, Some(&diagonal.values), T::zero())
    }

    /// Adds `shift` to the main diagonal, and adds the entries that it lacks.
    pub fn shift_diagonal(&mut self, shift: T) -> Result<()> {
        self.change_diagonal(self.begin("shift_diagonal")?, None, shift)
    }

    /// Multiplies each row by its element of `factors`.
    pub fn scale_rows(&mut self, factors: &DeviceVector<T>) -> Result<()> {
        Error::check_size("the number of factors", self.shape().0, factors.len())?;
        let (stream, csr) = (self.begin("scale_rows")?, &self.pattern);
        let tile_rows = csr.tile_rows(stream)?;
        // SAFETY: each row has a factor, and the tiles cover the entries.
        Buffer::rewrite(&mut self.values, stream, |old, new| unsafe {
            kernel::scale_rows(stream.tiles(new.len()), csr, &tile_rows, &factors.values, old, new)
        })
    }

    /// Multiplies each column by its element of `factors`.
    pub fn scale_cols(&mut self, factors: &DeviceVector<T>) -> Result<()> {
        Error::check_size("the number of factors", self.shape().1, factors.len())?;
        let (stream, csr) = (self.begin("scale_cols")?, &self.pattern);
        // SAFETY: each column has a factor, and the tiles cover the entries.
        Buffer::rewrite(&mut self.values, stream, |old, new| unsafe {
            kernel::scale_cols(stream.tiles(new.len()), csr, &factors.values, old, new)
        })
    }

    /// The positions of the diagonal entries of the listed rows, or of all, or the first row that
    /// has none.
    pub(super) fn diagonal_positions(
        &self,
        stream: Stream,
        rows: Option<&IndexList>,
    ) -> Result<Result<Buffer<i64>, usize>> {
        let side = self.shape().0.min(self.shape().1);
        let (count, list) = (rows.map_or(side, IndexList::len), rows.map(|rows| rows.within(side)));
        let mut positions = Buffer::new(stream, count)?;
        // SAFETY: the rows are inside the matrix, and each has a position.
        let missing: u64 = stream.read_back(|missing| unsafe {
            kernel::find_diagonal::<T>(
                stream.threads(count),
                &self.pattern,
                list,
                count,
                &mut positions,
                missing,
            )
        })?;
        Ok(first_fault(missing).map_or(Ok(positions), Err))
    }

    fn change_diagonal(
        &mut self,
        stream: Stream,
        diagonal: Option<&Buffer<T>>,
        shift: T,
    ) -> Result<()> {
        let Ok(positions) = self.diagonal_positions(stream, None)? else {
            let mut wider =
                self.with_entries(stream, (0, 0), self.shape().0.min(self.shape().1))?;
            return wider.change_diagonal(stream, diagonal, shift).map(|()| *self = wider);
        };
        let count = positions.len();
        assert!(diagonal.is_none_or(|it| it.len() == count));
        // SAFETY: each position is an entry's, and has an element of the diagonal if there is one.
        Buffer::change(&mut self.values, stream, true, |values| unsafe {
            kernel::change_diagonal(stream.tiles(count), &positions, count, diagonal, shift, values)
        })
    }

    /// The matrix with zeros at those of `count` places on a diagonal, from `first` on, that it
    /// lacks.
    fn with_entries(&self, stream: Stream, first: Shape, count: usize) -> Result<Self> {
        let zeros = Self::new(
            Pattern::diagonal::<T>(stream, self.shape(), first, count)?,
            Buffer::zeros(stream, count)?,
        );
        Self::linear_combination(T::one(), self, T::one(), &zeros)
    }

    fn position_of(&self, stream: Stream, row: usize, col: usize) -> Result<Option<usize>> {
        Error::check_index("row", row, self.shape().0)?;
        Error::check_index("column", col, self.shape().1)?;
        // SAFETY: the row is inside the matrix.
        let position = stream.receive(|found| unsafe {
            kernel::find_entry::<T>(stream.groups(1), &self.pattern, row, col, found)
        })?;
        Ok(position.try_into().ok())
    }
}
