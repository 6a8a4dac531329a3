//! Transposing a matrix whose pattern is symmetric, without sorting.

use std::ops::RangeInclusive;

use super::block_estimate::sample_size;
use crate::error::Result;
use crate::formats::DeviceCsr;
use crate::kernels::convert::mirror::{self as kernel, GROUP_THREADS};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// 4096 notice one entry in a thousand that has no mirror. A small matrix takes fewer, since a miss
/// costs it less.
const SAMPLES: RangeInclusive<usize> = 512..=4096;
/// Sorting is faster once more than this part of the searches are costly.
const COSTLY_PART: usize = 2;

impl<T: Scalar> DeviceCsr<T> {
    /// The values of the transpose, if that has this pattern and a sample finds them cheap to look
    /// up.
    pub(super) fn mirrored(&self, stream: Stream) -> Result<Option<Buffer<T>>> {
        let (csr, (rows, cols)) = (&*self.pattern, self.shape());
        if rows != cols || self.nnz() == 0 {
            return Ok(None);
        }
        let (tile_rows, samples) = (csr.tile_rows(stream)?, sample_size(self.nnz(), SAMPLES));
        let groups = samples.div_ceil(GROUP_THREADS);
        // SAFETY: every column is a row, and there are no more samples than entries.
        let costly = stream.receive_sum(groups, |costly| unsafe {
            kernel::sample_mirrors::<T>(stream.groups(groups), csr, &tile_rows, samples, costly)
        })?;
        if costly > samples / COSTLY_PART {
            return Ok(None);
        }
        let mut mirrored = Buffer::new(stream, self.nnz())?;
        let launch = stream.tiles(self.nnz());
        // SAFETY: every column is a row, and there is room for a value per entry.
        let unmatched = stream.read_back(|unmatched| unsafe {
            kernel::mirror_values(launch, csr, &tile_rows, &self.values, &mut mirrored, unmatched)
        })?;
        Ok((unmatched == 0).then_some(mirrored))
    }
}
