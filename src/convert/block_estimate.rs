//! Estimating the size of a matrix in each candidate block shape, and choosing one.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::block_pattern::CountedBlocks;
use crate::error::Result;
use crate::formats::{BlockShape, INDEX_BYTES, Offsets, Pattern};
use crate::kernels::convert::block_estimate::{
    self as kernel, CANDIDATES, GROUP_SAMPLES, LARGE_SIDE, SMALL_SIDE, SUM_SETS,
};
use crate::runtime::{Buffer, Stream};

/// For a shape that can win, this many entries put the estimate within about 1%.
const SAMPLES: usize = 8192;
/// These tell a clear structure of blocks from none.
const FEWEST_SAMPLES: usize = 512;
/// A sample costs about as much as copying so many entries.
const ENTRIES_TO_A_SAMPLE: usize = 256;
/// A candidate is counted exactly only if it promises to save more than this part of the bytes.
const WORTH_COUNTING: u128 = 100;

/// As many samples from a `range` as cost little beside a pass over the `entries`, and no more than
/// those.
pub(super) fn sample_size(entries: usize, range: RangeInclusive<usize>) -> usize {
    (entries / ENTRIES_TO_A_SAMPLE).clamp(*range.start(), *range.end()).min(entries)
}

/// In the order of the kernel's sums.
fn candidates() -> impl Iterator<Item = BlockShape> {
    let sides = || 1..=SMALL_SIDE;
    let small = sides().flat_map(move |rows| sides().map(move |cols| BlockShape::new(rows, cols)));
    let large = (SMALL_SIDE.ilog2() + 1..=LARGE_SIDE.ilog2()).map(|bits| 1 << bits);
    small.chain(large.map(|side| BlockShape::new(side, side)))
}

pub(crate) struct BlockEstimates<'a> {
    stream: Stream,
    csr: &'a Arc<Pattern>,
    value_bytes: usize,
    /// Every entry was sampled.
    pub(super) are_exact: bool,
    /// Each candidate with its blocks, from the fewest bytes to the most.
    pub(super) ranked: Vec<(BlockShape, usize)>,
}

impl<'a> BlockEstimates<'a> {
    pub(crate) fn sample(
        stream: Stream,
        csr: &'a Arc<Pattern>,
        value_bytes: usize,
    ) -> Result<Self> {
        Self::from_samples(stream, csr, value_bytes, csr.entries().min(SAMPLES))
    }

    /// Rougher for a small matrix, where the estimate would cost more than it can save.
    pub(crate) fn glance(
        stream: Stream,
        csr: &'a Arc<Pattern>,
        value_bytes: usize,
    ) -> Result<Self> {
        let samples = sample_size(csr.entries(), FEWEST_SAMPLES..=SAMPLES);
        Self::from_samples(stream, csr, value_bytes, samples)
    }

    fn from_samples(
        stream: Stream,
        csr: &'a Arc<Pattern>,
        value_bytes: usize,
        samples: usize,
    ) -> Result<Self> {
        let mut shares = Buffer::zeros(stream, SUM_SETS * CANDIDATES)?;
        let launch = stream.groups(samples.div_ceil(GROUP_SAMPLES));
        // SAFETY: there are no more samples than entries, and each set has a sum per candidate.
        unsafe {
            kernel::sample_blocks(launch, csr, &csr.tile_rows(stream)?, samples, &mut shares)
        }?;

        let blocks =
            |share: usize| (share as u128 * csr.entries() as u128 / samples.max(1) as u128) >> 32;
        let blocks: Vec<usize> = stream.receive_counts(
            CANDIDATES,
            // SAFETY: the kernel posts a share for each candidate.
            |mailbox| unsafe { kernel::post_shares(stream.groups(1), &shares, mailbox) },
            |shares| shares.map(|share| blocks(share) as usize).collect(),
        )?;
        let are_exact = samples == csr.entries();
        let mut estimates = Self { stream, csr, value_bytes, are_exact, ranked: Vec::new() };
        let mut ranked: Vec<(BlockShape, usize)> = candidates().zip(blocks).collect();
        ranked
            .sort_by_cached_key(|&(block, blocks)| (estimates.bytes(block, blocks), block.size()));
        estimates.ranked = ranked;
        Ok(estimates)
    }

    /// The side of the best square block up to a `largest`: how many unknowns a node seems to have.
    pub(crate) fn node_size(&self, largest: usize) -> usize {
        let fits = |block: &BlockShape| block.rows() == block.cols() && block.rows() <= largest;
        self.ranked.iter().map(|&(block, _)| block).find(fits).map_or(1, |block| block.rows())
    }

    pub(crate) fn bytes(&self, block: BlockShape, blocks: usize) -> u128 {
        let offsets = (block.grid(self.csr.shape).0 + 1) * Offsets::bytes_each(self.stream, blocks);
        blocks as u128 * (block.size() * self.value_bytes + INDEX_BYTES) as u128 + offsets as u128
    }

    /// The best candidate, counted exactly, as its conversion needs anyway. A sample can miss the
    /// few stray entries that each cost a whole large block; the next best are then counted too.
    pub(crate) fn smallest(&self) -> Result<CountedBlocks<'a>> {
        let bytes_of = |counted: &CountedBlocks<'_>| self.bytes(counted.block, counted.len());
        let mut best = CountedBlocks::count(self.stream, self.csr, self.ranked[0].0)?;
        for &(block, blocks) in &self.ranked[1..] {
            let promised = self.bytes(block, blocks);
            if promised + promised / WORTH_COUNTING >= bytes_of(&best) {
                break;
            }
            let counted = CountedBlocks::count(self.stream, self.csr, block)?;
            best = std::cmp::min_by_key(best, counted, bytes_of);
        }
        Ok(best)
    }
}
