//! Compressed sparse rows.

use std::fmt;
use std::sync::Arc;

use super::Pattern;
use crate::error::Result;
use crate::runtime::{Buffer, Device};
use crate::scalar::Scalar;

/// A sparse matrix on a device, in compressed sparse row (CSR) format.
///
/// ```text
/// 1 2 . 3      row_offsets  0 3 5 6
/// . 4 5 .      col_indices  0 1 3 | 1 2 | 0
/// 6 . . .      values       1 2 3 | 4 5 | 6
/// ```
///
/// The column indices of each row ascend strictly. Rows and columns are below 2^31. Offsets have
/// 32 bits, or 64 where the entries need them. A clone shares the storage, and never sees changes
/// made to the original.
///
/// ```
/// use gpusparse::DeviceCsr;
///
/// let host = sprs::CsMat::new((2, 2), vec![0, 2, 3], vec![0, 1, 1], vec![4.0, 1e-20, 3.0]);
/// let a = DeviceCsr::upload(&host)?;
/// assert_eq!(a.compress(1e-12)?.to_sprs()?.data(), [4.0, 3.0]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
///
/// `DeviceCsr::from(host)` panics where [`upload`](Self::upload) fails. So does
/// `DeviceCsr::try_from(&host)`, which is the standard library's wrapper of `From`.
#[derive(Clone)]
pub struct DeviceCsr<T> {
    pub(crate) pattern: Arc<Pattern>,
    pub(crate) values: Arc<Buffer<T>>,
}

impl<T: Scalar> DeviceCsr<T> {
    pub(crate) fn new(pattern: impl Into<Arc<Pattern>>, values: impl Into<Arc<Buffer<T>>>) -> Self {
        let (pattern, values) = (pattern.into(), values.into());
        assert_eq!(pattern.entries(), values.len());
        Self { pattern, values }
    }

    /// The rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.pattern.shape
    }

    /// The stored entries, stored zeros included.
    pub fn nnz(&self) -> usize {
        self.pattern.entries()
    }

    /// The bytes of the offsets, indices and values.
    pub fn bytes(&self) -> usize {
        self.pattern.bytes() + self.values.bytes()
    }

    /// Where the matrix lives.
    pub fn device(&self) -> Device {
        self.pattern.device()
    }

    /// A clone, so that code can treat every format alike.
    ///
    /// # Errors
    /// None.
    pub fn to_csr(&self) -> Result<Self> {
        Ok(self.clone())
    }
}

impl<T: Scalar> fmt::Debug for DeviceCsr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pattern.describe("DeviceCsr", f)
    }
}
