//! A private format for matrices that are very wide and scattered.

use super::DeviceCsr;

/// Matrices of one shape, at least two, each of which holds the entries of one range of columns.
pub(crate) struct Panels<T>(pub(crate) Vec<DeviceCsr<T>>);
