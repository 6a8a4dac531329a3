//! What follows from a pattern's offsets alone: the row of each entry, and the rows' lengths.

use super::{PrefixPass, RowCounts, SelectPass, TILE, select, select::Selected};
use crate::Result;
use crate::formats::{Offsets, Pattern, Shape};
use crate::runtime::{Buffer, Launch, Stream, kernels};

kernels! {
    ROWS;
    fn find_tile_rows(pattern: &Pattern, step: u32, count: usize, tile_rows: &mut Buffer<u32>);
    fn expand_rows(pattern: &Pattern, tile_rows: &Buffer<u32>, entry_rows: &mut Buffer<i32>);
    fn offsets_of_rows(entry_rows: &Buffer<i32>, entries: usize, rows: u32, offsets: &mut Offsets);
    fn search_offsets(entry_rows: &Buffer<i32>, entries: usize, rows: u32, offsets: &mut Offsets);
    fn count_row_lengths(pattern: &Pattern, pass: SelectPass);
    fn count_tails(pattern: &Pattern, width: usize, pass: PrefixPass);
}

/// With this many rows to an entry, writing the offsets is more work than reading the entries.
const MOSTLY_EMPTY: usize = 8;

impl Pattern {
    /// The pattern of entries whose `rows` ascend.
    pub(crate) fn from_sorted(
        stream: Stream,
        shape: Shape,
        rows: &Buffer<i32>,
        cols: Buffer<i32>,
    ) -> Result<Self> {
        let (entries, last) = (rows.len(), shape.0 as u32);
        let mut offsets = Offsets::new(stream, shape.0 + 1, entries)?;
        // SAFETY: the rows ascend inside the shape, so either kernel writes each offset once.
        unsafe {
            if shape.0 > MOSTLY_EMPTY * entries {
                search_offsets(stream.tiles(shape.0 + 1), rows, entries, last, &mut offsets)
            } else {
                offsets_of_rows(stream.tiles(entries + 1), rows, entries, last, &mut offsets)
            }
        }?;
        Ok(Self::new(shape, offsets, cols))
    }

    /// The row of every `step`-th entry, with two more past the end.
    pub(in crate::ops) fn rows_at_every(&self, stream: Stream, step: usize) -> Result<Buffer<u32>> {
        let count = self.entries() / step + 2;
        let mut rows = Buffer::new(stream, count)?;
        if self.entries() == 0 {
            return rows.zeroed(stream);
        }
        // SAFETY: the pattern has an entry, and the threads cover the output.
        unsafe { find_tile_rows(stream.threads(count), self, step as u32, count, &mut rows) }?;
        Ok(rows)
    }

    pub(in crate::ops) fn tile_rows(&self, stream: Stream) -> Result<&Buffer<u32>> {
        self.tile_rows.get_or_make(|| self.rows_at_every(stream, TILE))
    }

    /// The row of each entry.
    pub(crate) fn entry_rows(&self, stream: Stream) -> Result<Buffer<i32>> {
        let mut rows = Buffer::new(stream, self.entries())?;
        if self.entries() > 0 {
            let tile_rows = self.tile_rows(stream)?;
            // SAFETY: the output has an element per entry.
            unsafe { expand_rows(stream.tiles(self.entries()), self, tile_rows, &mut rows) }?;
        }
        Ok(rows)
    }

    /// How far each row is longer than `width`.
    pub(in crate::ops) fn tail_lengths(
        &self,
        stream: Stream,
        width: usize,
    ) -> Result<RowCounts<impl Fn(Launch, PrefixPass) -> Result<()>>> {
        // SAFETY: the pass covers the rows.
        RowCounts::sum(stream, self.rows(), move |launch, pass| unsafe {
            count_tails(launch, self, width, pass)
        })
    }

    /// The `k`-th smallest row length, counted from 0. With no rows, that is 0.
    pub(in crate::ops) fn kth_row_length(&self, stream: Stream, k: usize) -> Result<Selected> {
        let longest = self.shape.1.min(self.entries());
        // SAFETY: the pass covers the rows.
        select(stream, self.rows(), longest as u64, k, |launch, pass| unsafe {
            count_row_lengths(launch, self, pass)
        })
    }
}
