//! Preconditioners: cheap approximations of a matrix's inverse, set up on the device.

#[cfg(doctest)]
#[doc = include_str!("../../docs/multigrid.md")]
struct Manual;

mod block_jacobi;
mod colouring;
mod factors;
mod ic0;
mod identity;
mod ilu0;
mod jacobi;
pub(crate) mod linear_map;
mod multigrid;
mod pivots;
mod schedule;
mod triangle;
pub(crate) mod triangular;

pub use block_jacobi::BlockJacobi;
pub use ic0::Ic0;
pub use identity::Identity;
pub use ilu0::Ilu0;
pub use jacobi::Jacobi;
pub(crate) use linear_map::{LinearMap, Nature, Plain, check_lengths};
pub use multigrid::{Modes, Multigrid};
