//! How a product splits compressed rows among groups.

use std::sync::Arc;

use crate::error::Result;
use crate::formats::Pattern;
use crate::kernels::convert::blocks::{Block, PATCH_ROWS};
use crate::kernels::product::cuts::{self as kernel, Cut, ProductTiling, SPAN_ELEMENTS};
use crate::primitives::{Divisor, TILE, even_part};
use crate::runtime::{Buffer, Scratch, Stream};

/// The part of a span that is kept free, so that short rows need not be split.
const SLACK: usize = 8;
/// What one lane reads of a strip: one sector of memory.
const LANE_BYTES: usize = 32;

impl ProductTiling {
    pub(super) fn new(block: Block, matrix_rows: usize, value_bytes: usize) -> Self {
        let (block_rows, block_cols) = (block.rows.value as usize, block.cols.value as usize);
        let rows = even_part(block_rows, PATCH_ROWS);
        // Patches of a multiple of 4 columns start 16-byte aligned.
        let cols = even_part(block_cols, TILE).next_multiple_of(4).min(block_cols);
        // In a column-major block, neighbouring strips are neighbours in memory already.
        let is_along_strips = block.is_col_major == 0 || block_rows == 1;
        let lanes = if is_along_strips { cols * value_bytes / LANE_BYTES } else { 1 };
        Self {
            block,
            rows: Divisor::new(rows),
            cols: cols as u32,
            patches_down: block_rows.min(matrix_rows).div_ceil(rows) as u32,
            patches_across: block_cols.div_ceil(cols) as u32,
            strip_lanes: 1 << lanes.clamp(1, 32).ilog2(),
            is_no_step: 0,
        }
    }
}

/// All that cuts depend on besides their pattern.
#[derive(Clone, Copy, PartialEq)]
struct Spacing {
    /// The most blocks of a span.
    capacity: usize,
    patches_across: usize,
}

pub(super) struct Cuts {
    /// One more than there are spans.
    pub(super) cuts: Buffer<Cut>,
    pub(super) splits_rows: bool,
    pub(super) carries: Scratch,
}

impl Cuts {
    /// The first call for a pattern waits to learn whether any row is split.
    pub(super) fn of(
        stream: Stream,
        pattern: &Pattern,
        tiling: ProductTiling,
    ) -> Result<Arc<Self>> {
        let [rows, cols, patches_across] =
            [tiling.rows.value, tiling.cols, tiling.patches_across].map(|it| it as usize);
        // A span has at most a tile of strips. A line has no more terms, which keeps its sum
        // accurate.
        let whole_blocks = (TILE / rows.max(cols)).min(SPAN_ELEMENTS / (rows * cols));
        let capacity = if patches_across > 1 { 1 } else { whole_blocks.max(1) };
        pattern.derived().get_or_make(Spacing { capacity, patches_across }, || {
            let slack = capacity / SLACK;
            let step = capacity - slack;
            let count = (pattern.entries() * patches_across + pattern.rows()).div_ceil(step) + 1;
            let (mut cuts, launch) = (Buffer::new(stream, count)?, stream.threads(count));
            // SAFETY: the threads cover the cuts.
            let split_rows = stream.read_back(|split_rows| unsafe {
                kernel::place_cuts(
                    launch,
                    pattern,
                    patches_across,
                    step,
                    slack,
                    count,
                    &mut cuts,
                    split_rows,
                )
            })?;
            Ok(Self { cuts, splits_rows: split_rows != 0, carries: Scratch::default() })
        })
    }

    pub(super) fn spans(&self) -> usize {
        self.cuts.len() - 1
    }
}
