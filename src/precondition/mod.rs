//! Preconditioners: cheap approximations of a matrix's inverse, set up on the device.

mod identity;
mod jacobi;
pub(crate) mod linear_map;
mod pivots;

pub use identity::Identity;
pub use jacobi::Jacobi;
pub(crate) use linear_map::{LinearMap, Nature, Plain, check_lengths};
