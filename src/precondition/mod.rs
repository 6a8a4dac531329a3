//! Preconditioners: cheap approximations of a matrix's inverse, set up on the device.

mod identity;
pub(crate) mod linear_map;

pub use identity::Identity;
pub(crate) use linear_map::{LinearMap, Nature, Plain, check_lengths};
