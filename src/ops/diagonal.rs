//! The main diagonal.

use bytemuck::Pod;

use super::ell_product::Ell;
use crate::formats::{Block, Pattern, Shape, Stencil};
use crate::runtime::{Buffer, Stream, kernels};
use crate::{BlockShape, DeviceCsr, DeviceGebsr, DeviceHyb, DeviceVector, Result, Scalar};

kernels! {
    DIAGONAL;
    fn block_diagonal<T: Pod>(
        blocks: &Pattern, values: &Buffer<T>, block: Block, len: u32, diagonal: &mut Buffer<T>,
    );
    fn ell_diagonal<T: Pod>(ell: Ell, values: &Buffer<T>, len: u32, diagonal: &mut Buffer<T>);
}

fn of_blocks<T: Scalar>(
    stream: Stream,
    (rows, cols): Shape,
    block: BlockShape,
    blocks: &Pattern,
    values: &Buffer<T>,
) -> Result<Buffer<T>> {
    let len = rows.min(cols);
    let mut diagonal = Buffer::new(stream, len)?;
    let launch = stream.threads(len);
    // SAFETY: the blocks cover the shape, and so the diagonal.
    unsafe { block_diagonal(launch, blocks, values, block.view(), len as u32, &mut diagonal) }?;
    Ok(diagonal)
}

/// `diagonal`, with the elements that `ell` holds written over it.
fn overlay<T: Scalar>(
    stream: Stream,
    mut diagonal: Buffer<T>,
    ell: Ell,
    values: &Buffer<T>,
) -> Result<DeviceVector<T>> {
    let len = diagonal.len();
    // SAFETY: the diagonal is no longer than ELL has rows.
    unsafe { ell_diagonal(stream.threads(len), ell, values, len as u32, &mut diagonal) }?;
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
        of_blocks(stream, self.shape(), self.block(), &self.pattern.blocks, &self.values)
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
        overlay(stream, in_tail, Ell::of_hyb(stream, &self.pattern)?, &self.ell_values)
    }
}

impl<T: Scalar> Stencil<T> {
    pub(super) fn diagonal(&self, stream: Stream) -> Result<DeviceVector<T>> {
        let zeros = Buffer::new(stream, self.shape.0.min(self.shape.1))?.zeroed(stream)?;
        overlay(stream, zeros, Ell::of_stencil(stream, self)?, &self.values)
    }
}
