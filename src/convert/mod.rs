//! From one format to another, and new values in an old pattern.

mod analyze;
mod block_estimate;
mod block_pattern;
mod blocks;
mod clip_blocks;
mod compress;
mod diagonal;
mod ell;
mod format;
mod gebsr_to_csr;
mod holes;
mod hyb;
mod mirror;
mod prune;
mod refresh;
mod sum_duplicates;
mod to_gebsr;
mod transpose;
mod triplets;

pub use analyze::{Analysis, BlockAdvice, HybAdvice, RowLengths};
pub(crate) use block_estimate::BlockEstimates;
pub(crate) use compress::marks_above;
pub(crate) use diagonal::overlay_diagonal;
pub(crate) use format::Format;
pub use triplets::Assembly;
