//! The times of cuSPARSE's conversions.

use cudarc::cusparse::sys;
use gpusparse::{BlockShape, DeviceCsr};

use super::{time, upload};
use crate::check;
use crate::cusparse::blocks::{FromBlocks, ToBlocks};
use crate::cusparse::{Cusparse, Outcome, Output, View, succeeded};
use crate::input::Input;
use crate::timer::{Queue, median_of_few};

pub fn to_gebsr(cusparse: &Cusparse, csr: &DeviceCsr<f64>, block: BlockShape) -> Outcome<f64> {
    let conversion = ToBlocks::new(cusparse, csr, block, csr.count_blocks(block)?)?;
    time(&cusparse.card, || conversion.run())
}

pub fn to_csr(cusparse: &Cusparse, csr: &DeviceCsr<f64>, block: BlockShape) -> Outcome<f64> {
    let blocks = csr.to_gebsr_with(block)?;
    let conversion = FromBlocks::new(cusparse, &blocks)?;
    time(&cusparse.card, || conversion.run())
}

/// `pruneCsr2csr`, since `csr2csr_compress` counts by magnitude but copies by signed value.
#[rustfmt::skip]
pub fn prune(cusparse: &Cusparse, csr: &DeviceCsr<f64>, tol: f64) -> Outcome<f64> {
    let Cusparse { ref card, handle, general } = *cusparse;
    let (a, kept) = (View::of_csr(csr)?, csr.count_above(tol)?);
    let Output { offsets, indices, values } = Output::new(card, csr.shape().0, kept, 1)?;
    let mut bytes = 0;
    // SAFETY: the view's arrays are those of a valid matrix.
    succeeded(unsafe {
        sys::cusparseDpruneCsr2csr_bufferSizeExt(handle, a.rows, a.cols, a.items,
            general, a.values, a.offsets, a.indices, &tol,
            general, values.ptr(), offsets.ptr(), indices.ptr(), &mut bytes)
    })?;
    let buffer = card.zeros::<u8>(bytes)?;
    // SAFETY: the buffer has the size asked for, and the entries are copied only if they fit.
    time(card, || unsafe {
        let mut count = 0;
        succeeded(sys::cusparseDpruneCsr2csrNnz(handle, a.rows, a.cols, a.items,
            general, a.values, a.offsets, a.indices, &tol,
            general, offsets.ptr(), &mut count, buffer.untyped()))?;
        check::equal("number of entries", count as usize, kept)?;
        succeeded(sys::cusparseDpruneCsr2csr(handle, a.rows, a.cols, a.items,
            general, a.values, a.offsets, a.indices, &tol,
            general, values.ptr(), offsets.ptr(), indices.ptr(), buffer.untyped()))
    })
}

#[rustfmt::skip]
pub fn transpose(cusparse: &Cusparse, csr: &DeviceCsr<f64>) -> Outcome<f64> {
    let Cusparse { ref card, handle, .. } = *cusparse;
    let a = View::of_csr(csr)?;
    let Output { offsets, indices, values } = Output::<f64>::new(card, csr.shape().1, csr.nnz(), 1)?;
    let value_type = sys::cudaDataType::CUDA_R_64F;
    let action = sys::cusparseAction_t::CUSPARSE_ACTION_NUMERIC;
    let base = sys::cusparseIndexBase_t::CUSPARSE_INDEX_BASE_ZERO;
    let algorithm = sys::cusparseCsr2CscAlg_t::CUSPARSE_CSR2CSC_ALG_DEFAULT;
    let mut bytes = 0;
    // SAFETY: the view's arrays are those of a valid matrix.
    succeeded(unsafe {
        sys::cusparseCsr2cscEx2_bufferSize(handle, a.rows, a.cols, a.items,
            a.values.cast(), a.offsets, a.indices, values.untyped(), offsets.ptr(), indices.ptr(),
            value_type, action, base, algorithm, &mut bytes)
    })?;
    let buffer = card.zeros::<u8>(bytes)?;
    // SAFETY: the output has room for the transpose, and the buffer has the size asked for.
    time(card, || succeeded(unsafe {
        sys::cusparseCsr2cscEx2(handle, a.rows, a.cols, a.items,
            a.values.cast(), a.offsets, a.indices, values.untyped(), offsets.ptr(), indices.ptr(),
            value_type, action, base, algorithm, buffer.untyped())
    }))
}

/// `XcoosortByRow` alone: it neither moves the values nor sums duplicates nor makes offsets.
#[rustfmt::skip]
pub fn sort_triplets(cusparse: &Cusparse, input: &Input<f64>) -> Outcome<f64> {
    let Cusparse { ref card, handle, .. } = *cusparse;
    let (a, triplets, len) = (View::of_csr(&input.csr)?, input.triplets(), input.csr.nnz());
    let shuffled_rows = upload(card, &triplets.rows, len)?;
    let shuffled_cols = upload(card, &triplets.cols, len)?;
    let (mut rows, mut cols) = (card.zeros::<i32>(len)?, card.zeros::<i32>(len)?);
    let permutation = card.zeros::<i32>(len)?;
    let mut bytes = 0;
    // SAFETY: both arrays hold `len` indices inside the shape.
    succeeded(unsafe {
        sys::cusparseXcoosort_bufferSizeExt(handle, a.rows, a.cols, a.items,
            shuffled_rows.ptr(), shuffled_cols.ptr(), &mut bytes)
    })?;
    let buffer = card.zeros::<u8>(bytes)?;
    let mut sample = || {
        // The sort works in place, so each sample starts from a fresh copy.
        card.stream.memcpy_dtod(&shuffled_rows.bytes, &mut rows.bytes)?;
        card.stream.memcpy_dtod(&shuffled_cols.bytes, &mut cols.bytes)?;
        // SAFETY: all three arrays hold `len` indices, and the buffer has the size asked for.
        unsafe {
            succeeded(sys::cusparseCreateIdentityPermutation(handle, a.items, permutation.ptr()))?;
            card.sample(|| succeeded(sys::cusparseXcoosortByRow(handle, a.rows, a.cols, a.items,
                rows.ptr(), cols.ptr(), permutation.ptr(), buffer.untyped())))
        }
    };
    sample()?;
    median_of_few(sample)
}
