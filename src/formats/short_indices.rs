//! A private form of CSR's indices, where neighbouring entries lie in a few ranges of columns.

use crate::runtime::Buffer;

/// 16-bit codes for the column indices of a CSR matrix. `kernels/pages.h` has the encoding.
pub(crate) struct ShortIndices {
    pub(crate) codes: Buffer<u16>,
    pub(crate) first_cols: Buffer<u32>,
    /// What a product with a vector reads of the whole matrix.
    pub(crate) bytes: usize,
}
