//! Operations on vectors, dense matrices and scalars.

mod reduce;
mod scalar;
mod transpose;
mod vector;

pub use scalar::{Coefficient, DeviceScalar};
pub(crate) use vector::{axpby, conjugate};
