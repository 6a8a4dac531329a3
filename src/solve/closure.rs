//! A caller's own function as a matrix or a preconditioner.

use std::fmt;

use crate::error::{Error, Result};
use crate::formats::{DeviceVector, Shape};
use crate::precondition::{LinearMap, check_lengths};
use crate::scalar::Scalar;

type Apply<'a, T> = Box<dyn Fn(&DeviceVector<T>, &mut DeviceVector<T>) -> Result<()> + 'a>;

/// What [`from_fn`] makes.
pub struct FromFn<'a, T> {
    shape: Shape,
    apply: Apply<'a, T>,
    adjoint: Option<Apply<'a, T>>,
}

/// The [`LinearMap`] of a `shape` whose `apply(x, y)` overwrites `y` with the image of `x`.
///
/// ```
/// use gpusparse::precondition::Identity;
/// use gpusparse::solve::{Cg, from_fn};
/// use gpusparse::{DeviceCsr, DeviceVector};
///
/// let k = DeviceCsr::<f64>::identity(3)?;
/// let shifted = from_fn((3, 3), |x, y| {
///     y.copy_from(x)?;
///     k.spmv(1.0, x, 3.0, y) // (K + 3 I) x
/// });
/// let mut x = DeviceVector::zeros(3)?;
/// Cg::new().solve(&shifted, &Identity, &DeviceVector::upload(&[4.0, 8.0, 12.0])?, &mut x)?;
/// assert_eq!(x.to_vec()?, [1.0, 2.0, 3.0]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
pub fn from_fn<'a, T: Scalar>(
    shape: (usize, usize),
    apply: impl Fn(&DeviceVector<T>, &mut DeviceVector<T>) -> Result<()> + 'a,
) -> FromFn<'a, T> {
    FromFn { shape, apply: Box::new(apply), adjoint: None }
}

impl<'a, T: Scalar> FromFn<'a, T> {
    /// Adds the product with the conjugate transpose, for [`Lsmr`](super::Lsmr).
    pub fn with_adjoint(
        self,
        adjoint: impl Fn(&DeviceVector<T>, &mut DeviceVector<T>) -> Result<()> + 'a,
    ) -> Self {
        Self { adjoint: Some(Box::new(adjoint)), ..self }
    }
}

impl<T: Scalar> LinearMap<T> for FromFn<'_, T> {
    fn shape(&self) -> Option<(usize, usize)> {
        Some(self.shape)
    }

    fn apply(&self, x: &DeviceVector<T>, y: &mut DeviceVector<T>) -> Result<()> {
        check_lengths(self.shape, x, y)?;
        (self.apply)(x, y)
    }

    fn adjoint_map(&self) -> Result<Box<dyn LinearMap<T> + '_>> {
        let adjoint = self.adjoint.as_ref().ok_or(Error::NoAdjoint)?;
        Ok(Box::new(from_fn((self.shape.1, self.shape.0), adjoint).with_adjoint(&self.apply)))
    }
}

impl<T> fmt::Debug for FromFn<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FromFn").field("shape", &self.shape).finish_non_exhaustive()
    }
}
