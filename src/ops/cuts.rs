//! How a product splits compressed rows among groups.

use bytemuck::{Pod, Zeroable};

use super::primitives::{TILE, even_part};
use crate::formats::{Block, Cuts, Divisor, Pattern};
use crate::runtime::{Buffer, Scratch, Stream, by_value, kernels};
use crate::{BlockLayout, BlockShape, Result};

kernels! {
    CUTS;
    fn place_cuts(
        pattern: &Pattern, step: u32, slack: u32, count: usize, cuts: &mut Buffer<[u64; 2]>,
        split_rows: &mut Buffer<u64>,
    );
}

const PATCH_ROWS: usize = 128;
/// More elements to a group would leave too few groups to share out evenly.
const SPAN_ELEMENTS: usize = 8 * TILE;
/// The part of a span that is kept free, so that short rows need not be split.
const SLACK: usize = 8;
/// What one lane reads of a strip: one sector of memory.
const LANE_BYTES: usize = 32;

/// `ProductTiling` of `kernels/cuts.h`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ProductTiling {
    block: Block,
    rows: Divisor,
    pub(super) patches_down: u32,
    strip_lanes: u32,
}

by_value!(ProductTiling);

/// The rows of each block that one group takes.
fn patch_rows(block: BlockShape) -> usize {
    even_part(block.rows(), PATCH_ROWS)
}

impl ProductTiling {
    pub(super) fn new(block: BlockShape, matrix_rows: usize, value_bytes: usize) -> Self {
        let rows = patch_rows(block);
        // In a column-major block, neighbouring strips are neighbours in memory already.
        let is_along_strips = block.layout() == BlockLayout::RowMajor || block.rows() == 1;
        let lanes = if is_along_strips { block.cols() * value_bytes / LANE_BYTES } else { 1 };
        Self {
            block: block.view(),
            rows: Divisor::new(rows),
            patches_down: block.rows().min(matrix_rows).div_ceil(rows) as u32,
            strip_lanes: 1 << lanes.clamp(1, 32).ilog2(),
        }
    }
}

impl Pattern {
    /// The cuts for blocks of `block`, which is the same in every call on one pattern. The first
    /// call waits to learn whether any row is split.
    pub(super) fn cuts(&self, stream: Stream, block: BlockShape) -> Result<&Cuts> {
        self.cuts.get_or_make(|| {
            let rows = patch_rows(block);
            let capacity = (TILE / rows).min(SPAN_ELEMENTS / (rows * block.cols())).max(1);
            let slack = capacity / SLACK;
            let step = capacity - slack;
            let count = (self.entries() + self.rows()).div_ceil(step) + 1;
            let mut cuts = Buffer::new(stream, count)?;
            let mut split_rows = Buffer::new(stream, 1)?.zeroed(stream)?;
            let (launch, step, slack) = (stream.threads(count), step as u32, slack as u32);
            // SAFETY: the threads cover the cuts.
            unsafe { place_cuts(launch, self, step, slack, count, &mut cuts, &mut split_rows) }?;
            let splits_rows = split_rows.get(stream, 0)? != 0;
            Ok(Cuts { cuts, splits_rows, carries: Scratch::default() })
        })
    }
}
