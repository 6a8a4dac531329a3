//! Device pointers, out and in, for working beside other GPU libraries without copies.

use std::ffi::c_void;
use std::sync::Arc;

use bytemuck::Pod;

use crate::error::{Defect, Result};
use crate::formats::{
    BlockShape, DeviceCsr, DeviceGebsr, DeviceHyb, DeviceMatrix, DeviceVector, Offsets, begin,
    check_shape,
};
use crate::primitives::check::Unchecked;
use crate::runtime::{Address, Buffer, Device, Owner, Stream};
use crate::scalar::Scalar;

/// Kernels read 16 bytes at a time on a GPU.
const GPU_ALIGN: usize = 16;

/// A device pointer to zero-based offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RawOffsets {
    /// Those of a matrix with up to `i32::MAX` entries or blocks.
    I32(*const i32),
    /// Those of a larger one, or those that were given so to `from_raw`.
    I64(*const i64),
}

/// The device arrays of a zero-based CSR matrix. See [`DeviceCsr::as_raw`] and
/// [`DeviceCsr::from_raw`].
#[derive(Clone, Copy, Debug)]
pub struct RawCsr<T> {
    /// The rows and columns.
    pub shape: (usize, usize),
    /// The entries.
    pub nnz: usize,
    /// One offset per row, and one more.
    pub row_offsets: RawOffsets,
    /// One column per entry.
    pub col_indices: *const i32,
    /// One value per entry.
    pub values: *const T,
}

/// The device arrays of a [`DeviceGebsr`], laid out like zero-based
/// [`GebsrParts`](crate::GebsrParts).
#[derive(Clone, Copy, Debug)]
pub struct RawGebsr<T> {
    /// The true rows and columns.
    pub shape: (usize, usize),
    /// The shape and layout of the blocks.
    pub block: BlockShape,
    /// The blocks.
    pub nnzb: usize,
    /// One offset per block row, and one more.
    pub row_offsets: RawOffsets,
    /// One block column per block.
    pub col_indices: *const i32,
    /// The elements of each block.
    pub values: *const T,
}

/// The device arrays of a [`DeviceHyb`], laid out like zero-based [`HybParts`](crate::HybParts).
#[derive(Clone, Copy, Debug)]
pub struct RawHyb<T> {
    /// The rows and columns.
    pub shape: (usize, usize),
    /// The ELL slots of each row.
    pub width: usize,
    /// The column of each slot.
    pub ell_cols: *const i32,
    /// The value of each slot.
    pub ell_values: *const T,
    /// The entries of the COO part.
    pub coo_nnz: usize,
    /// Their rows.
    pub coo_rows: *const i32,
    /// Their columns.
    pub coo_cols: *const i32,
    /// Their values.
    pub coo_values: *const T,
}

/// The address as the caller's type for these elements. Indices are unsigned only in kernels.
fn lend<T: Pod, Theirs>(stream: Stream, buffer: &Buffer<T>) -> Result<*const Theirs> {
    const { assert!(size_of::<T>() == size_of::<Theirs>()) };
    Ok(buffer.read(stream)?.pointer())
}

fn lend_offsets(stream: Stream, offsets: &Offsets) -> Result<RawOffsets> {
    match offsets {
        Offsets::Narrow(offsets) => lend(stream, offsets).map(RawOffsets::I32),
        Offsets::Wide(offsets) => lend(stream, offsets).map(RawOffsets::I64),
    }
}

/// # Safety
/// As [`Buffer::borrowed`], except for the alignment, which this checks.
unsafe fn borrow<T: Pod>(
    stream: Stream,
    array: &'static str,
    (pointer, len): (*const T, usize),
    owner: &Owner,
) -> Result<Buffer<T>> {
    let align = if stream.device() == Device::cpu() { align_of::<T>() } else { GPU_ALIGN };
    if len > 0 && (pointer.is_null() || !pointer.addr().is_multiple_of(align)) {
        return Err(Defect::Pointer { array, address: pointer.addr(), align }.into());
    }
    // SAFETY: passed on to the caller.
    unsafe { Buffer::borrowed(stream, Address::of(pointer), len, owner.clone()) }
}

impl<T: Scalar> DeviceCsr<T> {
    /// The device pointers, for reading.
    ///
    /// Work that is queued on this thread's [`Device::stream_handle`] may use them at once, and the
    /// matrix may be dropped or changed while that work is still queued. Work on any other stream
    /// needs [`Device::synchronize`] before it, and [`Device::wait_for_stream`] after it. Once the
    /// matrix is dropped or changed, no new work may use them. An empty array's pointer may be
    /// null.
    ///
    /// # Errors
    /// If the device was lost.
    pub fn as_raw(&self) -> Result<RawCsr<T>> {
        let stream = self.begin("as_raw")?;
        Ok(RawCsr {
            shape: self.shape(),
            nnz: self.nnz(),
            row_offsets: lend_offsets(stream, &self.pattern.offsets)?,
            col_indices: lend(stream, &self.pattern.indices)?,
            values: lend(stream, &self.values)?,
        })
    }

    /// A matrix that uses a caller's device arrays, and never writes them: a change goes to a copy.
    ///
    /// It waits for the work that is on `stream` now, and checks the offsets and indices on the
    /// device. Unsorted rows are sorted into a copy. `owner` is dropped once nothing uses the
    /// arrays any more: results may share them, so that can be long after this matrix is gone.
    ///
    /// # Safety
    /// - Each pointer is to as many elements on `device` as [`RawCsr`] states. On NVIDIA they belong
    ///   to the device's primary context.
    /// - The arrays stay allocated while `owner` lives, and only work that is already on `stream`
    ///   writes them.
    /// - `stream` is null, for the default stream, or a live stream of `device`.
    ///
    /// # Errors
    /// [`Error::InvalidMatrix`](crate::Error::InvalidMatrix) for broken arrays, or on a GPU for a
    /// pointer that is not 16-byte aligned. Also if the shape is too large, or memory runs out.
    pub unsafe fn from_raw(
        device: &Device,
        raw: RawCsr<T>,
        stream: *mut c_void,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        let RawCsr { shape, nnz, row_offsets, col_indices, values } = raw;
        check_shape("matrix", shape)?;
        let owner: Owner = Arc::new(owner);
        let own = begin("from_raw", &raw, *device)?;
        // SAFETY: the caller vouches for the stream and for each array.
        let (offsets, indices, values) = unsafe {
            device.wait_for_stream(stream)?;
            let len = shape.0 + 1;
            let offsets = match row_offsets {
                RawOffsets::I32(it) => {
                    Offsets::Narrow(borrow(own, "row_offsets", (it, len), &owner)?)
                }
                RawOffsets::I64(it) => {
                    Offsets::Wide(borrow(own, "row_offsets", (it.cast(), len), &owner)?)
                }
            };
            let indices = borrow(own, "col_indices", (col_indices.cast(), nnz), &owner)?;
            (offsets, indices, borrow(own, "values", (values, nnz), &owner)?.read_only())
        };
        Self::from_checked(own, Unchecked { shape, offsets, indices }.check(own, None)?, values)
    }
}

impl<T: Scalar> DeviceGebsr<T> {
    /// The device pointers, for reading, on the terms of [`DeviceCsr::as_raw`].
    ///
    /// # Errors
    /// If the device was lost.
    pub fn as_raw(&self) -> Result<RawGebsr<T>> {
        let stream = self.begin("as_raw")?;
        Ok(RawGebsr {
            shape: self.shape(),
            block: self.block(),
            nnzb: self.nnzb(),
            row_offsets: lend_offsets(stream, &self.pattern.blocks.offsets)?,
            col_indices: lend(stream, &self.pattern.blocks.indices)?,
            values: lend(stream, &self.values)?,
        })
    }
}

impl<T: Scalar> DeviceHyb<T> {
    /// The device pointers, for reading, on the terms of [`DeviceCsr::as_raw`].
    ///
    /// # Errors
    /// If the device was lost.
    pub fn as_raw(&self) -> Result<RawHyb<T>> {
        let stream = self.begin("as_raw")?;
        Ok(RawHyb {
            shape: self.shape(),
            width: self.width(),
            ell_cols: lend(stream, &self.pattern.ell_cols)?,
            ell_values: lend(stream, &self.ell_values)?,
            coo_nnz: self.coo_nnz(),
            coo_rows: lend(stream, &self.pattern.coo_rows)?,
            coo_cols: lend(stream, &self.pattern.tail.indices)?,
            coo_values: lend(stream, &self.coo_values)?,
        })
    }
}

impl<T: Scalar> DeviceVector<T> {
    /// The device pointer, for reading, on the terms of [`DeviceCsr::as_raw`].
    ///
    /// # Errors
    /// If the device was lost.
    pub fn as_ptr(&self) -> Result<*const T> {
        lend(self.begin("as_ptr")?, &self.values)
    }

    /// The device pointer, for reading and writing, on the terms of [`DeviceCsr::as_raw`]. Queue
    /// the writes before the vector is next used or cloned. Storage that a clone shares is copied
    /// first.
    ///
    /// # Errors
    /// If the device was lost, or there is no memory for that copy.
    pub fn as_mut_ptr(&mut self) -> Result<*mut T> {
        let (stream, mut address) = (self.begin("as_mut_ptr")?, Address::default());
        Buffer::change(&mut self.values, stream, true, |own| {
            own.write(stream).map(|it| address = it)
        })?;
        Ok(address.pointer())
    }

    /// A vector that reads and writes a caller's device array, once the work that is on `stream`
    /// now has run. A change made while a clone exists goes to a copy, and not to the array.
    ///
    /// # Safety
    /// As [`DeviceCsr::from_raw`], for `len` elements at `pointer`. Other work may read them only
    /// after [`Device::synchronize`], or on [`Device::stream_handle`].
    ///
    /// # Errors
    /// [`Error::InvalidMatrix`](crate::Error::InvalidMatrix) for a null pointer, or on a GPU for
    /// one that is not 16-byte aligned.
    pub unsafe fn from_raw(
        device: &Device,
        pointer: *mut T,
        len: usize,
        stream: *mut c_void,
        owner: impl Send + Sync + 'static,
    ) -> Result<Self> {
        let owner: Owner = Arc::new(owner);
        // SAFETY: the caller vouches for the stream and for the array.
        unsafe {
            device.wait_for_stream(stream)?;
            borrow(device.stream()?, "pointer", (pointer, len), &owner).map(Self::new)
        }
    }
}

impl<T: Scalar> DeviceMatrix<T> {
    /// The device pointer to the rows, as [`DeviceVector::as_ptr`].
    ///
    /// # Errors
    /// If the device was lost.
    pub fn as_ptr(&self) -> Result<*const T> {
        self.elements.as_ptr()
    }

    /// The device pointer to the rows, as [`DeviceVector::as_mut_ptr`].
    ///
    /// # Errors
    /// If the device was lost, or there is no memory for a copy.
    pub fn as_mut_ptr(&mut self) -> Result<*mut T> {
        self.elements.as_mut_ptr()
    }
}
