//! Sparse matrices on a GPU.

mod error;
mod interop;
mod scalar;

pub use error::{Error, Result};
pub use num_complex::{Complex32, Complex64};
pub use scalar::Scalar;

/// Matrix Market files.
pub mod io {
    pub use crate::interop::matrix_market::*;
}
