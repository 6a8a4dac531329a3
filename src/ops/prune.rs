//! Dropping the smallest fraction of the entries.

use super::primitives::{Marks, NewMarks, SelectPass, select};
use crate::runtime::{Buffer, kernels};
use crate::{DeviceCsr, Error, Result, Scalar};

kernels! {
    COMPRESS;
    fn count_moduli<T: Scalar>(values: &Buffer<T>, len: usize, pass: SelectPass);
    fn mark_ties<T: Scalar>(values: &Buffer<T>, len: usize, key: u64, ties: NewMarks);
    fn mark_unpruned<T: Scalar>(
        values: &Buffer<T>, len: usize, key: u64, ties: &Marks, dropped_ties: usize, kept: NewMarks,
    );
}

/// Keys are the bits of a double that has no sign.
const LARGEST_KEY: u64 = u64::MAX >> 1;

impl<T: Scalar> DeviceCsr<T> {
    /// The matrix without its `floor(fraction * nnz)` entries of smallest modulus.
    ///
    /// Among entries of equal modulus, the earlier in CSR order is dropped first. NaN counts as
    /// larger than any number. A fraction of 0 drops nothing, not even stored zeros.
    ///
    /// ```
    /// use gpusparse::DeviceCsr;
    ///
    /// let a = DeviceCsr::from_triplets((1, 4), &[0; 4], &[0, 1, 2, 3], &[2.0, 5.0, -2.0, 1.0])?;
    /// assert_eq!(a.prune(0.5)?.to_sprs()?.data(), [5.0, -2.0]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidFraction`] unless `fraction` is from 0 to 1, and [`Error::OutOfMemory`].
    pub fn prune(&self, fraction: f64) -> Result<Self> {
        if !(0.0..=1.0).contains(&fraction) {
            return Err(Error::InvalidFraction { fraction });
        }
        let stream = self.begin("prune")?;
        let (values, len) = (&*self.values, self.nnz());
        let dropped = (fraction * len as f64) as usize;
        if dropped == 0 {
            return Ok(self.clone());
        }
        // SAFETY: each pass covers the values, and there is a mark per value.
        let kept = unsafe {
            let last = select(stream, len, LARGEST_KEY, dropped - 1, |launch, pass| {
                count_moduli(launch, values, len, pass)
            })?;
            let ties = Marks::set(stream, len, |launch, ties| {
                mark_ties(launch, values, len, last.key, ties)
            })?;
            Marks::set(stream, len, |launch, kept| {
                mark_unpruned(launch, values, len, last.key, &ties, dropped - last.below, kept)
            })?
        };
        self.keep(stream, &kept)
    }
}
