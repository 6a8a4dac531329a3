//! The descriptors and constants of cuSPARSE's generic interface.

use std::ffi::c_void;
use std::ptr;

use cudarc::cusparse::sys::{self, cusparseStatus_t as Status};

use crate::cusparse::{Outcome, View, succeeded};

pub const F64: sys::cudaDataType = sys::cudaDataType::CUDA_R_64F;
pub const PLAIN: sys::cusparseOperation_t =
    sys::cusparseOperation_t::CUSPARSE_OPERATION_NON_TRANSPOSE;
pub const ONE: *const c_void = ptr::from_ref(&1.0_f64).cast();
pub const ZERO: *const c_void = ptr::from_ref(&0.0_f64).cast();

/// Each algorithm needs a descriptor of its own, because preprocessing is recorded in it.
#[rustfmt::skip]
pub fn describe_csr(a: View<'_, f64>) -> Outcome<Descriptor<sys::cusparseSpMatDescr>> {
    let index = sys::cusparseIndexType_t::CUSPARSE_INDEX_32I;
    let base = sys::cusparseIndexBase_t::CUSPARSE_INDEX_BASE_ZERO;
    // SAFETY: this only records the view's sizes and pointers, and writes nothing.
    Descriptor::new(sys::cusparseDestroySpMat, |new| unsafe {
        sys::cusparseCreateCsr(new, a.rows.into(), a.cols.into(), a.items.into(),
            a.offsets as _, a.indices as _, a.values as _, index, index, base, F64)
    })
}

/// An object of cuSPARSE's generic interface, destroyed on drop.
pub struct Descriptor<D> {
    raw: *mut D,
    destroy: unsafe fn(*const D) -> Status,
}

impl<D> Descriptor<D> {
    pub fn new(
        destroy: unsafe fn(*const D) -> Status,
        create: impl FnOnce(*mut *mut D) -> Status,
    ) -> Outcome<Self> {
        let mut raw = ptr::null_mut();
        succeeded(create(&mut raw))?;
        Ok(Self { raw, destroy })
    }

    pub fn get(&self) -> *mut D {
        self.raw
    }
}

impl<D> Drop for Descriptor<D> {
    fn drop(&mut self) {
        // SAFETY: `new` got the object together with the routine that destroys it.
        unsafe { (self.destroy)(self.raw) };
    }
}
