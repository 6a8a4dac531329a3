//! A private format for matrices whose entries lie on a few diagonals.

use super::Shape;
use crate::runtime::Buffer;

/// ELL with no column indices: slot `p` of row `i` is in column `i + diagonals[p]`, and is an entry
/// if bit `p` of `present[i]` is set.
pub(crate) struct Stencil<T> {
    pub(crate) shape: Shape,
    /// Ascending, and at most 32.
    pub(crate) diagonals: Buffer<i32>,
    pub(crate) present: Buffer<u32>,
    pub(crate) values: Buffer<T>,
}
