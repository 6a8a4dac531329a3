//! Products with vectors and dense matrices, and the formats that make them fastest.

mod cuts;
mod ell_product;
mod operands;
mod operator;
mod optimize;
mod optimized;
mod panels;
mod short_csr;
mod spmv;
mod stencil;

pub use operator::Operator;
pub use optimized::{Optimized, OptimizedFormat};
