//! GEBSR to CSR, and the count of entries that it gives.

use std::sync::Arc;

use bytemuck::Pod;

use super::primitives::{PrefixPass, RowCounts, TILE, Tiling};
use crate::formats::{
    Block, Clipping, GebsrPattern, Memo, Offsets, OffsetsView, Pattern, PatternView, Shape,
    check_shape,
};
use crate::runtime::{Argument, Buffer, Stream, kernels};
use crate::{BlockShape, DeviceCsr, DeviceGebsr, Result, Scalar};

kernels! {
    CLIP_BLOCKS;
    fn count_clipped(csr: Expansion<'_>, block: Block, pass: PrefixPass);
}

kernels! {
    GEBSR_TO_CSR;
    fn expand_blocks<T: Pod>(
        csr: Expansion<'_>, block_values: &Buffer<T>, tile_rows: &Buffer<u32>, tiling: Tiling,
        patches: u32, offsets: &mut Offsets, indices: &mut Buffer<i32>, values: &mut Buffer<T>,
    );
}

/// The CSR matrix that the elements of blocks make inside `shape`.
#[derive(Clone, Copy)]
struct Expansion<'a> {
    blocks: &'a Pattern,
    clipped_starts: Option<&'a Offsets>,
    entries: usize,
    shape: Shape,
}

/// `Expansion` of `kernels/expansion.h`.
#[repr(C)]
struct ExpansionView(PatternView, OffsetsView, usize, [u32; 2]);

impl Argument for Expansion<'_> {
    type Raw = ExpansionView;

    fn bind(self, stream: Stream) -> Result<ExpansionView> {
        let Self { blocks, clipped_starts, entries, shape } = self;
        let shape = [shape.0 as u32, shape.1 as u32];
        Ok(ExpansionView(blocks.bind(stream)?, clipped_starts.bind(stream)?, entries, shape))
    }
}

impl GebsrPattern {
    /// Where blocks overhang `shape`, this waits for the count of the elements inside it.
    pub(super) fn new(
        stream: Stream,
        shape: Shape,
        block: BlockShape,
        blocks: Arc<Pattern>,
    ) -> Result<Self> {
        let mut clipping = None;
        if block.padded(shape) != shape && blocks.entries() > 0 {
            let csr = Expansion { blocks: &blocks, clipped_starts: None, entries: 0, shape };
            // SAFETY: the pass covers the block rows.
            let counts = RowCounts::sum(stream, blocks.rows(), |launch, pass| unsafe {
                count_clipped(launch, csr, block.view(), pass)
            })?;
            clipping = Some(Clipping { starts: counts.offsets()?, entries: counts.total });
        }
        Ok(Self { shape, block, blocks, clipping, patch_rows: Memo::default() })
    }
}

impl<T: Scalar> DeviceGebsr<T> {
    /// A matrix whose CSR source is not known. The blocks of each row are sorted.
    pub(crate) fn from_blocks(
        stream: Stream,
        shape: Shape,
        block: BlockShape,
        blocks: Arc<Pattern>,
        values: Arc<Buffer<T>>,
    ) -> Result<Self> {
        let pattern = GebsrPattern::new(stream, shape, block, blocks)?.into();
        Ok(Self { pattern, values, source: None })
    }

    /// Converts to CSR at the true shape. Every element of a block that is inside the matrix
    /// becomes an entry, fill zeros included; [`DeviceCsr::compress`] at 0 removes those.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn to_csr(&self) -> Result<DeviceCsr<T>> {
        let clipped_starts = self.pattern.clipping.as_ref().map(|clipping| &clipping.starts);
        self.expand(self.begin("to_csr")?, self.shape(), clipped_starts, self.nnz())
    }

    /// Converts to CSR as rocSPARSE and cuSPARSE do: the shape is rounded up to whole blocks, and
    /// every element of every block is an entry.
    ///
    /// # Errors
    /// If the rounded shape is not below 2^31, or memory runs out.
    pub fn to_csr_padded(&self) -> Result<DeviceCsr<T>> {
        let shape = self.block().padded(self.shape());
        check_shape("padded matrix", shape)?;
        self.expand(self.begin("to_csr_padded")?, shape, None, self.values.len())
    }

    fn expand(
        &self,
        stream: Stream,
        shape: Shape,
        clipped_starts: Option<&Offsets>,
        entries: usize,
    ) -> Result<DeviceCsr<T>> {
        let blocks = &self.pattern.blocks;
        if self.block().size() == 1 {
            return Ok(DeviceCsr { pattern: blocks.clone(), values: self.values.clone() });
        }
        let mut values = Buffer::new(stream, entries)?;
        let mut indices = Buffer::new(stream, entries)?;
        let mut offsets = Offsets::new(stream, shape.0 + 1, entries)?;

        let csr = Expansion { blocks, clipped_starts, entries, shape };
        let tiling = Tiling::new(self.block());
        let tile_rows = tiling.tile_rows(stream, &self.pattern)?;
        let patches = tiling.patches(blocks.entries());
        let launch = stream.groups(patches + (shape.0 + 1).div_ceil(TILE));
        let launch = launch.specialised(entries, &tiling, offsets.is_narrow());
        let (from, patches) = (&*self.values, patches as u32);
        // SAFETY: `entries` counts the elements inside `shape`, and the outputs have room for them.
        unsafe {
            expand_blocks(
                launch,
                csr,
                from,
                tile_rows,
                tiling,
                patches,
                &mut offsets,
                &mut indices,
                &mut values,
            )
        }?;
        Ok(DeviceCsr::new(Pattern::new(shape, offsets, indices), values))
    }
}
