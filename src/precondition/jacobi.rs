//! The inverse of the diagonal.

use super::pivots::invert_pivots;
use super::{LinearMap, Nature, check_lengths};
use crate::error::{Error, Mismatch, Result};
use crate::formats::DeviceVector;
use crate::product::{Internal, Operator};
use crate::scalar::Scalar;

/// Divides by the diagonal of a matrix. It is the cheapest preconditioner, and evens out rows of
/// different scale.
///
/// ```
/// use gpusparse::precondition::Jacobi;
/// use gpusparse::solve::LinearMap;
/// use gpusparse::{DeviceCsr, DeviceVector};
///
/// let a = DeviceCsr::from_triplets((2, 2), &[0, 1, 1], &[0, 0, 1], &[2.0, 7.0, 4.0])?;
/// let mut z = DeviceVector::zeros(2)?;
/// Jacobi::new(&a)?.apply(&DeviceVector::upload(&[1.0, 1.0])?, &mut z)?;
/// assert_eq!(z.to_vec()?, [0.5, 0.25]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Jacobi<T: Scalar> {
    inverse_diagonal: DeviceVector<T>,
}

impl<T: Scalar> Jacobi<T> {
    /// For a matrix in any format.
    ///
    /// # Errors
    /// [`Error::NotSquare`], and [`Error::BadPivot`] for the first row whose diagonal entry is
    /// missing, 0, infinite or NaN.
    pub fn new(a: &(impl Operator<T> + ?Sized)) -> Result<Self> {
        Error::check_square("Jacobi", a.shape())?;
        let diagonal = a.diagonal()?;
        let inverses = invert_pivots(diagonal.begin("Jacobi")?, "Jacobi", &diagonal.values)?;
        Ok(Self { inverse_diagonal: DeviceVector::new(inverses) })
    }

    /// Takes the diagonal of another matrix of the same shape.
    ///
    /// # Errors
    /// As [`new`](Self::new), and [`Error::PatternMismatch`] or [`Error::DeviceMismatch`] for
    /// another shape or device. They leave the preconditioner as it was.
    pub fn refresh(&mut self, a: &(impl Operator<T> + ?Sized)) -> Result<()> {
        let (expected, found) = (self.square(), a.shape());
        if found != expected {
            return Err(Mismatch::Shape { expected, found }.into());
        }
        self.inverse_diagonal.device().check_same(a.device())?;
        Self::new(a).map(|new| *self = new)
    }

    fn square(&self) -> (usize, usize) {
        (self.inverse_diagonal.len(), self.inverse_diagonal.len())
    }
}

impl<T: Scalar> LinearMap<T> for Jacobi<T> {
    fn shape(&self) -> Option<(usize, usize)> {
        Some(self.square())
    }

    fn apply(&self, x: &DeviceVector<T>, y: &mut DeviceVector<T>) -> Result<()> {
        check_lengths(self.square(), x, y)?;
        y.assign_product(&self.inverse_diagonal, x)
    }

    fn nature(&self, _: Internal) -> Nature<'_, T> {
        Nature::Diagonal(&self.inverse_diagonal)
    }
}
