//! To and from other libraries' types, raw arrays and files.

#[cfg(feature = "argmin")]
mod argmin;
mod compressed;
#[cfg(feature = "faer")]
mod faer;
#[cfg(feature = "faer")]
mod faer_dense;
#[cfg(feature = "faer")]
mod faer_operator;
mod host;
mod hyb_parts;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
mod ordering;
mod parts;
mod raw;
mod sprs;
mod triplets;

#[cfg(feature = "faer")]
pub use faer_operator::WithAdjoint;
pub use host::HostMatrix;
pub use hyb_parts::HybParts;
pub use parts::{CsrParts, GebsrParts, IndexBase, PartsIndex};
pub use raw::{RawCsr, RawGebsr, RawHyb, RawOffsets};

/// Runs the examples of that page as tests.
#[cfg(all(doctest, feature = "argmin", feature = "faer"))]
#[doc = include_str!("../../docs/neighbours.md")]
struct Neighbours;
