//! The transpose of a sparse matrix.

use std::sync::Arc;

use crate::dense::Map;
use crate::error::Result;
use crate::formats::{DeviceCsr, Pattern};
use crate::kernels::primitives::{rows, sort};
use crate::primitives::Records;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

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
        let mut adjoint = self.transpose()?;
        if T::IS_COMPLEX {
            Map::Conjugate.apply(stream, &mut adjoint.values)?;
        }
        Ok(adjoint)
    }

    fn transposed(&self, stream: Stream) -> Result<(Arc<Pattern>, Buffer<T>)> {
        if let Some(values) = self.mirrored(stream)? {
            return Ok((self.pattern.clone(), values));
        }
        stream.preload([rows::instance(), sort::instance::<T>()])?;
        // The entries come in row order, so a stable sort by column leaves each new row sorted.
        let (rows, cols) = self.shape();
        let sorting = {
            let others = &self.pattern.entry_rows(stream)?;
            let records =
                Records { keys: &self.pattern.indices, others, values: Some(&*self.values) };
            records.start_sort(stream, cols)?
        };
        let sorted = sorting.finish(stream)?;
        // SAFETY: they are this matrix's entries, in the order of its columns.
        let pattern =
            unsafe { Pattern::from_sorted(stream, (cols, rows), &sorted.keys, sorted.others) }?;
        Ok((pattern.into(), sorted.values))
    }
}
