//! No preconditioner.

use super::{LinearMap, Nature};
use crate::error::Result;
use crate::formats::DeviceVector;
use crate::product::Internal;
use crate::scalar::Scalar;

/// No preconditioner. It fits every system, and costs a solver nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Identity;

impl<T: Scalar> LinearMap<T> for Identity {
    fn shape(&self) -> Option<(usize, usize)> {
        None
    }

    fn apply(&self, x: &DeviceVector<T>, y: &mut DeviceVector<T>) -> Result<()> {
        y.copy_from(x)
    }

    fn nature(&self, _: Internal) -> Nature<'_, T> {
        Nature::Identity
    }
}
