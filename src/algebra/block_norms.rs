//! Dropping whole blocks by their norms.

use crate::convert::marks_above;
use crate::error::{Error, Result};
use crate::formats::DeviceGebsr;
use crate::kernels::algebra::block_norms::{self as kernel, GROUP_THREADS};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

impl<T: Scalar> DeviceGebsr<T> {
    /// The matrix without the blocks whose Frobenius norm is at most `tol`. A block with a NaN
    /// stays.
    ///
    /// ```
    /// use gpusparse::DeviceCsr;
    ///
    /// let a = DeviceCsr::from_triplets((1, 4), &[0; 3], &[0, 1, 2], &[3.0, 4.0, 4.5])?;
    /// assert_eq!(a.to_gebsr_with((1, 2))?.prune_blocks(4.6)?.to_sprs()?.data(), [3.0, 4.0]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidTolerance`] if `tol` is negative or NaN, [`Error::SizeMismatch`] for blocks
    /// of 2^31 elements or more, and [`Error::OutOfMemory`].
    pub fn prune_blocks(&self, tol: T::Real) -> Result<Self> {
        let stream = self.begin("prune_blocks")?;
        self.keep(stream, &marks_above::<f64>(stream, &self.block_norms(stream)?, tol.into())?)
    }

    pub(crate) fn block_norms(&self, stream: Stream) -> Result<Buffer<f64>> {
        let (blocks, size) = (self.nnzb(), self.block().size());
        Error::check_size("the largest size of a block", size.min(i32::MAX as usize), size)?;
        // Each lane takes about four elements.
        let group_blocks = (GROUP_THREADS / (size / 4).next_power_of_two()).max(1);
        let (mut norms, launch) =
            (Buffer::new(stream, blocks)?, stream.groups(blocks.div_ceil(group_blocks)));
        // SAFETY: each block has `size` values and a norm.
        unsafe {
            kernel::block_norms(launch, &self.values, blocks, size, group_blocks, &mut norms)
        }?;
        Ok(norms)
    }
}
