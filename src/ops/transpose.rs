//! Transposes.

use std::sync::Arc;

use bytemuck::Pod;

use super::primitives::Records;
use super::vector::conjugate;
use crate::formats::Pattern;
use crate::runtime::{Buffer, Stream, kernels};
use crate::{DeviceCsr, DeviceMatrix, DeviceVector, Result, Scalar};

kernels! {
    TRANSPOSE;
    fn transpose_dense<T: Pod>(from: &Buffer<T>, rows: u32, cols: u32, to: &mut Buffer<T>);
}

/// The side of the square that a group transposes.
const SIDE: usize = 32;

impl<T: Scalar> DeviceCsr<T> {
    /// The transpose. It is fastest for the symmetric pattern of a mesh, where only values move.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn transpose(&self) -> Result<Self> {
        let (pattern, values) = self.transposed(self.begin("transpose")?)?;
        Ok(Self::new(pattern, values))
    }

    /// The conjugate transpose. For real values, that is the transpose.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn adjoint(&self) -> Result<Self> {
        let stream = self.begin("adjoint")?;
        let (pattern, mut values) = self.transposed(stream)?;
        conjugate(stream, &mut values)?;
        Ok(Self::new(pattern, values))
    }

    fn transposed(&self, stream: Stream) -> Result<(Arc<Pattern>, Buffer<T>)> {
        if let Some(values) = self.mirrored(stream)? {
            return Ok((self.pattern.clone(), values));
        }
        // The entries come in row order, so a stable sort by column leaves each new row sorted.
        let (rows, cols) = self.shape();
        let sorting = {
            let others = &self.pattern.entry_rows(stream)?;
            let records =
                Records { keys: &self.pattern.indices, others, values: Some(&*self.values) };
            records.start_sort(stream, cols)?
        };
        let sorted = sorting.finish(stream)?;
        let pattern = Pattern::from_sorted(stream, (cols, rows), &sorted.keys, sorted.others)?;
        Ok((pattern.into(), sorted.values))
    }
}

impl<T: Scalar> DeviceMatrix<T> {
    /// The transpose, whose [`to_vec`](Self::to_vec) is this matrix column by column.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn transpose(&self) -> Result<Self> {
        let (stream, (rows, cols)) = (self.elements.begin("transpose")?, self.shape);
        let mut to = Buffer::new(stream, rows * cols)?;
        let launch = stream.groups(rows.div_ceil(SIDE) * cols.div_ceil(SIDE));
        // SAFETY: both arrays hold `rows * cols` elements, which the squares cover.
        unsafe {
            transpose_dense(launch, &self.elements.values, rows as u32, cols as u32, &mut to)
        }?;
        Ok(Self { shape: (cols, rows), elements: DeviceVector::new(to) })
    }
}
