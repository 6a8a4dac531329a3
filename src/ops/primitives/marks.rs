//! One bit per entry, with ranks, and moving what is marked.

use bytemuck::Pod;

use super::TILE;
use super::scan::{self, GroupCounts};
use crate::Result;
use crate::formats::{Offsets, Pattern};
use crate::runtime::{Address, Argument, Buffer, Launch, Stream, by_value, kernels};

kernels! {
    GATHER;
    fn gather_entries<T: Pod>(
        marks: &Marks, pattern: &Pattern, values: Option<&Buffer<T>>, entry_tiles: u32,
        new_offsets: &mut Offsets, new_indices: &mut Buffer<i32>, new_values: &mut Buffer<T>,
    );
    fn mark_runs<T: Pod>(entries: &Marks, runs: usize, run: usize, marked: NewMarks);
    fn gather_runs<T: Pod>(
        runs: &Marks, run: usize, values: &Buffer<T>, len: usize, new_values: &mut Buffer<T>,
    );
    fn rank_rows<T: Pod>(marks: &Marks, pattern: &Pattern, ranked: &mut Offsets);
}

/// Which entries of an array are marked, and how many come before each.
pub(in crate::ops) struct Marks {
    /// `MarkWord`s of `kernels/primitives/marks.h`.
    words: Buffer<u64>,
    tile_starts: Buffer<i64>,
    pub(in crate::ops) count: usize,
}

/// `NewMarks` of `kernels/primitives/marks.h`.
#[repr(C)]
pub(in crate::ops) struct NewMarks {
    words: Address,
    tile_counts: GroupCounts,
}

by_value!(NewMarks);

impl Argument for &Marks {
    type Raw = [Address; 2];

    fn bind(self, stream: Stream) -> Result<Self::Raw> {
        Ok([self.words.read(stream)?, self.tile_starts.read(stream)?])
    }
}

impl Marks {
    /// The marks that `kernel` sets on `len` entries. Waits for their count.
    pub(in crate::ops) fn set(
        stream: Stream,
        len: usize,
        kernel: impl FnOnce(Launch, NewMarks) -> Result<()>,
    ) -> Result<Self> {
        let tiles = len / TILE + 1;
        let mut words = Buffer::grid(stream, tiles, TILE / 32)?;
        let (tile_starts, count) = scan::tile_starts(stream, tiles, |launch, tile_counts| {
            kernel(launch, NewMarks { words: words.write(stream)?, tile_counts })
        })?;
        Ok(Self { words, tile_starts, count })
    }

    /// The marked entries of the pattern that these marks were set on, and of its `values`. With
    /// none, the second result is empty.
    pub(in crate::ops) fn gather<T: Pod>(
        &self,
        stream: Stream,
        pattern: &Pattern,
        values: Option<&Buffer<T>>,
    ) -> Result<(Pattern, Buffer<T>)> {
        let mut offsets = Offsets::new(stream, pattern.rows() + 1, self.count)?;
        let mut indices = Buffer::new(stream, self.count)?;
        let mut kept = Buffer::new(stream, values.map_or(0, |_| self.count))?;
        let tiles = pattern.entries().div_ceil(TILE);
        let launch = stream.groups(tiles + (pattern.rows() + 1).div_ceil(TILE));
        // SAFETY: the outputs have room for every mark and every offset.
        unsafe {
            gather_entries(
                launch,
                self,
                pattern,
                values,
                tiles as u32,
                &mut offsets,
                &mut indices,
                &mut kept,
            )
        }?;
        Ok((Pattern::new(pattern.shape, offsets, indices), kept))
    }

    /// Like [`gather`](Self::gather), for marks on the values of blocks of `size` elements. A block
    /// with any mark stays whole.
    pub(in crate::ops) fn gather_blocks<T: Pod>(
        &self,
        stream: Stream,
        blocks: &Pattern,
        size: usize,
        values: &Buffer<T>,
    ) -> Result<(Pattern, Buffer<T>)> {
        // SAFETY: these marks cover every element of the blocks.
        let marked = Self::set(stream, blocks.entries(), |launch, marked| unsafe {
            mark_runs::<T>(launch, self, blocks.entries(), size, marked)
        })?;
        let (pattern, _) = marked.gather::<T>(stream, blocks, None)?;
        let mut kept = Buffer::grid(stream, marked.count, size)?;
        let len = values.len();
        // SAFETY: there is a mark per block, and room for the marked ones.
        unsafe { gather_runs(stream.tiles(len), &marked, size, values, len, &mut kept) }?;
        Ok((pattern, kept))
    }

    /// The offsets that [`gather`](Self::gather) would give for values of type `T`.
    pub(in crate::ops) fn offsets<T: Pod>(
        &self,
        stream: Stream,
        pattern: &Pattern,
    ) -> Result<Offsets> {
        let mut offsets = Offsets::new(stream, pattern.rows() + 1, self.count)?;
        // SAFETY: the marks cover the pattern's entries, and there is room for every offset.
        unsafe { rank_rows::<T>(stream.tiles(pattern.rows() + 1), self, pattern, &mut offsets) }?;
        Ok(offsets)
    }
}
