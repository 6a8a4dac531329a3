//! Finding the blocks of a CSR matrix.

use std::sync::Arc;

use super::primitives::{Marks, NewMarks, TILE, Tiling};
use crate::formats::{Block, Coordinates, GebsrPattern, Memo, Offsets, OffsetsView, Pattern};
use crate::runtime::{Address, Argument, Buffer, Launch, Stream, by_value, kernels};
use crate::{BlockShape, DeviceCsr, Result, Scalar};

kernels! {
    BLOCK_PATTERN;
    fn mark_leaders(csr: &Pattern, tile_rows: &Buffer<u32>, tiling: Tiling, leaders: NewMarks);
    fn place_blocks(
        csr: &Pattern, tile_rows: &Buffer<u32>, tiling: Tiling, leaders: &Marks, blocks: NewBlocks,
    );
    fn to_block_coordinates(
        block: Block, entries: usize, rows: &mut Buffer<i32>, cols: &mut Buffer<i32>,
    );
}

/// `NewBlocks` of `kernels/block_pattern.hip`.
#[repr(C)]
struct NewBlocks {
    offsets: OffsetsView,
    cols: Address,
    patch_rows: Address,
    entry_tiles: u32,
    block_tiles: u32,
}

by_value!(NewBlocks);

/// An entry may search every row of its block. Past this height, sorting is less work.
const SEARCHED_ROWS: usize = 128;

/// The blocks of a pattern, worked out far enough to know their number.
pub(super) struct CountedBlocks<'a> {
    csr: &'a Arc<Pattern>,
    pub(super) block: BlockShape,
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
        } else if block.rows().min(csr.rows()) > SEARCHED_ROWS {
            Found::Blocks(sort_into_blocks(stream, csr, block)?)
        } else {
            let (tile_rows, tiling) = (csr.tile_rows(stream)?, Tiling::new(block));
            // SAFETY: there is a mark per entry, and the tile rows are the pattern's.
            Found::Leaders(Marks::set(stream, csr.entries(), |launch, leaders| unsafe {
                mark_leaders(specialised(launch, csr, tiling), csr, tile_rows, tiling, leaders)
            })?)
        };
        Ok(Self { csr, block, found })
    }

    pub(super) fn len(&self) -> usize {
        match &self.found {
            Found::Leaders(leaders) => leaders.count,
            Found::Blocks(blocks) => blocks.entries(),
        }
    }

    pub(super) fn into_pattern(self, stream: Stream) -> Result<GebsrPattern> {
        let (blocks, patch_rows) = self.place(stream)?;
        Ok(GebsrPattern {
            patch_rows,
            ..GebsrPattern::new(stream, self.csr.shape, self.block, blocks)?
        })
    }

    /// The blocks, and the block rows of their tiles where finding the one gives the other.
    pub(super) fn place(&self, stream: Stream) -> Result<(Arc<Pattern>, Memo<Buffer<u32>>)> {
        let Self { csr, block, .. } = *self;
        let leaders = match &self.found {
            Found::Leaders(leaders) => leaders,
            Found::Blocks(blocks) => return Ok((blocks.clone(), Memo::default())),
        };
        let (grid, tiling) = (block.grid(csr.shape), Tiling::new(block));
        let (entry_tiles, block_tiles) =
            (csr.entries().div_ceil(TILE), tiling.tiles(leaders.count));
        let mut offsets = Offsets::new(stream, grid.0 + 1, leaders.count)?;
        let mut cols = Buffer::<i32>::new(stream, leaders.count)?;
        let mut patch_rows = Buffer::<u32>::new(stream, block_tiles + 1)?;
        let tile_rows = csr.tile_rows(stream)?;
        let blocks = NewBlocks {
            offsets: (&mut offsets).bind(stream)?,
            cols: cols.write(stream)?,
            patch_rows: patch_rows.write(stream)?,
            entry_tiles: entry_tiles as u32,
            block_tiles: block_tiles as u32,
        };
        let launch = stream.groups(entry_tiles + (grid.0 + 1).div_ceil(TILE));
        // SAFETY: the leaders are this pattern's and this block's, and each has a place.
        unsafe {
            place_blocks(specialised(launch, csr, tiling), csr, tile_rows, tiling, leaders, blocks)
        }?;
        Ok((Pattern::new(grid, offsets, cols).into(), patch_rows.into()))
    }
}

fn specialised(launch: Launch, csr: &Pattern, tiling: Tiling) -> Launch {
    launch.specialised(csr.entries(), &tiling, csr.offsets.is_narrow())
}

fn sort_into_blocks(stream: Stream, csr: &Pattern, block: BlockShape) -> Result<Arc<Pattern>> {
    let Coordinates { mut rows, mut cols, .. } = Coordinates::of(stream, csr)?;
    let entries = csr.entries();
    // SAFETY: both arrays have an element per entry.
    unsafe {
        to_block_coordinates(stream.tiles(entries), block.view(), entries, &mut rows, &mut cols)
    }?;
    Coordinates { shape: block.grid(csr.shape), rows, cols }.to_pattern(stream)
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
