//! The operations. Each file holds an operation's methods and its launch sequence. Its `kernels!`
//! names the kernel file, which is its namesake unless several operations share one.

mod analyze;
mod block_estimate;
mod block_pattern;
pub(crate) mod check;
mod compress;
mod cuts;
mod diagonal;
mod ell_product;
mod gebsr_to_csr;
mod hyb;
mod mirror;
mod operator;
mod optimize;
mod panels;
mod primitives;
mod product;
mod prune;
mod refresh;
mod short_csr;
mod spmv;
mod stencil;
mod to_gebsr;
mod transpose;
mod triplets;
mod vector;

pub use analyze::{Analysis, BlockAdvice, HybAdvice, RowLengths};
pub use operator::Operator;
pub use optimize::{Optimized, OptimizedFormat};
pub use triplets::Assembly;
