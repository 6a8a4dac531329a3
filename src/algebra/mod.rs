//! Arithmetic that stays on the device.
//!
//! Most of it is methods and operators of [`DeviceCsr`](crate::DeviceCsr), which the other formats
//! reach through `to_csr()`. This module has the types that go with them. A *plan* keeps the work
//! on the patterns of a sum, a product or a selection, so that a time step pays only for values.
//!
//! ```
//! use gpusparse::DeviceCsr;
//! use gpusparse::algebra::SumPlan;
//!
//! let mass = DeviceCsr::<f64>::identity(2)?;
//! let stiffness = DeviceCsr::from_triplets((2, 2), &[0, 0, 1], &[0, 1, 1], &[2.0, -1.0, 2.0])?;
//! assert_eq!((&mass + &(&stiffness * 0.5)).to_sprs()?.data(), [2.0, -0.5, 2.0]);
//!
//! let plan = SumPlan::new(&mass, &stiffness)?;
//! for dt in [0.5, 0.25] {
//!     let a = plan.linear_combination(1.0, &mass, dt, &stiffness)?;
//!     assert_eq!(a.get(0, 1)?, Some(-dt));
//! }
//! # Ok::<(), gpusparse::Error>(())
//! ```

#[cfg(doctest)]
#[doc = include_str!("../../docs/algebra.md")]
struct Manual;

mod block_norms;
mod build;
mod constrain;
mod entries;
mod kron;
mod product;
mod row_parts;
mod row_sums;
mod select;
mod selection_plan;
mod stack;
mod sum;
mod symmetry;
mod values;

pub use constrain::Values;
pub use product::ProductPlan;
pub use selection_plan::SelectionPlan;
pub use sum::SumPlan;

pub use crate::dense::{Coefficient, DeviceScalar};
pub use crate::product::MixedPrecision;
