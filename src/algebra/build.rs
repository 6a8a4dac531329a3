//! Making a matrix on the device: empty, diagonal, or from a dense one, and back.

use std::sync::Arc;

use crate::convert::marks_above;
use crate::dense::Map;
use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceMatrix, DeviceVector, Offsets, Pattern, Shape, check_shape};
use crate::kernels::algebra::build::{self as kernel, STRETCH};
use crate::primitives::{Divisor, TILE};
use crate::runtime::{Buffer, Device, Stream};
use crate::scalar::Scalar;

impl Pattern {
    /// So many `entries` on a diagonal, from `(top, left)` on. The kernel is that for values of
    /// `T`.
    pub(super) fn diagonal<T: Scalar>(
        stream: Stream,
        shape: Shape,
        (top, left): Shape,
        entries: usize,
    ) -> Result<Self> {
        check_shape("matrix", shape)?;
        assert!(top + entries <= shape.0 && left + entries <= shape.1);
        let (mut offsets, mut indices) =
            (Offsets::new(stream, shape.0 + 1, entries)?, Buffer::new(stream, entries)?);
        // SAFETY: the entries are inside the shape, and each row has at most one.
        unsafe {
            kernel::diagonal_pattern::<T>(
                stream.tiles(shape.0 + 1),
                shape.0,
                top,
                left,
                entries,
                &mut offsets,
                &mut indices,
            )?;
            Ok(Self::new(shape, offsets, indices))
        }
    }
}

/// Each of these may fail with [`Error::ShapeTooLarge`](crate::Error::ShapeTooLarge) and
/// [`Error::OutOfMemory`](crate::Error::OutOfMemory), and where it names no device, if there is no
/// [`Device::current`].
///
/// ```
/// use gpusparse::{DeviceCsr, DeviceVector};
///
/// let d = DeviceCsr::from_diagonal(&DeviceVector::upload(&[2.0, 0.0])?)?;
/// assert_eq!(d.to_dense()?.to_vec()?, [2.0, 0.0, 0.0, 0.0]);
/// assert_eq!((d.nnz(), DeviceCsr::from_dense(&d.to_dense()?)?.nnz()), (2, 1));
/// # Ok::<(), gpusparse::Error>(())
/// ```
impl<T: Scalar> DeviceCsr<T> {
    /// The identity of `side` rows and columns.
    pub fn identity(side: usize) -> Result<Self> {
        Self::identity_on(&Device::current()?, side)
    }

    /// Like [`identity`](Self::identity), on a given device.
    pub fn identity_on(device: &Device, side: usize) -> Result<Self> {
        let stream = device.stream()?;
        Self::ones(stream, Pattern::diagonal::<T>(stream, (side, side), (0, 0), side)?.into())
    }

    /// A matrix with no entries.
    pub fn zeros(shape: (usize, usize)) -> Result<Self> {
        Self::zeros_on(&Device::current()?, shape)
    }

    /// Like [`zeros`](Self::zeros), on a given device.
    pub fn zeros_on(device: &Device, shape: (usize, usize)) -> Result<Self> {
        let stream = device.stream()?;
        Ok(Self::new(Pattern::diagonal::<T>(stream, shape, (0, 0), 0)?, Buffer::new(stream, 0)?))
    }

    /// The square matrix that stores every element of `diagonal`, zeros too.
    pub fn from_diagonal(diagonal: &DeviceVector<T>) -> Result<Self> {
        let (stream, side) = (diagonal.begin("from_diagonal")?, diagonal.len());
        Ok(Self::new(
            Pattern::diagonal::<T>(stream, (side, side), (0, 0), side)?,
            diagonal.values.clone(),
        ))
    }

    /// The elements that [`compress`](Self::compress) would keep at a tolerance of 0.
    pub fn from_dense(dense: &DeviceMatrix<T>) -> Result<Self> {
        let (stream, (rows, cols)) = (dense.elements.begin("from_dense")?, dense.shape);
        if rows * cols == 0 {
            return Self::zeros_on(&dense.device(), dense.shape);
        }
        let elements = &dense.elements.values;
        let kept = marks_above(stream, elements, T::real(0.0))?;
        let (mut values, mut indices) =
            (Buffer::new(stream, kept.count())?, Buffer::new(stream, kept.count())?);
        let (mut offsets, tiles) =
            (Offsets::new(stream, rows + 1, kept.count())?, kept.len().div_ceil(TILE));
        let launch = stream.groups(tiles + offsets.len().div_ceil(TILE));
        // SAFETY: there is a mark per element, and room for the marked ones, which are in order.
        unsafe {
            kernel::gather_elements(
                launch,
                elements,
                rows,
                Divisor::new(cols),
                &kept,
                tiles,
                &mut offsets,
                &mut indices,
                &mut values,
            )?;
            Ok(Self::new(Pattern::new(dense.shape, offsets, indices), values))
        }
    }

    /// Every element, with 0 where nothing is stored.
    pub fn to_dense(&self) -> Result<DeviceMatrix<T>> {
        let (stream, (rows, cols)) = (self.begin("to_dense")?, self.shape());
        let mut elements = Buffer::grid(stream, rows, cols)?;
        let stretches = elements.len().div_ceil(STRETCH);
        let mut starts = Buffer::new(stream, if stretches > 0 { stretches + 1 } else { 0 })?;
        // SAFETY: the stretches cover the elements, and each has its start and its end.
        unsafe {
            kernel::locate_stretches::<T>(
                stream.threads(starts.len()),
                &self.pattern,
                starts.len(),
                &mut starts,
            )?;
            kernel::scatter_entries(
                stream.groups(stretches),
                &self.pattern,
                &self.values,
                &starts,
                &mut elements,
            )?;
        }
        DeviceMatrix::from_elements((rows, cols), DeviceVector::new(elements))
    }

    pub(crate) fn ones(stream: Stream, pattern: Arc<Pattern>) -> Result<Self> {
        let mut values = Arc::new(Buffer::new(stream, pattern.entries())?);
        Map::Fill(T::one()).apply(stream, &mut values)?;
        Ok(Self::new(pattern, values))
    }
}
