//! How groups share the elements of GEBSR blocks.

use bytemuck::{Pod, Zeroable};

use super::GROUP_THREADS;
use crate::Result;
use crate::formats::{Block, BlockShape, Divisor, GebsrPattern};
use crate::runtime::{Buffer, Stream, by_value};

/// A strip's columns are the bits of one word.
const STRIP_COLS: usize = 32;
/// A thread per row.
const PATCH_ROWS: usize = GROUP_THREADS;
/// The strips of one thread. An odd number spreads the threads over the banks of shared memory.
const RUN_BLOCKS: usize = 7;
/// More elements to a group would leave too few groups to share out evenly.
const GROUP_ELEMENTS: usize = 2048;

/// `Tiling` of `kernels/blocks.h`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(in crate::ops) struct Tiling {
    block: Block,
    rows: Divisor,
    cols: Divisor,
    size: Divisor,
    run_blocks: u32,
    tile_blocks: u32,
    patches_down: u32,
    patches_across: u32,
}

by_value!(Tiling);

/// The size of the fewest equal parts of at most `most` that cover `whole`. Neither is 0.
pub(in crate::ops) fn even_part(whole: usize, most: usize) -> usize {
    whole.div_ceil(whole.div_ceil(most))
}

impl Tiling {
    pub(in crate::ops) fn new(block: BlockShape) -> Self {
        let rows = even_part(block.rows(), PATCH_ROWS);
        let cols = even_part(block.cols(), STRIP_COLS);
        // Tiles of a multiple of 4 blocks start 16-byte aligned.
        let runs = GROUP_THREADS / rows;
        let runs = if runs > 8 { runs / 4 * 4 } else { runs };
        let run_blocks = (GROUP_ELEMENTS / (runs * rows * cols)).clamp(1, RUN_BLOCKS);
        Self {
            block: block.view(),
            rows: Divisor::new(rows),
            cols: Divisor::new(cols),
            size: Divisor::new(rows * cols),
            run_blocks: run_blocks as u32,
            tile_blocks: (runs * run_blocks) as u32,
            patches_down: block.rows().div_ceil(rows) as u32,
            patches_across: block.cols().div_ceil(cols) as u32,
        }
    }

    /// The tiles that cover `blocks` blocks.
    pub(in crate::ops) fn tiles(&self, blocks: usize) -> usize {
        blocks.div_ceil(self.tile_blocks as usize)
    }

    /// The groups that cover `blocks` blocks, whose values are in memory.
    pub(in crate::ops) fn patches(&self, blocks: usize) -> usize {
        self.tiles(blocks) * self.patches_down as usize * self.patches_across as usize
    }

    /// The block row at which each tile of blocks starts.
    pub(in crate::ops) fn tile_rows<'a>(
        &self,
        stream: Stream,
        pattern: &'a GebsrPattern,
    ) -> Result<&'a Buffer<u32>> {
        let step = self.tile_blocks as usize;
        pattern.patch_rows.get_or_make(|| pattern.blocks.rows_at_every(stream, step))
    }
}
