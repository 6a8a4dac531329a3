//! CSR to GEBSR.

use std::sync::Arc;

use bytemuck::Pod;

use super::block_estimate::BlockEstimates;
use super::block_pattern::CountedBlocks;
use super::primitives::Tiling;
use crate::formats::{GebsrPattern, Pattern};
use crate::runtime::{Buffer, Stream, kernels};
use crate::{BlockShape, DeviceCsr, DeviceGebsr, DeviceHyb, Result, Scalar};

kernels! {
    TO_GEBSR;
    fn fill_blocks<T: Pod>(
        csr: &Pattern, values: &Buffer<T>, blocks: &Pattern, tile_rows: &Buffer<u32>,
        tiling: Tiling, block_values: &mut Buffer<T>,
    );
}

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
        self.convert(stream, estimates.smallest(stream)?)
    }

    /// Converts to blocks of a given shape, such as `(3, 2)` or `BlockShape::new(3, 2).col_major()`.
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
        let stream = self.begin("to_gebsr_with")?;
        self.convert(stream, CountedBlocks::count(stream, &self.pattern, block.into())?)
    }

    pub(super) fn convert(
        &self,
        stream: Stream,
        counted: CountedBlocks<'_>,
    ) -> Result<DeviceGebsr<T>> {
        let block = counted.block;
        // First, since this is the array that may not fit.
        let values = (block.size() > 1).then(|| Buffer::grid(stream, counted.len(), block.size()));
        let values = values.transpose()?;
        let pattern = counted.into_pattern(stream)?;
        let values = match values {
            Some(mut values) => {
                self.fill(stream, &pattern, &mut values).map(|()| Arc::new(values))?
            }
            None => self.values.clone(),
        };
        Ok(DeviceGebsr { pattern: pattern.into(), values, source: Some(self.pattern.clone()) })
    }

    /// Writes every element of the blocks of `pattern`, which are this matrix's.
    pub(super) fn fill(
        &self,
        stream: Stream,
        pattern: &GebsrPattern,
        values: &mut Buffer<T>,
    ) -> Result<()> {
        let (csr, blocks, tiling) = (&*self.pattern, &*pattern.blocks, Tiling::new(pattern.block));
        let tile_rows = tiling.tile_rows(stream, pattern)?;
        let launch = stream.groups(tiling.patches(blocks.entries()));
        let launch = launch.specialised(values.len(), &tiling, csr.offsets.is_narrow());
        // SAFETY: every entry is in one of the blocks, and the patches cover their values.
        unsafe { fill_blocks(launch, csr, &self.values, blocks, tile_rows, tiling, values) }
    }
}

macro_rules! to_gebsr_through_csr {
    ($($matrix:ident),*) => {$(
        impl<T: Scalar> $matrix<T> {
            /// [`DeviceCsr::to_gebsr`] of the entries of [`to_csr`](Self::to_csr).
            ///
            /// # Errors
            /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
            pub fn to_gebsr(&self) -> Result<DeviceGebsr<T>> {
                self.to_csr()?.to_gebsr()
            }

            /// [`DeviceCsr::to_gebsr_with`] of the entries of [`to_csr`](Self::to_csr).
            ///
            /// # Errors
            /// If a side of the block is 0 or not below 2^31, or memory runs out.
            pub fn to_gebsr_with(&self, block: impl Into<BlockShape>) -> Result<DeviceGebsr<T>> {
                let block = block.into().checked()?;
                self.to_csr()?.to_gebsr_with(block)
            }
        }
    )*};
}

to_gebsr_through_csr!(DeviceGebsr, DeviceHyb);
