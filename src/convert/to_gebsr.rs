//! CSR to GEBSR.

use std::sync::Arc;

use super::block_estimate::BlockEstimates;
use super::block_pattern::CountedBlocks;
use crate::error::Result;
use crate::formats::{BlockShape, DeviceCsr, DeviceGebsr, GebsrPattern};
use crate::kernels::convert::blocks::Tiling;
use crate::kernels::convert::{block_pattern, to_gebsr as kernel};
use crate::kernels::primitives::{rows, scan};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

impl<T: Scalar> DeviceCsr<T> {
    /// Converts to row-major blocks of the shape that stores the matrix in the fewest bytes. For a
    /// matrix with no block structure, that is 1x1.
    ///
    /// The candidates are every shape up to 8x8, and the squares 16, 32 and 64. A large matrix is
    /// judged by a fixed sample, so the choice is the same on every run and device.
    /// [`analyze`](Self::analyze) shows the figures.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn to_gebsr(&self) -> Result<DeviceGebsr<T>> {
        let stream = self.begin("to_gebsr")?;
        let estimates = BlockEstimates::sample(stream, &self.pattern, size_of::<T>())?;
        self.load_conversion(stream, estimates.ranked[0].0)?;
        self.convert(stream, estimates.smallest()?, |pattern| pattern)
    }

    /// Converts to blocks of a given shape, such as `(3, 2)` or
    /// `BlockShape::new(3, 2).col_major()`.
    ///
    /// ```
    /// use gpusparse::{BlockShape, DeviceCsr, IndexBase};
    ///
    /// let a = DeviceCsr::from_triplets((2, 4), &[0, 1], &[1, 1], &[7.0, 8.0])?;
    /// let blocks = a.to_gebsr_with(BlockShape::new(2, 2).col_major())?;
    /// assert_eq!(blocks.to_parts::<i32, i32>(IndexBase::Zero)?.values, [0.0, 0.0, 7.0, 8.0]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a side of the block is 0 or not below 2^31, or memory runs out.
    pub fn to_gebsr_with(&self, block: impl Into<BlockShape>) -> Result<DeviceGebsr<T>> {
        let (stream, block) = (self.begin("to_gebsr_with")?, block.into().checked()?);
        self.load_conversion(stream, block)?;
        self.convert(stream, CountedBlocks::count(stream, &self.pattern, block)?, |pattern| pattern)
    }

    fn load_conversion(&self, stream: Stream, block: BlockShape) -> Result<()> {
        if block.size() == 1 {
            return Ok(());
        }
        let expected = |general| stream.expected(general, &Tiling::new(block), self.nnz());
        let (finding, filling) =
            (expected(block_pattern::instance()), expected(kernel::instance::<T>()));
        stream.preload([rows::instance(), scan::instance(), finding, filling])
    }

    /// `counted` is of this matrix. `choose_fill` may give the pattern holes.
    pub(crate) fn convert(
        &self,
        stream: Stream,
        counted: CountedBlocks<'_>,
        choose_fill: impl FnOnce(GebsrPattern) -> GebsrPattern,
    ) -> Result<DeviceGebsr<T>> {
        assert!(counted.is_of(&self.pattern));
        let block = counted.block;
        // First, since this is the array that may not fit.
        let values = (block.size() > 1).then(|| Buffer::grid(stream, counted.len(), block.size()));
        let values = values.transpose()?;
        let pattern = choose_fill(counted.into_pattern(stream)?);
        let values = match values {
            Some(mut values) => {
                // SAFETY: the blocks are this matrix's.
                unsafe { self.fill(stream, &pattern, &mut values) }.map(|()| Arc::new(values))?
            }
            None => self.values.clone(),
        };
        Ok(DeviceGebsr { pattern: pattern.into(), values, source: Arc::downgrade(&self.pattern) })
    }

    /// Writes every element of the blocks of `pattern`.
    ///
    /// # Safety
    /// `pattern` has this matrix's shape, and each entry is in one of its blocks.
    pub(super) unsafe fn fill(
        &self,
        stream: Stream,
        pattern: &GebsrPattern,
        values: &mut Buffer<T>,
    ) -> Result<()> {
        assert_eq!(values.len(), pattern.elements());
        let (blocks, tiling) = (&pattern.blocks, Tiling::new(pattern));
        let tile_rows = tiling.tile_rows(stream, blocks)?;
        let launch = stream.groups(tiling.patches(blocks.entries()));
        // SAFETY: passed on to the caller. The patches cover the values.
        unsafe {
            kernel::fill_blocks(
                launch,
                &self.pattern,
                &self.values,
                blocks,
                &tile_rows,
                tiling,
                values,
            )
        }
    }
}
