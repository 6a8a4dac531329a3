//! General block sparse rows.

use std::fmt;
use std::sync::{Arc, Weak};

use super::{BlockShape, Pattern, Shape};
use crate::runtime::{Buffer, Device};
use crate::scalar::Scalar;

/// A sparse matrix on a device, in general block sparse row (GEBSR) format: CSR whose entries are
/// dense blocks of one [`BlockShape`].
///
/// ```text
/// 1 2 | . 3      row_offsets  0 2 3
/// . 4 | 5 .      col_indices  0 1 | 0
/// ----+----      values       1 2 0 4, 0 3 5 0 | 6 0 0 0
/// 6 . | . .
/// ```
///
/// A block exists wherever an entry is stored, a stored zero included, and the rest of it is +0.
/// The block columns of each block row ascend strictly. Blocks may overhang the last row and
/// column; the matrix remembers its true shape. A clone shares the storage.
///
/// ```
/// use gpusparse::DeviceCsr;
///
/// let blocks = DeviceCsr::from(sprs::CsMat::<f64>::eye(4)).to_gebsr_with((2, 2))?;
/// assert_eq!((blocks.nnzb(), blocks.nnz()), (2, 8));
/// # Ok::<(), gpusparse::Error>(())
/// ```
///
/// `DeviceGebsr::from(host)` and `try_from` panic where [`upload`](Self::upload) fails.
#[derive(Clone)]
pub struct DeviceGebsr<T> {
    pub(crate) pattern: Arc<GebsrPattern>,
    pub(crate) values: Arc<Buffer<T>>,
    /// A CSR pattern that is known to fit the blocks.
    pub(crate) source: Weak<Pattern>,
}

pub(crate) struct GebsrPattern {
    pub(crate) shape: Shape,
    pub(crate) block: BlockShape,
    pub(crate) blocks: Arc<Pattern>,
    /// The elements of the blocks that are inside the matrix.
    pub(crate) elements_inside: usize,
    /// Whether the fill is not zeros but holes, as `kernels/convert/holes.h` describes. No matrix
    /// that a user holds has them.
    pub(crate) has_holes: bool,
}

impl GebsrPattern {
    pub(crate) fn elements(&self) -> usize {
        self.blocks.entries() * self.block.size()
    }
}

impl<T: Scalar> DeviceGebsr<T> {
    /// The true rows and columns, not rounded up to whole blocks.
    pub fn shape(&self) -> (usize, usize) {
        self.pattern.shape
    }

    /// The shape and layout of the blocks.
    pub fn block(&self) -> BlockShape {
        self.pattern.block
    }

    /// The stored blocks.
    pub fn nnzb(&self) -> usize {
        self.pattern.blocks.entries()
    }

    /// The elements of the blocks that are inside the matrix: the entries of
    /// [`to_csr`](Self::to_csr).
    pub fn nnz(&self) -> usize {
        self.pattern.elements_inside
    }

    /// The bytes of the offsets, block columns and values. The matrix holds nothing of its source.
    pub fn bytes(&self) -> usize {
        self.pattern.blocks.bytes() + self.values.bytes()
    }

    /// Where the matrix lives.
    pub fn device(&self) -> Device {
        self.values.device()
    }
}

impl<T: Scalar> fmt::Debug for DeviceGebsr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceGebsr")
            .field("shape", &self.shape())
            .field("block", &format_args!("{}", self.block()))
            .field("nnzb", &self.nnzb())
            .field("device", &self.device())
            .finish()
    }
}
