//! The main diagonal.

use crate::error::Result;
use crate::formats::{BlockShape, DeviceCsr, DeviceGebsr, DeviceHyb, DeviceVector, Pattern, Shape};
use crate::kernels::convert::blocks::Block;
use crate::kernels::convert::diagonal as kernel;
use crate::kernels::convert::ell::Ell;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// `blocks` and `values` are those of a matrix of this shape and block.
fn of_blocks<T: Scalar>(
    stream: Stream,
    (rows, cols): Shape,
    block: impl Into<Block>,
    blocks: &Pattern,
    values: &Buffer<T>,
) -> Result<Buffer<T>> {
    let len = rows.min(cols);
    let mut diagonal = Buffer::new(stream, len)?;
    let launch = stream.threads(len);
    // SAFETY: the blocks cover the shape, and so the diagonal.
    unsafe { kernel::block_diagonal(launch, blocks, values, block.into(), len, &mut diagonal) }?;
    Ok(diagonal)
}

/// `diagonal`, with the elements that `ell` holds written over it.
pub(crate) fn overlay_diagonal<T: Scalar>(
    stream: Stream,
    mut diagonal: Buffer<T>,
    ell: Ell<'_>,
    values: &Buffer<T>,
) -> Result<DeviceVector<T>> {
    let len = diagonal.len();
    assert!(len <= ell.rows && ell.rows * ell.width <= values.len());
    // SAFETY: the diagonal is no longer than ELL has rows, and each slot has a value.
    unsafe { kernel::ell_diagonal(stream.threads(len), ell, values, len, &mut diagonal) }?;
    Ok(DeviceVector::new(diagonal))
}

impl<T: Scalar> DeviceCsr<T> {
    /// The main diagonal, with 0 where nothing is stored.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn diagonal(&self) -> Result<DeviceVector<T>> {
        let stream = self.begin("diagonal")?;
        of_blocks(stream, self.shape(), BlockShape::SINGLE, &self.pattern, &self.values)
            .map(DeviceVector::new)
    }
}

impl<T: Scalar> DeviceGebsr<T> {
    /// The main diagonal, with 0 where nothing is stored.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn diagonal(&self) -> Result<DeviceVector<T>> {
        let stream = self.begin("diagonal")?;
        of_blocks(stream, self.shape(), &*self.pattern, &self.pattern.blocks, &self.values)
            .map(DeviceVector::new)
    }
}

impl<T: Scalar> DeviceHyb<T> {
    /// The main diagonal, with 0 where nothing is stored.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn diagonal(&self) -> Result<DeviceVector<T>> {
        let (stream, tail) = (self.begin("diagonal")?, &self.pattern.tail);
        let in_tail = of_blocks(stream, self.shape(), BlockShape::SINGLE, tail, &self.coo_values)?;
        overlay_diagonal(stream, in_tail, (&*self.pattern).into(), &self.ell_values)
    }
}
