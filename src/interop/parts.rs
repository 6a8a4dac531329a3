//! CSR and GEBSR as plain host arrays, laid out as rocSPARSE and cuSPARSE have them.

use rayon::prelude::*;
use sprs::SpIndex;

use super::compressed::HostPattern;
use crate::error::{Defect, Result};
use crate::formats::{BlockLayout, BlockShape, DeviceCsr, DeviceGebsr, begin, check_shape};
use crate::primitives::counted_from;
use crate::runtime::{Buffer, Device};
use crate::scalar::Scalar;

/// What the first row, column and entry are called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum IndexBase {
    /// 0, as in C and Rust.
    #[default]
    Zero = 0,
    /// 1, as in Fortran.
    One = 1,
}

/// The type of offsets or indices in parts: `i32` or `i64`.
pub trait PartsIndex: SpIndex + From<i32> + Into<i64> + sealed::Sealed {}

impl PartsIndex for i32 {}
impl PartsIndex for i64 {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for i32 {}
    impl Sealed for i64 {}
}

/// The arrays of a [`DeviceCsr`], with offsets of type `P` and indices of type `I`.
///
/// ```
/// use gpusparse::{CsrParts, DeviceCsr, IndexBase};
///
/// let a = DeviceCsr::from_parts(CsrParts {
///     shape: (2, 3),
///     base: IndexBase::One,
///     row_offsets: vec![1, 3, 4],
///     col_indices: vec![1, 3, 2],
///     values: vec![1.0, 2.0, 3.0],
/// })?;
/// assert_eq!(a.to_parts::<i64, i32>(IndexBase::Zero)?.col_indices, [0, 2, 1]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct CsrParts<T, P = i32, I = i32> {
    /// The rows and columns.
    pub shape: (usize, usize),
    /// What the offsets and indices count from.
    pub base: IndexBase,
    /// Where each row starts, and where the last one ends.
    pub row_offsets: Vec<P>,
    /// The column of each entry.
    pub col_indices: Vec<I>,
    /// The value of each entry.
    pub values: Vec<T>,
}

/// The arrays of a [`DeviceGebsr`], with offsets of type `P` and indices of type `I`.
#[derive(Clone, Debug, PartialEq)]
pub struct GebsrParts<T, P = i32, I = i32> {
    /// The true rows and columns.
    pub shape: (usize, usize),
    /// What the offsets and indices count from.
    pub base: IndexBase,
    /// The shape and layout of the blocks.
    pub block: BlockShape,
    /// Where each block row starts, and where the last one ends.
    pub row_offsets: Vec<P>,
    /// The block column of each block.
    pub col_indices: Vec<I>,
    /// The elements of each block. Those outside the true shape are zero.
    pub values: Vec<T>,
}

impl IndexBase {
    fn pattern<'a, P, I>(
        self,
        shape: (usize, usize),
        offsets: &'a [P],
        indices: &'a [I],
    ) -> HostPattern<'a, P, I> {
        let first = self as usize;
        HostPattern { shape, offsets, indices, first_offset: first, first_index: first }
    }
}

impl<T: Scalar> DeviceCsr<T> {
    /// Downloads the arrays, with offsets of type `P` and indices of type `I`.
    ///
    /// # Errors
    /// [`Error::IndexOverflow`](crate::Error::IndexOverflow) if the offsets need `i64`, and
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn to_parts<P: PartsIndex, I: PartsIndex>(
        &self,
        base: IndexBase,
    ) -> Result<CsrParts<T, P, I>> {
        let stream = self.begin("to_parts")?;
        let (row_offsets, col_indices) = self.pattern.download(stream, base as usize)?;
        let values = self.values.to_vec(stream)?;
        Ok(CsrParts { shape: self.shape(), base, row_offsets, col_indices, values })
    }

    /// Checks the arrays and copies them to [`Device::current`]. Unsorted rows are sorted, and
    /// their duplicates summed.
    ///
    /// # Errors
    /// [`Error::InvalidMatrix`](crate::Error::InvalidMatrix) names the first broken rule. Also if
    /// the shape is too large, memory runs out, or there is no such device.
    pub fn from_parts<P: PartsIndex, I: PartsIndex>(parts: CsrParts<T, P, I>) -> Result<Self> {
        Self::from_parts_on(&Device::current()?, &parts)
    }

    /// Like [`from_parts`](Self::from_parts), to a given device, and leaving the arrays with the
    /// caller.
    ///
    /// # Errors
    /// As `from_parts`.
    pub fn from_parts_on<P: PartsIndex, I: PartsIndex>(
        device: &Device,
        parts: &CsrParts<T, P, I>,
    ) -> Result<Self> {
        let CsrParts { shape, base, row_offsets, col_indices, values } = parts;
        base.pattern(*shape, row_offsets, col_indices).upload_with(*device, values)
    }
}

impl<T: Scalar> DeviceGebsr<T> {
    /// Downloads the arrays, with offsets of type `P` and indices of type `I`.
    ///
    /// # Errors
    /// As [`DeviceCsr::to_parts`].
    pub fn to_parts<P: PartsIndex, I: PartsIndex>(
        &self,
        base: IndexBase,
    ) -> Result<GebsrParts<T, P, I>> {
        let stream = self.begin("to_parts")?;
        let (row_offsets, col_indices) = self.pattern.blocks.download(stream, base as usize)?;
        let (shape, block, values) = (self.shape(), self.block(), self.values.to_vec(stream)?);
        Ok(GebsrParts { shape, base, block, row_offsets, col_indices, values })
    }

    /// Checks the arrays and copies them to [`Device::current`]. Unsorted block rows are sorted,
    /// and their duplicates summed.
    ///
    /// # Errors
    /// As [`DeviceCsr::from_parts`], and for a side of 0 or a non-zero outside the true shape.
    pub fn from_parts<P: PartsIndex, I: PartsIndex>(parts: GebsrParts<T, P, I>) -> Result<Self> {
        Self::from_parts_on(&Device::current()?, &parts)
    }

    /// Like [`from_parts`](Self::from_parts), to a given device, and leaving the arrays with the
    /// caller.
    ///
    /// # Errors
    /// As `from_parts`.
    pub fn from_parts_on<P: PartsIndex, I: PartsIndex>(
        device: &Device,
        parts: &GebsrParts<T, P, I>,
    ) -> Result<Self> {
        let GebsrParts { shape, base, block, row_offsets, col_indices, values } = parts;
        let stream = begin("from_parts", &format_args!("{shape:?} in blocks of {block}"), *device)?;
        check_shape("matrix", *shape)?;
        let size = block.checked()?.size();
        let elements = col_indices.len() as u128 * size as u128;
        Defect::check_length("values", values.len(), elements, "`col_indices` with this block")?;
        let blocks = base.pattern(block.grid(*shape), row_offsets, col_indices).upload(stream)?;
        parts.check_overhang()?;
        Self::from_checked(stream, (*shape, *block), blocks, Buffer::upload(stream, values)?)
    }
}

impl<T: Scalar, P: PartsIndex, I: PartsIndex> GebsrParts<T, P, I> {
    /// Fails for a non-zero outside the true shape. The offsets and indices are checked already.
    fn check_overhang(&self) -> Result<(), Defect> {
        let (first, block, (rows, cols)) = (self.base as usize, self.block, self.shape);
        if block.padded(self.shape) == self.shape {
            return Ok(());
        }
        let check = |(block_row, ends): (usize, &[P])| {
            for b in counted_from(first, ends[0])..counted_from(first, ends[1]) {
                let top = block_row * block.rows();
                let left = counted_from(first, self.col_indices[b]) * block.cols();
                if top + block.rows() <= rows && left + block.cols() <= cols {
                    continue;
                }
                for (k, value) in self.values[b * block.size()..][..block.size()].iter().enumerate()
                {
                    let (row, col) = match block.layout() {
                        BlockLayout::RowMajor => (top + k / block.cols(), left + k % block.cols()),
                        BlockLayout::ColMajor => (top + k % block.rows(), left + k / block.rows()),
                    };
                    if (row >= rows || col >= cols) && !value.is_zero() {
                        return Err(Defect::OutsideShape { row, col });
                    }
                }
            }
            Ok(())
        };
        self.row_offsets.par_windows(2).enumerate().map(check).reduce(|| Ok(()), Result::and)
    }
}
