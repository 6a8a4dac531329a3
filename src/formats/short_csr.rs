//! A private format for matrices whose neighbouring entries lie in a few ranges of columns.

use super::DeviceCsr;
use crate::runtime::Buffer;

/// CSR with 16-bit column codes beside its indices. `kernels/pages.h` has the encoding.
pub(crate) struct ShortCsr<T> {
    pub(crate) csr: DeviceCsr<T>,
    pub(crate) codes: Buffer<u16>,
    pub(crate) first_cols: Buffer<u32>,
    /// What a product with a vector reads.
    pub(crate) bytes: usize,
}
