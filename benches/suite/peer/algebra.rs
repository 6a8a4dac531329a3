//! The times of cuSPARSE's sum and product of sparse matrices.

use std::ptr;

use cudarc::cusparse::sys::{self, cusparseSpGEMMAlg_t as Algorithm};
use gpusparse::DeviceCsr;

use super::generic::{Descriptor, F64, ONE, PLAIN, ZERO, describe_csr};
use super::time;
use crate::check;
use crate::cusparse::{Cusparse, Outcome, Output, View, succeeded};

#[rustfmt::skip]
pub fn sum(cusparse: &Cusparse, a: &DeviceCsr<f64>, b: &DeviceCsr<f64>) -> Outcome<f64> {
    let Cusparse { ref card, handle, general } = *cusparse;
    let entries = DeviceCsr::linear_combination(1.0, a, 1.0, b)?.nnz();
    let Output { offsets, indices, values } = Output::new(card, a.shape().0, entries, 1)?;
    let (a, b, mut bytes) = (View::of_csr(a)?, View::of_csr(b)?, 0);
    // SAFETY: the views' arrays are those of valid matrices of one shape.
    succeeded(unsafe {
        sys::cusparseDcsrgeam2_bufferSizeExt(handle, a.rows, a.cols,
            &1.0, general, a.items, a.values, a.offsets, a.indices,
            &1.0, general, b.items, b.values, b.offsets, b.indices,
            general, values.ptr(), offsets.ptr(), indices.ptr(), &mut bytes)
    })?;
    let buffer = card.zeros::<u8>(bytes)?;
    // SAFETY: the buffer has the size asked for, and the entries are written only if they fit.
    time(card, || unsafe {
        let mut count = 0;
        succeeded(sys::cusparseXcsrgeam2Nnz(handle, a.rows, a.cols,
            general, a.items, a.offsets, a.indices, general, b.items, b.offsets, b.indices,
            general, offsets.ptr(), &mut count, buffer.untyped()))?;
        check::equal("number of entries", count as usize, entries)?;
        succeeded(sys::cusparseDcsrgeam2(handle, a.rows, a.cols,
            &1.0, general, a.items, a.values, a.offsets, a.indices,
            &1.0, general, b.items, b.values, b.offsets, b.indices,
            general, values.ptr(), offsets.ptr(), indices.ptr(), buffer.untyped()))
    })
}

/// The fastest of the algorithms that have the memory for it.
pub fn product(cusparse: &Cusparse, a: &DeviceCsr<f64>, b: &DeviceCsr<f64>) -> Outcome<f64> {
    let entries = a.mul_sparse(b)?.nnz();
    a.device().trim();
    let algorithms = [
        Algorithm::CUSPARSE_SPGEMM_ALG1,
        Algorithm::CUSPARSE_SPGEMM_ALG2,
        Algorithm::CUSPARSE_SPGEMM_ALG3,
    ];
    let times = algorithms.map(|algorithm| product_by(algorithm, cusparse, [a, b], entries));
    let faster = |x: Outcome<f64>, y: Outcome<f64>| match (x, y) {
        (Ok(x), Ok(y)) => Ok(x.min(y)),
        (x, y) => x.or(y),
    };
    times.into_iter().reduce(faster).expect("there are three")
}

#[rustfmt::skip]
fn product_by(
    algorithm: Algorithm,
    cusparse: &Cusparse,
    [a, b]: [&DeviceCsr<f64>; 2],
    entries: usize,
) -> Outcome<f64> {
    /// The part of the terms that the third algorithm holds at once.
    const CHUNK: f32 = 0.2;
    let Cusparse { ref card, handle, .. } = *cusparse;
    let (rows, cols) = (a.shape().0, b.shape().1);
    let Output { offsets, indices, values } = Output::<f64>::new(card, rows, entries, 1)?;
    let factors = [describe_csr(View::of_csr(a)?)?, describe_csr(View::of_csr(b)?)?];
    let mut empty = View::of_csr(a)?;
    (empty.cols, empty.items, empty.offsets) = (cols.try_into()?, 0, offsets.ptr());
    (empty.indices, empty.values) = (ptr::null(), ptr::null());
    let (a, b) = (factors[0].get(), factors[1].get());
    // The first call makes the buffers, and the timed ones find them there.
    let buffers = std::cell::RefCell::new(Vec::new());
    let buffer = |step: usize, bytes: usize| -> Outcome<_> {
        let mut buffers = buffers.borrow_mut();
        if buffers.len() == step {
            buffers.push(card.zeros::<u8>(bytes)?);
        }
        check::equal("size of a buffer", buffers[step].bytes.len(), bytes.max(1))?;
        Ok(buffers[step].untyped())
    };
    // SAFETY: the steps are in the documented order, each buffer has the size asked for, and the
    // entries are written only if they fit.
    time(card, || unsafe {
        let result = describe_csr(empty)?;
        let state = Descriptor::new(|state: *const sys::cusparseSpGEMMDescr| sys::cusparseSpGEMM_destroyDescr(state.cast_mut()),
            |new| sys::cusparseSpGEMM_createDescr(new))?;
        let (c, state, mut bytes) = (result.get(), state.get(), [0; 3]);
        let estimate_work = |bytes: &mut usize, buffer| succeeded(sys::cusparseSpGEMM_workEstimation(
            handle, PLAIN, PLAIN, ONE, a, b, ZERO, c, F64, algorithm, state, bytes, buffer));
        let estimate_memory = |[_, own, next]: &mut [usize; 3], buffer| succeeded(sys::cusparseSpGEMM_estimateMemory(
            handle, PLAIN, PLAIN, ONE, a, b, ZERO, c, F64, algorithm, state, CHUNK, own, buffer, next));
        let compute = |bytes: &mut usize, buffer| succeeded(sys::cusparseSpGEMM_compute(
            handle, PLAIN, PLAIN, ONE, a, b, ZERO, c, F64, algorithm, state, bytes, buffer));

        estimate_work(&mut bytes[0], ptr::null_mut())?;
        let work = buffer(0, bytes[0])?;
        estimate_work(&mut bytes[0], work)?;
        if algorithm == Algorithm::CUSPARSE_SPGEMM_ALG1 {
            buffer(1, 0)?;
            compute(&mut bytes[2], ptr::null_mut())?;
        } else {
            estimate_memory(&mut bytes, ptr::null_mut())?;
            let memory = buffer(1, bytes[1])?;
            estimate_memory(&mut bytes, memory)?;
        }
        let terms = buffer(2, bytes[2])?;
        compute(&mut bytes[2], terms)?;

        let (mut shape, mut count) = ([0; 2], 0);
        succeeded(sys::cusparseSpMatGetSize(c, &mut shape[0], &mut shape[1], &mut count))?;
        check::equal("number of entries", count as usize, entries)?;
        succeeded(sys::cusparseCsrSetPointers(c, offsets.untyped(), indices.untyped(), values.untyped()))?;
        succeeded(sys::cusparseSpGEMM_copy(handle, PLAIN, PLAIN, ONE, a, b, ZERO, c, F64, algorithm, state))
    })
}
