//! Operations on all values of a matrix, whatever their places. The results share its pattern.

use crate::dense::Map;
use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, DeviceVector};
use crate::scalar::Scalar;

/// A result shares this matrix's pattern, and a change leaves its clones as they were. Each method
/// may fail with [`Error::OutOfMemory`].
impl<T: Scalar> DeviceCsr<T> {
    /// The stored values, in CSR order. Nothing is copied until one of the two is changed.
    ///
    /// Together with [`with_values`](Self::with_values), this gives a matrix every operation of a
    /// vector:
    ///
    /// ```
    /// use gpusparse::DeviceCsr;
    ///
    /// let a = DeviceCsr::from_triplets((2, 2), &[0, 1], &[1, 0], &[4.0, 9.0])?;
    /// assert_eq!(a.with_values(&a.values().sqrt()?)?.get(1, 0)?, Some(3.0));
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    pub fn values(&self) -> DeviceVector<T> {
        DeviceVector::new(self.values.clone())
    }

    /// The matrix with this pattern and other values, of any type.
    ///
    /// # Errors
    /// [`Error::SizeMismatch`] unless there is one for each entry, and [`Error::DeviceMismatch`].
    pub fn with_values<U: Scalar>(&self, values: &DeviceVector<U>) -> Result<DeviceCsr<U>> {
        Error::check_size("the number of values", self.nnz(), values.len())?;
        self.device().check_same(values.device())?;
        Ok(DeviceCsr::new(self.pattern.clone(), values.values.clone()))
    }

    /// [`with_values`](Self::with_values), in place.
    pub fn set_values(&mut self, values: &DeviceVector<T>) -> Result<()> {
        self.with_values(values).map(|new| *self = new)
    }

    /// Multiplies every entry by `factor`. `self *= factor` is the same, but panics on an error.
    pub fn scale(&mut self, factor: T) -> Result<()> {
        Map::scale(factor).apply(self.begin("scale")?, &mut self.values)
    }

    pub(crate) fn divide(&mut self, divisor: T) -> Result<()> {
        Map::Divide(divisor).apply(self.begin("divide")?, &mut self.values)
    }

    /// `factor * self`. `&a * factor` and `-&a` are the same, but panic on an error.
    pub fn scaled(&self, factor: T) -> Result<Self> {
        self.with_values(&self.values().scaled(factor)?)
    }

    /// `self / divisor`. `&a / divisor` is the same, but panics on an error.
    pub fn divided(&self, divisor: T) -> Result<Self> {
        self.with_values(&self.values().divided(divisor)?)
    }

    /// The complex conjugate of each entry.
    pub fn conjugate(&self) -> Result<Self> {
        if T::IS_COMPLEX { self.with_values(&self.values().conjugate()?) } else { self.to_csr() }
    }

    /// The entries as another type of value.
    ///
    /// # Errors
    /// As [`DeviceVector::cast`].
    pub fn cast<U: Scalar>(&self) -> Result<DeviceCsr<U>> {
        self.with_values(&self.values().cast()?)
    }

    /// The Frobenius norm, with no overflow or underflow on the way.
    pub fn norm_frobenius(&self) -> Result<T::Real> {
        self.values().norm()
    }
}
