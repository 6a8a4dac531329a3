//! Operations on vectors, dense matrices and scalars.

mod cast;
mod elementwise;
mod fold;
mod gather;
mod operators;
mod products;
mod reduce;
mod scalar;
mod transpose;
mod vector;

pub(crate) use elementwise::Map;
pub(crate) use fold::fold;
pub(crate) use gather::gather;
pub(crate) use operators::operators;
pub use scalar::{Coefficient, DeviceScalar};
