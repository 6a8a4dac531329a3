//! A private format for matrices that are very wide and scattered.

use super::DeviceCsr;

/// A matrix, and its entries once more in *panels*: matrices of the same shape, each of which holds
/// one range of columns.
pub(crate) struct Panels<T> {
    pub(crate) whole: DeviceCsr<T>,
    pub(crate) panels: Vec<DeviceCsr<T>>,
}
