//! To and from other libraries' types, raw arrays and files.

mod compressed;
#[cfg(feature = "faer")]
mod faer;
mod host;
mod hyb_parts;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;
mod parts;
mod raw;
mod sprs;
mod triplets;

pub use host::HostMatrix;
pub use hyb_parts::HybParts;
pub use parts::{CsrParts, GebsrParts, IndexBase, PartsIndex};
pub use raw::{RawCsr, RawGebsr, RawHyb, RawOffsets};
