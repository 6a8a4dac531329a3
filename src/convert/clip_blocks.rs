//! Completing a pattern of blocks with the count of their elements that are inside the matrix.

use std::sync::{Arc, Weak};

use crate::error::Result;
use crate::formats::{BlockShape, DeviceGebsr, GebsrPattern, Pattern, Shape};
use crate::kernels::convert::clip_blocks as kernel;
use crate::kernels::convert::expansion::Expansion;
use crate::primitives::Marks;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// The key of the marks on the block rows that have the last block column.
#[derive(PartialEq)]
struct Clipped;

impl GebsrPattern {
    /// Where blocks overhang `shape`, this waits for the count of the elements inside it.
    pub(super) fn new(
        stream: Stream,
        shape: Shape,
        block: BlockShape,
        blocks: Arc<Pattern>,
    ) -> Result<Self> {
        assert_eq!(blocks.shape, block.grid(shape));
        let elements_inside = blocks.entries() * block.size();
        let mut pattern = Self { shape, block, blocks, elements_inside, has_holes: false };
        if block.padded(shape) != shape && elements_inside > 0 {
            pattern.elements_inside = pattern.with_expansion(stream, shape, 0, |csr| {
                // SAFETY: there is a block, and so a row.
                stream.receive_sum(1, |count| unsafe {
                    kernel::count_inside(stream.groups(1), csr, block.into(), count)
                })
            })?;
        }
        Ok(pattern)
    }

    /// Calls `work` with the CSR matrix of so many `entries` that the blocks make inside `shape`.
    pub(super) fn with_expansion<R>(
        &self,
        stream: Stream,
        (rows, cols): Shape,
        entries: usize,
        work: impl FnOnce(Expansion<'_>) -> Result<R>,
    ) -> Result<R> {
        let blocks = &self.blocks;
        // SAFETY: there is a mark per block row.
        let mark = || unsafe {
            Marks::set(stream, blocks.rows(), |launch, marks| {
                kernel::mark_clipped(launch, blocks, marks)
            })
        };
        let overhangs = !cols.is_multiple_of(self.block.cols());
        let marks = overhangs.then(|| blocks.derived().get_or_make(Clipped, mark)).transpose()?;
        let clipped = marks.as_deref().map(Into::into).unwrap_or_default();
        work(Expansion { blocks: blocks.into(), clipped, entries, rows, cols })
    }
}

impl<T: Scalar> DeviceGebsr<T> {
    /// A matrix whose CSR source is not known.
    pub(super) fn from_blocks(
        stream: Stream,
        shape: Shape,
        block: BlockShape,
        blocks: Arc<Pattern>,
        values: Buffer<T>,
    ) -> Result<Self> {
        let pattern = GebsrPattern::new(stream, shape, block, blocks)?;
        assert_eq!(values.len(), pattern.elements());
        Ok(Self { pattern: pattern.into(), values: values.into(), source: Weak::new() })
    }
}
