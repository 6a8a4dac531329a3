//! From counts to offsets.

use super::TILE;
use crate::Result;
use crate::formats::{Offsets, OffsetsView};
use crate::runtime::{Address, Argument, Buffer, Launch, Mailbox, Stream, by_value, kernels};

kernels! {
    SCAN;
    fn sum_spans(counts: &Buffer<i64>, tiles: u32, span: u32, span_sums: GroupCounts);
    fn scan_tiles(
        counts: &Buffer<i64>, tiles: u32, span: u32, span_sums: &Buffer<i64>,
        starts: &mut Buffer<i64>,
    );
}

/// Each group reads the sum of every span before its own, so their number is capped.
const MOST_SPANS: usize = Mailbox::COUNTS;

/// `GroupCounts` of `kernels/primitives/counts.h`.
#[derive(Default)]
#[repr(C)]
pub(super) struct GroupCounts(Address, Mailbox);

/// From the count that `kernel` gives each tile: the start of each tile and the end of the last,
/// and that end once more. Waits for it.
pub(super) fn tile_starts(
    stream: Stream,
    tiles: usize,
    kernel: impl FnOnce(Launch, GroupCounts) -> Result<()>,
) -> Result<(Buffer<i64>, usize)> {
    let span = tiles.div_ceil(MOST_SPANS).next_multiple_of(TILE);
    let spans = tiles.div_ceil(span);
    let mut counts = Buffer::new(stream, tiles)?;
    let mut span_sums = Buffer::new(stream, if spans > 1 { spans } else { 0 })?;
    let mut starts = Buffer::new(stream, tiles + 1)?;
    let total = stream.receive_sum(if spans > 1 { spans } else { tiles }, |mailbox| {
        let of_tiles = if spans > 1 { Mailbox::default() } else { mailbox };
        kernel(stream.groups(tiles), GroupCounts(counts.write(stream)?, of_tiles))?;
        let (tiles, span) = (tiles as u32, span as u32);
        let sums = GroupCounts(span_sums.write(stream)?, mailbox);
        // SAFETY: each span has a sum unless it is alone, and `starts` is one longer than `counts`.
        unsafe {
            sum_spans(stream.groups(span_sums.len()), &counts, tiles, span, sums)?;
            scan_tiles(stream.groups(spans), &counts, tiles, span, &span_sums, &mut starts)
        }
    })?;
    Ok((starts, total))
}

/// `PrefixPass` of `kernels/primitives/prefix.h`.
#[derive(Default)]
#[repr(C)]
pub(in crate::ops) struct PrefixPass {
    tile_counts: GroupCounts,
    tile_starts: Address,
    offsets: OffsetsView,
}

by_value!(GroupCounts, PrefixPass);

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
        let (tile_starts, total) = tile_starts(stream, rows / TILE + 1, |launch, tile_counts| {
            kernel(launch, PrefixPass { tile_counts, ..PrefixPass::default() })
        })?;
        Ok(Self { stream, rows, kernel, tile_starts, total })
    }

    pub(in crate::ops) fn offsets(&self) -> Result<Offsets> {
        let Self { stream, rows, total, .. } = *self;
        if total == 0 {
            return Offsets::zeros(stream, rows + 1);
        }
        let mut offsets = Offsets::new(stream, rows + 1, total)?;
        let pass = PrefixPass {
            tile_starts: self.tile_starts.read(stream)?,
            offsets: (&mut offsets).bind(stream)?,
            ..PrefixPass::default()
        };
        (self.kernel)(stream.tiles(rows + 1), pass)?;
        Ok(offsets)
    }
}
