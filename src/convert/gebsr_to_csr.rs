//! GEBSR to CSR.

use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceGebsr, Offsets, Pattern, Shape, check_shape};
use crate::kernels::convert::blocks::Tiling;
use crate::kernels::convert::gebsr_to_csr as kernel;
use crate::primitives::TILE;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

impl<T: Scalar> DeviceGebsr<T> {
    /// Converts to CSR at the true shape. Every element of a block that is inside the matrix
    /// becomes an entry, fill zeros included; [`DeviceCsr::compress`] at 0 removes those.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn to_csr(&self) -> Result<DeviceCsr<T>> {
        self.expand(self.begin("to_csr")?, self.shape(), self.nnz())
    }

    /// Converts to CSR as rocSPARSE and cuSPARSE do: the shape is rounded up to whole blocks, and
    /// every element of every block is an entry.
    ///
    /// # Errors
    /// If the rounded shape is not below 2^31, or memory runs out.
    pub fn to_csr_padded(&self) -> Result<DeviceCsr<T>> {
        let shape = self.block().padded(self.shape());
        check_shape("padded matrix", shape)?;
        self.expand(self.begin("to_csr_padded")?, shape, self.values.len())
    }

    fn expand(&self, stream: Stream, shape: Shape, entries: usize) -> Result<DeviceCsr<T>> {
        let blocks = &self.pattern.blocks;
        if self.block().size() == 1 {
            return Ok(DeviceCsr { pattern: blocks.clone(), values: self.values.clone() });
        }
        let mut values = Buffer::new(stream, entries)?;
        let mut indices = Buffer::new(stream, entries)?;
        let mut offsets = Offsets::new(stream, shape.0 + 1, entries)?;

        let tiling = Tiling::new(self.block());
        let (tile_rows, patches) =
            (tiling.tile_rows(stream, blocks)?, tiling.patches(blocks.entries()));
        let launch = stream.groups(patches + offsets.len().div_ceil(TILE));
        // SAFETY: `entries` counts the elements inside `shape`, and the outputs have room for them.
        unsafe {
            self.pattern.with_expansion(stream, shape, entries, |csr| {
                kernel::expand_blocks(
                    launch,
                    csr,
                    &self.values,
                    &tile_rows,
                    tiling,
                    patches,
                    &mut offsets,
                    &mut indices,
                    &mut values,
                )
            })?;
            Ok(DeviceCsr::new(Pattern::new(shape, offsets, indices), values))
        }
    }
}
