//! The transpose of a sparse matrix.

use std::sync::Arc;

use crate::dense::Map;
use crate::error::Result;
use crate::formats::{DeviceCsr, Pattern};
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
        let (pattern, values) = self.pattern.sort_by_columns(stream, &self.values)?;
        Ok((pattern.into(), values))
    }
}
