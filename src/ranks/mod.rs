//! Matrices whose rows are shared among processes, with no word of MPI.
//!
//! Each *rank* has consecutive rows, as a [`Part`]. A matrix on one device is the part of a rank
//! that is alone, so multigrid and the solvers are written once, for parts.
#![cfg_attr(not(feature = "mpi"), allow(dead_code, unused_imports, reason = "every rank is alone"))]

mod algebra;
mod collective;
mod entries;
mod frame;
mod halo;
mod network;
mod operands;
mod part;
mod shares;
mod split;

pub(crate) use collective::Ranks;
pub(crate) use entries::HostEntry;
pub(crate) use frame::Frame;
pub(crate) use network::{Network, Words};
pub use operands::{SystemMatrix, SystemVector};
pub(crate) use part::Part;
pub(crate) use shares::Shares;
pub(crate) use split::Split;
