//! Solving `A x = b` on the device.

pub use crate::precondition::linear_map::LinearMap;
pub use crate::precondition::triangular::Triangular;
