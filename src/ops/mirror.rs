//! Transposing a matrix whose pattern is symmetric, without sorting.

use bytemuck::Pod;

use super::primitives::GROUP_THREADS;
use crate::formats::Pattern;
use crate::runtime::{Buffer, Mailbox, Stream, kernels};
use crate::{DeviceCsr, Result, Scalar};

kernels! {
    MIRROR;
    fn sample_mirrors<T: Pod>(csr: &Pattern, tile_rows: &Buffer<u32>, samples: u32, costly: Mailbox);
    fn mirror_values<T: Pod>(
        csr: &Pattern, tile_rows: &Buffer<u32>, values: &Buffer<T>, mirrored: &mut Buffer<T>,
        unmatched: &mut Buffer<u64>,
    );
}

/// Enough to notice one entry in a thousand that has no mirror.
const SAMPLES: usize = 4096;
/// Sorting is faster once more than this part of the searches are costly.
const COSTLY_PART: usize = 2;

impl<T: Scalar> DeviceCsr<T> {
    /// The values of the transpose, if that has this pattern and a sample finds them cheap to look up.
    pub(super) fn mirrored(&self, stream: Stream) -> Result<Option<Buffer<T>>> {
        let (csr, (rows, cols)) = (&*self.pattern, self.shape());
        if rows != cols || self.nnz() == 0 {
            return Ok(None);
        }
        let (tile_rows, samples) = (csr.tile_rows(stream)?, self.nnz().min(SAMPLES));
        let groups = samples.div_ceil(GROUP_THREADS);
        // SAFETY: every column is a row, and there are no more samples than entries.
        let costly = stream.receive_sum(groups, |costly| unsafe {
            sample_mirrors::<T>(stream.groups(groups), csr, tile_rows, samples as u32, costly)
        })?;
        if costly > samples / COSTLY_PART {
            return Ok(None);
        }
        let mut mirrored = Buffer::new(stream, self.nnz())?;
        let mut unmatched = Buffer::new(stream, 1)?.zeroed(stream)?;
        let (launch, values) = (stream.tiles(self.nnz()), &*self.values);
        let launch = launch.specialised(self.nnz(), &0_u32, csr.offsets.is_narrow());
        // SAFETY: every column is a row, and there is room for a value per entry.
        unsafe { mirror_values(launch, csr, tile_rows, values, &mut mirrored, &mut unmatched) }?;
        Ok((unmatched.get(stream, 0)? == 0).then_some(mirrored))
    }
}
