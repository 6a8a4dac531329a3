//! Products of a matrix in single precision with vectors in double.

use std::fmt;

use super::operands::{Multiply, Product};
use super::optimized::{Optimized, OptimizedFormat};
use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceVector, begin};
use crate::runtime::{Device, Stream};
use crate::scalar::Scalar;

/// An [`Operator`](crate::Operator) on vectors of `T`, whose matrix is stored in single precision.
/// The sums are in `T`. It reads fewer bytes, so it is faster where the matrix need not be exact,
/// as in a preconditioner.
///
/// ```
/// use gpusparse::algebra::MixedPrecision;
/// use gpusparse::{DeviceCsr, DeviceVector};
///
/// let a = DeviceCsr::<f64>::from_triplets((1, 2), &[0, 0], &[0, 1], &[1.0, 0.5])?;
/// let mixed = MixedPrecision::<f64>::new(&a.cast()?)?;
/// assert_eq!(mixed.mul_vec(&DeviceVector::upload(&[1.0, 2e-12])?)?.to_vec()?, [1.0 + 1e-12]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct MixedPrecision<T: Scalar>(Optimized<T::Single>);

impl<T: Scalar> MixedPrecision<T> {
    /// The matrix in the format that [`DeviceCsr::optimize`] chooses.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn new(matrix: &DeviceCsr<T::Single>) -> Result<Self> {
        matrix.optimize().map(Self)
    }

    /// Takes new values.
    ///
    /// # Errors
    /// As [`Optimized::refresh`].
    pub fn refresh(&mut self, matrix: &DeviceCsr<T::Single>) -> Result<()> {
        self.0.refresh(matrix)
    }

    /// The matrix in CSR, with its values widened.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn to_csr(&self) -> Result<DeviceCsr<T>> {
        let single = self.0.to_csr()?;
        let values = DeviceVector::new(single.values.clone()).cast()?;
        Ok(DeviceCsr::new(single.pattern, values.values))
    }

    /// The format that was chosen.
    pub fn format(&self) -> OptimizedFormat {
        self.0.format()
    }

    /// The rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.0.shape()
    }

    /// The bytes that the matrix holds.
    pub fn bytes(&self) -> usize {
        self.0.bytes()
    }

    /// Where the matrix lives.
    pub fn device(&self) -> Device {
        self.0.device()
    }

    /// The main diagonal, with 0 where nothing is stored.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn diagonal(&self) -> Result<DeviceVector<T>> {
        self.0.diagonal()?.cast()
    }

    pub(super) fn begin(&self, operation: &str) -> Result<Stream> {
        begin(operation, self, self.device())
    }
}

impl<T: Scalar> Multiply<T> for MixedPrecision<T> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        self.0.multiply(product)
    }
}

impl<T: Scalar> fmt::Debug for MixedPrecision<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MixedPrecision").field(&self.0).finish()
    }
}
