//! Dropping the smallest fraction of the entries.

use crate::error::{Error, Result};
use crate::formats::DeviceCsr;
use crate::kernels::convert::compress as kernel;
use crate::primitives::{Marks, select};
use crate::scalar::Scalar;

/// Keys are the bits of a double that has no sign.
const LARGEST_KEY: u64 = u64::MAX >> 1;

/// The most of `len` things whose share, rounded as `fraction` was, does not exceed it. The plain
/// product would make 28.999999999999996 of 0.29 times 100.
fn part_of(len: usize, fraction: f64) -> usize {
    let nearest = (fraction * len as f64).round();
    nearest as usize - usize::from(nearest / len as f64 > fraction)
}

impl<T: Scalar> DeviceCsr<T> {
    /// The matrix without its `floor(fraction * nnz)` entries of smallest modulus. The fraction
    /// counts as it is written: 0.29 of 100 entries is 29.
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
        let dropped = part_of(len, fraction);
        if dropped == 0 {
            return Ok(self.clone());
        }
        // SAFETY: each pass covers the values, and there is a mark per value.
        let kept = unsafe {
            let last = select(stream, len, LARGEST_KEY, dropped - 1, |launch, pass| {
                kernel::count_moduli(launch, values, len, pass)
            })?;
            let ties = Marks::set(stream, len, |launch, ties| {
                kernel::mark_ties(launch, values, len, last.key, ties)
            })?;
            Marks::set(stream, len, |launch, kept| {
                kernel::mark_unpruned(
                    launch,
                    values,
                    len,
                    last.key,
                    &ties,
                    dropped - last.below,
                    kept,
                )
            })?
        };
        self.keep(stream, &kept)
    }
}
