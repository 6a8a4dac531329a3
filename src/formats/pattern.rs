//! Where the entries of a matrix are.

use std::fmt;
use std::sync::Arc;

use super::derived::Derived;
use super::{Offsets, Shape};
use crate::runtime::{Buffer, Device};

/// Compressed rows of entries, or of blocks.
pub(crate) struct Pattern {
    pub(crate) shape: Shape,
    pub(crate) offsets: Arc<Offsets>,
    pub(crate) indices: Buffer<u32>,
    derived: Derived,
}

impl Pattern {
    /// # Safety
    /// The offsets ascend from 0 to the number of indices. The indices of each row ascend strictly,
    /// and are below the number of columns. Kernels rely on all of that to stay in bounds.
    pub(crate) unsafe fn new(
        shape: Shape,
        offsets: impl Into<Arc<Offsets>>,
        indices: Buffer<u32>,
    ) -> Self {
        let offsets = offsets.into();
        assert_eq!(offsets.len(), shape.0 + 1);
        Self { shape, offsets, indices, derived: Derived::default() }
    }

    pub(crate) fn rows(&self) -> usize {
        self.shape.0
    }

    pub(crate) fn entries(&self) -> usize {
        self.indices.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.offsets.bytes() + self.indices.bytes()
    }

    pub(crate) fn device(&self) -> Device {
        self.indices.device()
    }

    /// The `Debug` of a type that has or makes matrices of this pattern.
    pub(crate) fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name)
            .field("shape", &self.shape)
            .field("nnz", &self.entries())
            .field("device", &self.device())
            .finish()
    }

    pub(crate) fn derived(&self) -> &Derived {
        &self.derived
    }
}
