//! From counts to offsets.

use super::TILE;
use crate::Result;
use crate::formats::{Offsets, OffsetsView};
use crate::runtime::{Address, Argument, Buffer, Launch, Mailbox, Stream, by_value, kernels};

kernels! {
    SCAN;
    fn sum_spans(counts: &Buffer<i64>, span: u32, span_sums: &mut Buffer<i64>);
    fn scan_tiles(
        counts: &Buffer<i64>, tiles: u32, span: u32, span_sums: &Buffer<i64>,
        starts: &mut Buffer<i64>, total: Mailbox,
    );
}

/// Each group reads the sum of every span before its own, so their number is capped.
const MOST_SPANS: usize = 2048;

/// The start of each tile and the end of the last, and that end once more. Waits for it.
pub(super) fn tile_starts(stream: Stream, counts: &Buffer<i64>) -> Result<(Buffer<i64>, usize)> {
    let tiles = counts.len();
    let span = tiles.div_ceil(MOST_SPANS).next_multiple_of(TILE);
    let (spans, span) = (tiles.div_ceil(span), span as u32);
    let mut span_sums = Buffer::new(stream, spans - 1)?;
    let mut starts = Buffer::new(stream, tiles + 1)?;
    // SAFETY: all spans but the last are full, and `starts` has one more element than `counts`.
    let total = stream.receive_count(|total| unsafe {
        sum_spans(stream.groups(spans - 1), counts, span, &mut span_sums)?;
        scan_tiles(stream.groups(spans), counts, tiles as u32, span, &span_sums, &mut starts, total)
    })?;
    Ok((starts, total))
}

/// `PrefixPass` of `kernels/primitives/prefix.h`.
#[repr(C)]
pub(in crate::ops) struct PrefixPass {
    tiles: Address,
    offsets: OffsetsView,
}

by_value!(PrefixPass);

/// A count per row that a kernel computes, summed.
pub(in crate::ops) struct RowCounts<Kernel> {
    stream: Stream,
    rows: usize,
    kernel: Kernel,
    tile_starts: Buffer<i64>,
    pub(in crate::ops) total: usize,
}

impl<Kernel: Fn(Launch, PrefixPass) -> Result<()>> RowCounts<Kernel> {
    /// `kernel` must run the pass over `rows` rows, and give the same counts each time.
    pub(in crate::ops) fn sum(stream: Stream, rows: usize, kernel: Kernel) -> Result<Self> {
        let mut counts = Buffer::<i64>::new(stream, rows / TILE + 1)?;
        let pass = PrefixPass { tiles: counts.write(stream)?, offsets: OffsetsView::default() };
        kernel(stream.tiles(rows + 1), pass)?;
        let (tile_starts, total) = tile_starts(stream, &counts)?;
        Ok(Self { stream, rows, kernel, tile_starts, total })
    }

    pub(in crate::ops) fn offsets(&self) -> Result<Offsets> {
        let Self { stream, rows, total, .. } = *self;
        if total == 0 {
            return Offsets::zeros(stream, rows + 1);
        }
        let mut offsets = Offsets::new(stream, rows + 1, total)?;
        let tiles = self.tile_starts.read(stream)?;
        let pass = PrefixPass { tiles, offsets: (&mut offsets).bind(stream)? };
        (self.kernel)(stream.tiles(rows + 1), pass)?;
        Ok(offsets)
    }
}
