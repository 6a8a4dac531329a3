//! The inverses of the blocks on the diagonal.

use std::fmt;
use std::sync::Arc;

use super::pivots::invert_pivots;
use super::{LinearMap, Nature, check_lengths};
use crate::convert::BlockEstimates;
use crate::error::{Error, Result};
use crate::formats::{BlockShape, DeviceCsr, DeviceVector, Shape, begin};
use crate::kernels::precondition::block_jacobi::{
    self as kernel, Blocks, GROUP_THREADS, LARGEST_BLOCK, STAGED_VALUES,
};
use crate::primitives::Divisor;
use crate::product::Internal;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

const OPERATION: &str = "block Jacobi";

/// Multiplies by the inverses of the square blocks on a matrix's diagonal. It suits a mesh whose
/// nodes each have several unknowns. Where the size does not divide the rows, the last block is
/// smaller.
///
/// ```
/// use gpusparse::precondition::BlockJacobi;
/// use gpusparse::solve::LinearMap;
/// use gpusparse::{DeviceCsr, DeviceVector};
///
/// let a = DeviceCsr::from_triplets((3, 3), &[0, 1, 2], &[1, 0, 2], &[1.0, 2.0, 4.0])?;
/// let mut z = DeviceVector::zeros(3)?;
/// BlockJacobi::with_size(&a, 2)?.apply(&DeviceVector::upload(&[3.0, 2.0, 1.0])?, &mut z)?;
/// assert_eq!(z.to_vec()?, [1.0, 3.0, 0.25]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct BlockJacobi<T: Scalar> {
    blocks: Blocks,
    inverses: Arc<Buffer<T>>,
}

impl<T: Scalar> BlockJacobi<T> {
    /// With the square blocks in which [`to_gebsr`](DeviceCsr::to_gebsr) expects to store `a` in
    /// the fewest bytes. For a matrix with no block structure, their size is 1.
    ///
    /// # Errors
    /// [`Error::NotSquare`], [`Error::OutOfMemory`], and [`Error::BadPivot`] with a row of the
    /// first block in which elimination with row exchanges meets 0, infinity or NaN.
    pub fn new(a: &DeviceCsr<T>) -> Result<Self> {
        let estimates = BlockEstimates::glance(a.begin(OPERATION)?, &a.pattern, size_of::<T>())?;
        Self::with_size(a, estimates.node_size(LARGEST_BLOCK))
    }

    /// With blocks of 1 to 32 rows.
    ///
    /// # Errors
    /// As [`new`](Self::new), and [`Error::ZeroBlockSide`] or [`Error::BlockTooLarge`].
    pub fn with_size(a: &DeviceCsr<T>, size: usize) -> Result<Self> {
        let rows = Error::check_square(OPERATION, a.shape())?;
        if size > LARGEST_BLOCK {
            return Err(Error::BlockTooLarge { size, largest: LARGEST_BLOCK });
        }
        BlockShape::new(size, size).checked()?;
        let stream = a.begin(OPERATION)?;
        let (mut inverses, mut pivots) =
            (Buffer::grid(stream, size, rows)?, Buffer::new(stream, rows)?);
        let group_rows = GROUP_THREADS.min(STAGED_VALUES / size) / size * size;
        let blocks = Blocks { size: Divisor::new(size), rows: rows as u32 };
        // SAFETY: the groups cover the rows in whole blocks that fit, and each row has its room.
        unsafe {
            kernel::invert_blocks(
                stream.groups(rows.div_ceil(group_rows)),
                &a.pattern,
                &a.values,
                blocks.size,
                group_rows,
                &mut inverses,
                &mut pivots,
            )
        }?;
        invert_pivots(stream, OPERATION, &pivots)?;
        Ok(Self { blocks, inverses: inverses.into() })
    }

    /// Takes the blocks of another matrix of the same shape.
    ///
    /// # Errors
    /// As [`new`](Self::new), and [`Error::PatternMismatch`] or [`Error::DeviceMismatch`] for
    /// another shape or device. They leave the preconditioner as it was.
    pub fn refresh(&mut self, a: &DeviceCsr<T>) -> Result<()> {
        a.check_like(self.begin("refresh")?, self.square())?;
        Self::with_size(a, self.size()).map(|new| *self = new)
    }

    /// The rows of a whole block.
    pub fn size(&self) -> usize {
        self.blocks.size.value as usize
    }

    fn square(&self) -> Shape {
        (self.blocks.rows as usize, self.blocks.rows as usize)
    }

    fn begin(&self, operation: &str) -> Result<Stream> {
        begin(operation, self, self.inverses.device())
    }
}

impl<T: Scalar> LinearMap<T> for BlockJacobi<T> {
    fn shape(&self) -> Option<Shape> {
        Some(self.square())
    }

    fn apply(&self, x: &DeviceVector<T>, y: &mut DeviceVector<T>) -> Result<()> {
        check_lengths(self.square(), x, y)?;
        let stream = self.begin("apply")?;
        // SAFETY: each row has a thread, and an element of both vectors.
        Buffer::change(&mut y.values, stream, false, |y| unsafe {
            kernel::multiply_blocks(
                stream.threads(y.len()),
                self.blocks,
                &self.inverses,
                &x.values,
                y,
            )
        })
    }

    fn nature(&self, _: Internal) -> Nature<'_, T> {
        Nature::Repeatable
    }
}

impl<T: Scalar> fmt::Debug for BlockJacobi<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BlockJacobi")
            .field("shape", &self.square())
            .field("size", &self.size())
            .field("device", &self.inverses.device())
            .finish()
    }
}
