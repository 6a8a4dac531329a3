//! Comparing a matrix with another, or with its transpose.

use crate::error::{Result, or_panic};
use crate::formats::DeviceCsr;
use crate::scalar::Scalar;

/// As in sprs, a stored zero differs from no entry, and NaN equals nothing: `compress(0.0)` removes
/// the zeros first. Each method may fail with [`Error::OutOfMemory`](crate::Error::OutOfMemory).
///
/// ```
/// use gpusparse::DeviceCsr;
///
/// let a = DeviceCsr::from_triplets((2, 2), &[0], &[1], &[3.0])?;
/// assert!(!a.is_symmetric()? && (&a + &a.transpose()?).is_symmetric()?);
/// assert!(a == a.transpose()?.transpose()?);
/// # Ok::<(), gpusparse::Error>(())
/// ```
impl<T: Scalar> DeviceCsr<T> {
    /// Whether both have the same shape, pattern and values. `==` is the same, but panics on an
    /// error.
    ///
    /// # Errors
    /// [`Error::DeviceMismatch`](crate::Error::DeviceMismatch).
    pub fn equals(&self, other: &Self) -> Result<bool> {
        self.device().check_same(other.device())?;
        Ok(self.pattern.equals(self.begin("equals")?, &other.pattern)?
            && self.values().equals(&other.values())?)
    }

    /// Whether the matrix equals its transpose.
    pub fn is_symmetric(&self) -> Result<bool> {
        Ok(self.shape().0 == self.shape().1 && self.equals(&self.transpose()?)?)
    }

    /// Whether the matrix equals its conjugate transpose.
    pub fn is_hermitian(&self) -> Result<bool> {
        Ok(self.shape().0 == self.shape().1 && self.equals(&self.adjoint()?)?)
    }
}

impl<T: Scalar> PartialEq for DeviceCsr<T> {
    #[track_caller]
    fn eq(&self, other: &Self) -> bool {
        or_panic(self.equals(other))
    }
}
