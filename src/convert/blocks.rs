//! Blocks as kernels take them, and how groups share their elements.

use std::sync::Arc;

use crate::error::Result;
use crate::formats::{BlockLayout, BlockShape, GebsrPattern, Pattern};
use crate::kernels::convert::blocks::{Block, PATCH_ROWS, RUN_BLOCKS, STRIP_COLS, Tiling};
use crate::primitives::{Divisor, even_part};
use crate::runtime::{Buffer, Stream};

/// More elements to a group would leave too few groups to share out evenly.
const GROUP_ELEMENTS: usize = 2048;

impl From<BlockShape> for Block {
    fn from(shape: BlockShape) -> Self {
        let (rows, cols) = (Divisor::new(shape.rows()), Divisor::new(shape.cols()));
        let is_col_major = (shape.layout() == BlockLayout::ColMajor).into();
        Self { rows, cols, is_col_major, has_holes: 0 }
    }
}

impl From<&GebsrPattern> for Block {
    fn from(pattern: &GebsrPattern) -> Self {
        Self { has_holes: pattern.has_holes.into(), ..pattern.block.into() }
    }
}

impl Tiling {
    pub(super) fn new(block: impl Into<Block>) -> Self {
        let block: Block = block.into();
        let (block_rows, block_cols) = (block.rows.value as usize, block.cols.value as usize);
        let (rows, cols) = (even_part(block_rows, PATCH_ROWS), even_part(block_cols, STRIP_COLS));
        // Tiles of a multiple of 4 blocks start 16-byte aligned.
        let runs = PATCH_ROWS / rows;
        let runs = if runs > 8 { runs / 4 * 4 } else { runs };
        let run_blocks = (GROUP_ELEMENTS / (runs * rows * cols)).clamp(1, RUN_BLOCKS);
        Self {
            block,
            rows: Divisor::new(rows),
            cols: Divisor::new(cols),
            size: Divisor::new(rows * cols),
            run_blocks: run_blocks as u32,
            tile_blocks: (runs * run_blocks) as u32,
            patches_down: block_rows.div_ceil(rows) as u32,
            patches_across: block_cols.div_ceil(cols) as u32,
        }
    }

    /// The tiles that cover `blocks` blocks.
    pub(super) fn tiles(&self, blocks: usize) -> usize {
        blocks.div_ceil(self.tile_blocks as usize)
    }

    /// The groups that cover `blocks` blocks, whose values are in memory.
    pub(super) fn patches(&self, blocks: usize) -> usize {
        self.tiles(blocks) * self.patches_down as usize * self.patches_across as usize
    }

    /// The block row at which each tile of blocks starts.
    pub(super) fn tile_rows(&self, stream: Stream, blocks: &Pattern) -> Result<Arc<Buffer<u32>>> {
        blocks.rows_at_every(stream, self.tile_blocks as usize)
    }
}
