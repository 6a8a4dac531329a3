//! Solving `A x = b` on the device.
//!
//! [`DeviceCsr::solve`](crate::DeviceCsr::solve) and [`Solver`] choose for you. The methods take
//! any [`LinearMap`] as the matrix, and one of [`precondition`](crate::precondition) or any other
//! as the preconditioner.
//!
//! `Ok` means solved: `|b - Ax| <= tolerance * |b|` in the 2-norm, recomputed from `x`.
//! [`Lsmr`] has its own test.
//!
//! ```
//! use gpusparse::precondition::Jacobi;
//! use gpusparse::solve::Cg;
//! use gpusparse::{DeviceCsr, DeviceVector};
//!
//! let a = DeviceCsr::from_triplets((2, 2), &[0, 0, 1, 1], &[0, 1, 0, 1], &[4.0, 1.0, 1.0, 3.0])?;
//! let (b, mut x) = (DeviceVector::upload(&[6.0, 7.0])?, DeviceVector::zeros(2)?);
//! let report = Cg::new().tolerance(1e-10).solve(&a, &Jacobi::new(&a)?, &b, &mut x)?;
//! assert!(report.iterations == 2 && (x.get(1)? - 2.0_f64).abs() < 1e-9);
//! # Ok::<(), gpusparse::Error>(())
//! ```

#[cfg(doctest)]
#[doc = include_str!("../../docs/solvers.md")]
struct Manual;

mod bicgstab;
mod cg;
mod closure;
mod cycle;
#[cfg(feature = "faer")]
mod direct;
mod driver;
mod gmres;
mod ladder;
mod lsmr;
mod minres;
mod passes;
mod report;
mod settings;
mod solver;
mod system;
mod watch;

pub use bicgstab::BiCgStab;
pub use cg::Cg;
pub use closure::{FromFn, from_fn};
pub use gmres::Gmres;
pub use lsmr::Lsmr;
pub use minres::Minres;
pub use report::Report;
pub use solver::Solver;

pub use crate::error::Reason;
pub use crate::precondition::linear_map::LinearMap;
pub use crate::precondition::triangular::Triangular;
pub use crate::ranks::{SystemMatrix, SystemVector};
