//! The transpose of a dense matrix.

use crate::error::Result;
use crate::formats::{DeviceMatrix, DeviceVector};
use crate::kernels::dense::transpose as kernel;
use crate::primitives::{Divisor, TILE};
use crate::runtime::Buffer;
use crate::scalar::Scalar;

impl<T: Scalar> DeviceMatrix<T> {
    /// The transpose, whose [`to_vec`](Self::to_vec) is this matrix column by column.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn transpose(&self) -> Result<Self> {
        let (stream, (rows, cols)) = (self.elements.begin("transpose")?, self.shape);
        let thin_side = rows.min(cols).next_power_of_two().min(TILE.isqrt());
        let height = if rows <= cols { thin_side } else { TILE / thin_side };
        let launch = stream.groups(rows.div_ceil(height) * cols.div_ceil(TILE / height));
        let (height, width) = (Divisor::new(height), Divisor::new(TILE / height));
        let (from, mut to) = (&self.elements.values, Buffer::new(stream, rows * cols)?);
        // SAFETY: both arrays hold `rows * cols` elements, which the rectangles cover.
        unsafe { kernel::transpose_dense(launch, from, rows, cols, height, width, &mut to) }?;
        Ok(Self { shape: (cols, rows), elements: DeviceVector::new(to) })
    }
}
