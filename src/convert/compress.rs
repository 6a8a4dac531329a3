//! Dropping small entries.

use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, DeviceGebsr, DeviceHyb};
use crate::kernels::convert::compress as kernel;
use crate::kernels::primitives::{marks, scan};
use crate::primitives::Marks;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

pub(crate) fn marks_above<T: Scalar>(
    stream: Stream,
    values: &Buffer<T>,
    tol: T::Real,
) -> Result<Marks> {
    let tol: f64 = tol.into();
    if tol < 0.0 || tol.is_nan() {
        return Err(Error::InvalidTolerance { tol });
    }
    stream.preload([kernel::instance::<T>(), scan::instance(), marks::instance::<T>()])?;
    let len = values.len();
    // SAFETY: there is a mark per value.
    unsafe {
        Marks::set(stream, len, |launch, kept| kernel::mark_above(launch, values, len, tol, kept))
    }
}

impl<T: Scalar> DeviceCsr<T> {
    /// The matrix without the entries for which `|v| <= tol`.
    ///
    /// `compress(0.0)` drops stored zeros and nothing else: subnormal values stay, and so does NaN
    /// at any tolerance. The modulus of a complex value neither overflows nor underflows.
    ///
    /// ```
    /// use gpusparse::DeviceCsr;
    ///
    /// let a = DeviceCsr::from_triplets((1, 3), &[0, 0, 0], &[0, 1, 2], &[0.5, -2.0, 0.0])?;
    /// assert_eq!(a.compress(0.0)?.nnz(), 2);
    /// assert_eq!(a.compress(0.5)?.to_sprs()?.data(), [-2.0]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidTolerance`] if `tol` is negative or NaN, and [`Error::OutOfMemory`].
    pub fn compress(&self, tol: T::Real) -> Result<Self> {
        let stream = self.begin("compress")?;
        self.keep(stream, &marks_above(stream, &self.values, tol)?)
    }

    /// How many entries [`compress`](Self::compress) would keep.
    ///
    /// # Errors
    /// As `compress`.
    pub fn count_above(&self, tol: T::Real) -> Result<usize> {
        Ok(marks_above(self.begin("count_above")?, &self.values, tol)?.count())
    }

    /// How many entries of each row [`compress`](Self::compress) would keep.
    ///
    /// # Errors
    /// As `compress`.
    pub fn row_counts_above(&self, tol: T::Real) -> Result<Vec<usize>> {
        let stream = self.begin("row_counts_above")?;
        let offsets =
            marks_above(stream, &self.values, tol)?.offsets::<T>(stream, &self.pattern)?;
        let mut counts = offsets.to_vec_map(stream, |offset| offset)?;
        for row in 0..self.pattern.rows() {
            counts[row] = counts[row + 1] - counts[row];
        }
        counts.pop();
        Ok(counts)
    }

    pub(crate) fn keep(&self, stream: Stream, kept: &Marks) -> Result<Self> {
        if kept.count() == self.nnz() {
            return Ok(self.clone());
        }
        let (pattern, values) = kept.gather(stream, &self.pattern, Some(&*self.values))?;
        Ok(Self::new(pattern, values))
    }
}

impl<T: Scalar> DeviceGebsr<T> {
    /// The matrix without the blocks whose elements [`DeviceCsr::compress`] would all drop. The
    /// other blocks stay as they are.
    ///
    /// # Errors
    /// [`Error::InvalidTolerance`] if `tol` is negative or NaN, and [`Error::OutOfMemory`].
    pub fn compress(&self, tol: T::Real) -> Result<Self> {
        let stream = self.begin("compress")?;
        self.keep(
            stream,
            &marks_above(stream, &self.values, tol)?.of_runs::<T>(stream, self.block().size())?,
        )
    }

    pub(crate) fn keep(&self, stream: Stream, kept: &Marks) -> Result<Self> {
        let (block, blocks) = (self.block(), &self.pattern.blocks);
        let (blocks, _) = kept.gather::<T>(stream, blocks, None)?;
        let values = kept.gather_runs(stream, block.size(), &self.values)?;
        Self::from_blocks(stream, self.shape(), block, blocks.into(), values)
    }
}

impl<T: Scalar> DeviceHyb<T> {
    /// The matrix without the entries that [`DeviceCsr::compress`] drops, at the same width.
    ///
    /// # Errors
    /// [`Error::InvalidTolerance`] if `tol` is negative or NaN, and [`Error::OutOfMemory`].
    pub fn compress(&self, tol: T::Real) -> Result<Self> {
        let kept = self.to_csr()?.compress(tol)?;
        kept.to_hyb(self.width())
    }
}
