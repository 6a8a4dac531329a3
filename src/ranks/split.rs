//! A part as it is multiplied with vectors.

use std::sync::Arc;

use super::halo::Halo;
use super::{Part, Ranks};
use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, DeviceVector};
use crate::product::{Optimized, Step, multiply};
use crate::scalar::Scalar;

/// The entries in the rank's own columns, which are multiplied while the ghosts' elements travel,
/// and the rest.
#[derive(Clone)]
pub struct Split<S> {
    pub(crate) own: Optimized<S>,
    outside: Option<(DeviceCsr<S>, Arc<Halo>)>,
}

impl<S: Scalar> Split<S> {
    /// With its own entries in their fastest format.
    pub(crate) fn optimized(part: &Part<S>) -> Result<Self> {
        Self::new(part, part.own()?.optimize()?)
    }

    pub(crate) fn in_csr(part: &Part<S>) -> Result<Self> {
        Self::new(part, Optimized::in_csr(&part.own()?))
    }

    /// In this format, for a part of this pattern.
    pub(crate) fn refreshed(&self, part: &Part<S>) -> Result<Self> {
        let mut own = self.own.clone();
        own.refresh(&part.own()?)?;
        Self::new(part, own)
    }

    fn new(part: &Part<S>, own: Optimized<S>) -> Result<Self> {
        let outside = part.halo.clone().map(|halo| part.outside().map(|csr| (csr, halo)));
        Ok(Self { own, outside: outside.transpose()? })
    }

    pub(crate) fn ranks(&self) -> Ranks {
        self.outside.as_ref().map(|(_, halo)| halo.ranks()).unwrap_or_default()
    }

    /// `y = alpha * A * x + beta * y` on this rank's parts of the vectors, or a smoother's `step`.
    /// `S` is `T`, or its single precision. Alpha scales the own and the outside sums apart.
    pub(crate) fn multiply<T: Scalar>(
        &self,
        (alpha, x): (T, &DeviceVector<T>),
        (beta, y): (T, &mut DeviceVector<T>),
        step: Option<Step<'_, T>>,
    ) -> Result<()> {
        let (stream, shape) = (self.own.device().stream()?, self.own.shape());
        Error::check_size("the length of x", shape.1, x.len())?;
        Error::check_size("the length of y", shape.0, y.len())?;
        assert!(step.is_none_or(|step| [step.z.len(), shape.1] == [shape.0; 2]));
        let mut own_product =
            || multiply(stream, (&self.own, shape), 1, (alpha, x), (beta, y), step);
        let Some((outside, halo)) = &self.outside else { return own_product() };
        let ghosts = halo.fetch(x, own_product)?;
        if outside.nnz() == 0 {
            return Ok(());
        }
        multiply(stream, (outside, outside.shape()), 1, (alpha, &ghosts), (T::one(), y), None)
    }

    /// Like [`multiply`](Self::multiply), but the factors meet each row's whole sum. A scaled part
    /// could overflow, or swallow `y`, where the whole does not.
    pub(crate) fn spmv(
        &self,
        alpha: S,
        x: &DeviceVector<S>,
        beta: S,
        y: &mut DeviceVector<S>,
    ) -> Result<()> {
        if self.outside.is_none() || alpha.is_zero() || (alpha.is_one() && beta.is_zero()) {
            return self.multiply((alpha, x), (beta, y), None);
        }
        Error::check_size("the length of y", self.own.shape().0, y.len())?;
        y.axpby(alpha, &self.mul_vec(x)?, beta)
    }

    pub(crate) fn mul_vec<T: Scalar>(&self, x: &DeviceVector<T>) -> Result<DeviceVector<T>> {
        let mut y = DeviceVector::unset(self.own.device(), self.own.shape().0)?;
        self.multiply((T::one(), x), (T::zero(), &mut y), None).map(|()| y)
    }
}
