//! Finding the blocks of a CSR matrix.

use std::sync::Arc;

use crate::error::Result;
use crate::formats::{BlockShape, Coordinates, DeviceCsr, GebsrPattern, Offsets, Pattern};
use crate::kernels::convert::block_estimate::{GROUP_THREADS, sample_searches};
use crate::kernels::convert::block_pattern::{self as kernel, NewBlocks};
use crate::kernels::convert::blocks::Tiling;
use crate::primitives::{Marks, TILE};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// An entry may search every row of its block. Past this height even a few such are too much work.
const MOST_SEARCHED_ROWS: usize = 128;
/// Enough to notice one entry in a hundred that does.
const SAMPLES: usize = 1024;

/// The blocks of a pattern, worked out far enough to know their number.
pub(crate) struct CountedBlocks<'a> {
    csr: &'a Arc<Pattern>,
    pub(crate) block: BlockShape,
    found: Found,
}

enum Found {
    Leaders(Marks),
    Blocks(Arc<Pattern>),
}

impl<'a> CountedBlocks<'a> {
    pub(super) fn count(stream: Stream, csr: &'a Arc<Pattern>, block: BlockShape) -> Result<Self> {
        let block = block.checked()?;
        let found = if block.size() == 1 {
            Found::Blocks(csr.clone())
        } else if is_faster_to_sort(stream, csr, block)? {
            Found::Blocks(sort_into_blocks(stream, csr, block)?)
        } else {
            let (tile_rows, tiling) = (csr.tile_rows(stream)?, Tiling::new(block));
            // SAFETY: there is a mark per entry, and the tile rows are the pattern's.
            Found::Leaders(unsafe {
                Marks::set(stream, csr.entries(), |launch, leaders| {
                    kernel::mark_leaders(launch, csr, &tile_rows, tiling, leaders)
                })
            }?)
        };
        Ok(Self { csr, block, found })
    }

    pub(super) fn is_of(&self, csr: &Arc<Pattern>) -> bool {
        Arc::ptr_eq(self.csr, csr)
    }

    pub(crate) fn len(&self) -> usize {
        match &self.found {
            Found::Leaders(leaders) => leaders.count(),
            Found::Blocks(blocks) => blocks.entries(),
        }
    }

    pub(crate) fn into_pattern(self, stream: Stream) -> Result<GebsrPattern> {
        let blocks = match &self.found {
            Found::Leaders(leaders) => self.place(stream, leaders)?.into(),
            Found::Blocks(blocks) => blocks.clone(),
        };
        GebsrPattern::new(stream, self.csr.shape, self.block, blocks)
    }

    fn place(&self, stream: Stream, leaders: &Marks) -> Result<Pattern> {
        let Self { csr, block, .. } = *self;
        let (grid, tiling, count) = (block.grid(csr.shape), Tiling::new(block), leaders.count());
        let (entry_tiles, block_tiles) = (csr.entries().div_ceil(TILE), tiling.tiles(count));
        let mut offsets = Offsets::new(stream, grid.0 + 1, count)?;
        let mut cols = Buffer::new(stream, count)?;
        let mut patch_rows = Buffer::new(stream, block_tiles + 1)?;
        let blocks = NewBlocks {
            offsets: (&mut offsets).into(),
            cols: cols.view_mut(),
            patch_rows: patch_rows.view_mut(),
            entry_tiles,
            block_tiles,
        };
        let launch = stream.groups(entry_tiles + (grid.0 + 1).div_ceil(TILE));
        // SAFETY: the leaders are this pattern's and this block's, and each has a place.
        unsafe {
            kernel::place_blocks(launch, csr, &csr.tile_rows(stream)?, tiling, leaders, blocks)?;
            let pattern = Pattern::new(grid, offsets, cols);
            pattern.keep_rows_at_every(tiling.tile_blocks as usize, patch_rows)?;
            Ok(pattern)
        }
    }
}

/// Searching is quick where blocks are short, or full enough that the nearest row ends most
/// searches.
fn is_faster_to_sort(stream: Stream, csr: &Pattern, block: BlockShape) -> Result<bool> {
    let (height, tuning) = (block.rows().min(csr.rows()), stream.tuning());
    if height <= tuning.always_searched_rows || height > MOST_SEARCHED_ROWS {
        return Ok(height > MOST_SEARCHED_ROWS);
    }
    let (tile_rows, samples) = (csr.tile_rows(stream)?, csr.entries().min(SAMPLES));
    let groups = samples.div_ceil(GROUP_THREADS);
    // SAFETY: there are no more samples than entries, and each group has a count.
    let searching = stream.receive_sum(groups, |counts| unsafe {
        sample_searches(stream.groups(groups), csr, &tile_rows, samples, block.into(), counts)
    })?;
    Ok(searching * height > samples * tuning.searches_per_sort)
}

fn sort_into_blocks(stream: Stream, csr: &Pattern, block: BlockShape) -> Result<Arc<Pattern>> {
    let (mut rows, mut cols) = (csr.entry_rows(stream)?, Buffer::new(stream, csr.entries())?);
    // SAFETY: both arrays have an element per entry, and each becomes a place in the grid.
    let coordinates = unsafe {
        kernel::to_block_coordinates(
            stream.tiles(csr.entries()),
            csr,
            block.into(),
            &mut rows,
            &mut cols,
        )?;
        Coordinates::new(block.grid(csr.shape), rows, cols)
    };
    coordinates.to_pattern(stream)
}

impl<T: Scalar> DeviceCsr<T> {
    /// How many blocks [`to_gebsr_with`](Self::to_gebsr_with) would store. This moves no values, so
    /// it also answers for blocks that would not fit in memory.
    ///
    /// # Errors
    /// If a side of the block is 0 or not below 2^31, or memory runs out.
    pub fn count_blocks(&self, block: impl Into<BlockShape>) -> Result<usize> {
        Ok(CountedBlocks::count(self.begin("count_blocks")?, &self.pattern, block.into())?.len())
    }
}
