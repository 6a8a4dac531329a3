//! Products with vectors and dense matrices, and the formats that make them fastest.

mod cuts;
mod ell_product;
mod long_rows;
mod mixed;
mod operands;
mod operator;
mod optimize;
mod optimized;
mod panels;
mod short_csr;
mod spmv;
mod stencil;

pub use mixed::MixedPrecision;
pub(crate) use operands::{Multiply, Product, Step};
pub(crate) use operator::Internal;
pub use operator::Operator;
pub(crate) use operator::multiply;
pub(crate) use optimize::programs;
pub use optimized::{Optimized, OptimizedFormat};
pub(crate) use spmv::{Rows, Spans};
