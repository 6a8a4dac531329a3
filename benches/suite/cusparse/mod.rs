//! cuSPARSE through cudarc, as far as both the benchmark suite and `tests/cusparse.rs` need it.
//!
//! It runs on CUDA's default stream and reads this crate's matrices in place.

pub mod blocks;

use std::error::Error;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use bytemuck::Pod;
use cudarc::cusparse::sys;
use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DevicePtr};
use gpusparse::{DeviceCsr, DeviceGebsr, RawOffsets, Scalar};

pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Turns the status of a cuSPARSE call into an error that names the caller's line.
#[track_caller]
pub fn succeeded(status: sys::cusparseStatus_t) -> Outcome {
    let caller = std::panic::Location::caller();
    Ok((status.result()).map_err(|_| format!("{status:?} at {caller}"))?)
}

/// An NVIDIA card, in the primary context that this crate uses too.
#[derive(Clone)]
pub struct Card {
    pub stream: Arc<CudaStream>,
}

impl Card {
    /// `None` where `device` is not a CUDA device.
    pub fn under(device: gpusparse::Device) -> Outcome<Option<Self>> {
        let name = device.to_string();
        let Some(ordinal) = name.strip_prefix("cuda:") else {
            return Ok(None);
        };
        let stream = CudaContext::new(ordinal.parse()?)?.default_stream();
        Ok(Some(Self { stream }))
    }

    pub fn zeros<T: Pod>(&self, len: usize) -> Outcome<Array<T>> {
        // cuSPARSE refuses a null pointer, also where it asked for no bytes.
        let bytes = self.stream.alloc_zeros((len * size_of::<T>()).max(1))?;
        let address = bytes.device_ptr(&self.stream).0;
        Ok(Array { bytes, address, len, element: PhantomData })
    }
}

/// An array that cudarc owns.
pub struct Array<T> {
    pub bytes: CudaSlice<u8>,
    address: u64,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Array<T> {
    pub fn ptr(&self) -> *mut T {
        self.address as *mut T
    }

    pub fn untyped(&self) -> *mut c_void {
        self.ptr().cast()
    }

    pub fn to_vec(&self) -> Outcome<Vec<T>> {
        let mut host: Vec<T> = vec![T::zeroed(); self.len];
        let host_bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut host);
        let stream = self.bytes.stream();
        stream.memcpy_dtoh(&self.bytes.slice(..host_bytes.len()), host_bytes)?;
        stream.synchronize()?;
        Ok(host)
    }
}

/// The arrays that cuSPARSE writes a CSR or GEBSR matrix to.
pub struct Output<T> {
    pub offsets: Array<i32>,
    pub indices: Array<i32>,
    pub values: Array<T>,
}

impl<T: Pod> Output<T> {
    /// For `items` entries or blocks of `item_len` values each.
    pub fn new(card: &Card, rows: usize, items: usize, item_len: usize) -> Outcome<Self> {
        Ok(Self {
            offsets: card.zeros(rows + 1)?,
            indices: card.zeros(items)?,
            values: card.zeros(items * item_len)?,
        })
    }
}

/// One of this crate's matrices, ready to be read on any stream. Sizes count entries for CSR and
/// blocks for GEBSR.
#[derive(Clone, Copy)]
pub struct View<'a, T> {
    pub rows: i32,
    pub cols: i32,
    pub items: i32,
    pub offsets: *const i32,
    pub indices: *const i32,
    pub values: *const T,
    matrix: PhantomData<&'a T>,
}

impl<'a, T: Scalar> View<'a, T> {
    pub fn of_csr(matrix: &'a DeviceCsr<T>) -> Outcome<Self> {
        let raw = matrix.as_raw()?;
        matrix.device().synchronize()?;
        let (rows, cols) = raw.shape;
        let sizes = [rows, cols, raw.nnz];
        Self::new(sizes, raw.row_offsets, raw.col_indices, raw.values)
    }

    pub fn of_gebsr(matrix: &'a DeviceGebsr<T>) -> Outcome<Self> {
        let raw = matrix.as_raw()?;
        matrix.device().synchronize()?;
        let rows = raw.shape.0.div_ceil(raw.block.rows());
        let cols = raw.shape.1.div_ceil(raw.block.cols());
        let sizes = [rows, cols, raw.nnzb];
        Self::new(sizes, raw.row_offsets, raw.col_indices, raw.values)
    }

    fn new(
        [rows, cols, items]: [usize; 3],
        offsets: RawOffsets,
        indices: *const i32,
        values: *const T,
    ) -> Outcome<Self> {
        let RawOffsets::I32(offsets) = offsets else {
            return Err("cuSPARSE's conversions take only 32-bit offsets".into());
        };
        Ok(Self {
            rows: rows.try_into()?,
            cols: cols.try_into()?,
            items: items.try_into()?,
            offsets,
            indices,
            values,
            matrix: PhantomData,
        })
    }
}

pub struct Cusparse {
    pub card: Card,
    pub handle: sys::cusparseHandle_t,
    /// Describes a general matrix with zero-based indices.
    pub general: sys::cusparseMatDescr_t,
}

impl Cusparse {
    /// `None` where the library is not on the loader's path.
    pub fn load(card: &Card) -> Outcome<Option<Self>> {
        let (mut handle, mut general) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: loading cuSPARSE has no conditions, and the card's context is current.
        unsafe {
            if !sys::is_culib_present() {
                return Ok(None);
            }
            succeeded(sys::cusparseCreate(&mut handle))?;
            succeeded(sys::cusparseCreateMatDescr(&mut general))?;
        }
        Ok(Some(Self { card: card.clone(), handle, general }))
    }
}

impl Drop for Cusparse {
    fn drop(&mut self) {
        // SAFETY: `load` made both, and nothing uses them after this.
        unsafe {
            sys::cusparseDestroyMatDescr(self.general);
            sys::cusparseDestroy(self.handle);
        }
    }
}
