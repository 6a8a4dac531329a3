//! What a solver takes: operands on one device, or those that MPI's ranks share.

use super::{Part, Ranks, Split};
use crate::formats::{DeviceCsr, DeviceVector};
use crate::product::Internal;
use crate::scalar::Scalar;

/// A [`DeviceCsr`], or with the feature `mpi` a `DistributedCsr`. No other type can be one.
pub trait SystemMatrix<T: Scalar> {
    #[doc(hidden)]
    fn part(&self, _: Internal) -> Part<T>;

    /// The part in its fastest format, if the matrix has that already.
    #[doc(hidden)]
    fn split(&self, _: Internal) -> Option<Split<T>> {
        None
    }
}

impl<T: Scalar> SystemMatrix<T> for DeviceCsr<T> {
    fn part(&self, _: Internal) -> Part<T> {
        Part::alone(self.clone())
    }
}

/// A [`DeviceVector`], or with the feature `mpi` a `DistributedVector`. No other type can be one.
pub trait SystemVector<T: Scalar> {
    #[doc(hidden)]
    fn part(&self, _: Internal) -> (Ranks, &DeviceVector<T>);

    #[doc(hidden)]
    fn part_mut(&mut self, _: Internal) -> &mut DeviceVector<T>;
}

impl<T: Scalar> SystemVector<T> for DeviceVector<T> {
    fn part(&self, _: Internal) -> (Ranks, &Self) {
        (Ranks::default(), self)
    }

    fn part_mut(&mut self, _: Internal) -> &mut Self {
        self
    }
}
