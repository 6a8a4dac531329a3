//! Matrices, products and solves across MPI ranks.
//!
//! Each rank has consecutive rows on its own device. The caller starts and ends MPI, and gives the
//! communicator. A call is *collective* unless it only reads a size or a rank's own part: all ranks
//! must make it, in the same order, from the thread that gave the communicator. A fault on one is
//! the same [`Error::OnRank`](crate::Error::OnRank) on all.
//!
//! ```no_run
//! use gpusparse::distributed::mpi::traits::Communicator;
//! use gpusparse::distributed::{DistributedCsr, DistributedVector, mpi};
//! use gpusparse::sprs::CsMat;
//!
//! let universe = mpi::initialize().unwrap();
//! let world = universe.world();
//! let (rank, size) = (world.rank() as usize, world.size() as usize);
//!
//! // One row of twice the identity.
//! let a = DistributedCsr::upload(&world, &CsMat::new((1, size), vec![0, 1], vec![rank], vec![2.0]))?;
//! let x = a.solve(&DistributedVector::upload(&world, &[6.0])?)?;
//! assert_eq!(x.local().to_vec()?, [3.0]);
//! # Ok::<(), gpusparse::Error>(())
//! ```

#[cfg(doctest)]
#[doc = include_str!("../../docs/mpi.md")]
struct Manual;

mod assembly;
mod csr;
mod network;
mod vector;

pub use csr::DistributedCsr;
pub use mpi;
pub use network::{Traffic, device, traffic};
pub use vector::DistributedVector;
