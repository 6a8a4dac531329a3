//! From counts to offsets.

use std::mem::take;

use super::TILE;
use crate::error::Result;
use crate::formats::Offsets;
use crate::kernels::primitives::counts::GroupCounts;
use crate::kernels::primitives::prefix::PrefixPass;
use crate::kernels::primitives::scan as kernel;
use crate::runtime::{Buffer, Launch, MAILBOX_COUNTS, Stream};

/// From the count that `count` gives each tile: the start of each tile and the end of the last,
/// and that end once more. Waits for it.
pub(super) fn tile_starts(
    stream: Stream,
    tiles: usize,
    count: impl FnOnce(Launch<'_>, GroupCounts<'_>) -> Result<()>,
) -> Result<(Buffer<i64>, usize)> {
    // Each group reads the sum of every stretch before its own, so their number is capped.
    let stretch = tiles.div_ceil(MAILBOX_COUNTS).next_multiple_of(TILE);
    let stretches = tiles.div_ceil(stretch);
    let mut counts = Buffer::new(stream, tiles)?;
    let mut starts = None;
    let total =
        stream.receive_sum(if stretches > 1 { stretches } else { tiles }, |mut mailbox| {
            let of_tiles = if stretches > 1 { Default::default() } else { take(&mut mailbox) };
            count(
                stream.groups(tiles),
                GroupCounts { counts: counts.view_mut(), mailbox: of_tiles },
            )?;
            // Only now, so that the first kernel starts sooner.
            let mut sums = Buffer::new(stream, if stretches > 1 { stretches } else { 0 })?;
            let starts = starts.insert(Buffer::new(stream, tiles + 1)?);
            let launch = stream.groups(sums.len());
            // SAFETY: each stretch has a sum unless it is alone, and `starts` is one longer than
            // `counts`.
            unsafe {
                let of_stretches = GroupCounts { counts: sums.view_mut(), mailbox };
                kernel::sum_stretches(launch, &counts, tiles, stretch, of_stretches)?;
                kernel::scan_tiles(stream.groups(stretches), &counts, tiles, stretch, &sums, starts)
            }
        })?;
    Ok((starts.expect("the kernels were queued"), total))
}

type CountingKernel<'a> = dyn FnMut(Launch<'_>, PrefixPass<'_>) -> Result<()> + 'a;

/// A count per row that a kernel computes, summed.
pub(crate) struct RowCounts<'a> {
    stream: Stream,
    rows: usize,
    kernel: Box<CountingKernel<'a>>,
    tile_starts: Buffer<i64>,
    total: usize,
}

impl<'a> RowCounts<'a> {
    /// # Safety
    /// `kernel` runs the pass over `rows` rows, and gives the same counts each time.
    pub(crate) unsafe fn sum(
        stream: Stream,
        rows: usize,
        mut kernel: impl FnMut(Launch<'_>, PrefixPass<'_>) -> Result<()> + 'a,
    ) -> Result<Self> {
        let (tile_starts, total) = tile_starts(stream, rows / TILE + 1, |launch, tile_counts| {
            kernel(launch, PrefixPass { tile_counts, ..PrefixPass::default() })
        })?;
        Ok(Self { stream, rows, kernel: Box::new(kernel), tile_starts, total })
    }

    pub(crate) fn total(&self) -> usize {
        self.total
    }

    pub(crate) fn offsets(&mut self) -> Result<Offsets> {
        let Self { stream, rows, total, .. } = *self;
        if total == 0 {
            return Offsets::zeros(stream, rows + 1);
        }
        let mut offsets = Offsets::new(stream, rows + 1, total)?;
        let pass = PrefixPass {
            tile_starts: self.tile_starts.view(),
            offsets: (&mut offsets).into(),
            ..PrefixPass::default()
        };
        (self.kernel)(stream.tiles(rows + 1), pass)?;
        Ok(offsets)
    }
}
