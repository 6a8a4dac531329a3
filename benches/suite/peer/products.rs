//! The times of cuSPARSE's products.

use cudarc::cusparse::sys::{
    self, cusparseSpMMAlg_t as SpmmAlgorithm, cusparseSpMVAlg_t as SpmvAlgorithm,
    cusparseStatus_t as Status,
};
use gpusparse::BlockShape;

use super::generic::{Descriptor, F64, ONE, PLAIN, ZERO, describe_csr};
use super::upload;
use crate::check;
use crate::cusparse::{Array, Card, Cusparse, Outcome, View, blocks, succeeded};
use crate::input::{Input, SPMM_COLUMNS};
use crate::timer::{Queue, median_of_few};

/// A product by one algorithm, prepared and ready to be queued.
type Route<'a> = Box<dyn Fn() -> Outcome + 'a>;

#[rustfmt::skip]
pub fn spmv(cusparse: &Cusparse, input: &Input<f64>) -> Outcome<f64> {
    if let Some(&seconds) = input.peer_spmv_seconds.get() {
        return Ok(seconds);
    }
    let Cusparse { ref card, handle, .. } = *cusparse;
    let (rows, cols) = input.csr.shape();
    let operands = Operands::new(card, input, (rows, cols), 1)?;
    let mut routes: Vec<Route> = Vec::new();
    // SAFETY: the descriptors state the sizes of arrays that outlive them, and each route owns a
    // buffer of the size asked for.
    unsafe {
        let describe = |array: &Array<f64>, len: usize| Descriptor::new(sys::cusparseDestroyDnVec,
            |new| sys::cusparseCreateDnVec(new, len as i64, array.untyped(), F64));
        let vectors = (describe(&operands.x, cols)?, describe(&operands.y, rows)?);
        let (x, y) = (vectors.0.get(), vectors.1.get());
        for algorithm in [SpmvAlgorithm::CUSPARSE_SPMV_CSR_ALG1, SpmvAlgorithm::CUSPARSE_SPMV_CSR_ALG2] {
            let (a, mut bytes) = (describe_csr(View::of_csr(&input.csr)?)?, 0);
            succeeded(sys::cusparseSpMV_bufferSize(
                handle, PLAIN, ONE, a.get(), x, ZERO, y, F64, algorithm, &mut bytes))?;
            let buffer = card.zeros::<u8>(bytes)?;
            succeeded_if_supported(sys::cusparseSpMV_preprocess(
                handle, PLAIN, ONE, a.get(), x, ZERO, y, F64, algorithm, buffer.untyped()))?;
            routes.push(Box::new(move || succeeded(sys::cusparseSpMV(
                handle, PLAIN, ONE, a.get(), x, ZERO, y, F64, algorithm, buffer.untyped()))));
        }
        let seconds = operands.time_fastest(routes)?;
        Ok(*input.peer_spmv_seconds.get_or_init(|| seconds))
    }
}

#[rustfmt::skip]
pub fn spmm(cusparse: &Cusparse, input: &Input<f64>) -> Outcome<f64> {
    let Cusparse { ref card, handle, .. } = *cusparse;
    let (rows, cols) = input.csr.shape();
    let operands = Operands::new(card, input, (rows, cols), SPMM_COLUMNS)?;
    let (width, row_major) = (SPMM_COLUMNS as i64, sys::cusparseOrder_t::CUSPARSE_ORDER_ROW);
    let mut routes: Vec<Route> = Vec::new();
    // SAFETY: as in `spmv`.
    unsafe {
        let describe = |array: &Array<f64>, rows: usize| Descriptor::new(sys::cusparseDestroyDnMat,
            |new| sys::cusparseCreateDnMat(new, rows as i64, width, width, array.untyped(), F64, row_major));
        let matrices = (describe(&operands.x, cols)?, describe(&operands.y, rows)?);
        let (x, y) = (matrices.0.get(), matrices.1.get());
        for algorithm in [
            SpmmAlgorithm::CUSPARSE_SPMM_CSR_ALG1,
            SpmmAlgorithm::CUSPARSE_SPMM_CSR_ALG2,
            SpmmAlgorithm::CUSPARSE_SPMM_CSR_ALG3,
        ] {
            let (a, mut bytes) = (describe_csr(View::of_csr(&input.csr)?)?, 0);
            if !succeeded_if_supported(sys::cusparseSpMM_bufferSize(
                handle, PLAIN, PLAIN, ONE, a.get(), x, ZERO, y, F64, algorithm, &mut bytes))? {
                continue;
            }
            let buffer = card.zeros::<u8>(bytes)?;
            succeeded_if_supported(sys::cusparseSpMM_preprocess(
                handle, PLAIN, PLAIN, ONE, a.get(), x, ZERO, y, F64, algorithm, buffer.untyped()))?;
            routes.push(Box::new(move || succeeded(sys::cusparseSpMM(
                handle, PLAIN, PLAIN, ONE, a.get(), x, ZERO, y, F64, algorithm, buffer.untyped()))));
        }
        operands.time_fastest(routes)
    }
}

#[rustfmt::skip]
pub fn bsrmv(cusparse: &Cusparse, input: &Input<f64>, block: BlockShape) -> Outcome<f64> {
    let Cusparse { ref card, handle, general } = *cusparse;
    let matrix = input.csr.to_gebsr_with(block)?;
    let (a, (direction, side, _)) = (View::of_gebsr(&matrix)?, blocks::arguments(block));
    let padded = (a.rows as usize * block.rows(), a.cols as usize * block.cols());
    let operands = Operands::new(card, input, padded, 1)?;
    // SAFETY: the vectors are padded to whole blocks, all of which cuSPARSE reads and writes.
    operands.time_fastest(vec![Box::new(|| succeeded(unsafe {
        sys::cusparseDbsrmv(handle, direction, PLAIN, a.rows, a.cols, a.items, ONE.cast(), general,
            a.values, a.offsets, a.indices, side, operands.x.ptr(), ZERO.cast(), operands.y.ptr())
    }))])
}

/// The dense sides of `y = a * x`.
struct Operands<'a> {
    card: &'a Card,
    input: &'a Input<f64>,
    columns: usize,
    host_x: Vec<f64>,
    x: Array<f64>,
    y: Array<f64>,
}

impl<'a> Operands<'a> {
    fn new(
        card: &'a Card,
        input: &'a Input<f64>,
        (padded_rows, padded_cols): (usize, usize),
        columns: usize,
    ) -> Outcome<Self> {
        let host_x = input.operand(columns);
        Ok(Self {
            x: upload(card, &host_x, padded_cols * columns)?,
            y: card.zeros(padded_rows * columns)?,
            card,
            input,
            columns,
            host_x,
        })
    }

    /// Picks a route by single calls, then checks and times it. Only if all fail is that an error,
    /// since an algorithm need not support every layout.
    fn time_fastest(&self, routes: Vec<Route>) -> Outcome<f64> {
        let (mut timed, mut failure) = (Vec::new(), "no algorithm supports this product".into());
        for route in &routes {
            match super::time(self.card, route) {
                Ok(seconds) => timed.push((seconds, route)),
                Err(error) => failure = error,
            }
        }
        let fastest = timed.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        let (_, route) = fastest.ok_or(failure)?;
        route()?;
        let (host, y) = (&self.input.host, self.y.to_vec()?);
        let y = &y[..host.rows() * self.columns];
        check::product(host, &self.host_x, y, self.columns)?;
        median_of_few(|| self.card.sample_product(route))
    }
}

/// `false` where cuSPARSE does not have the routine for this algorithm.
#[track_caller]
fn succeeded_if_supported(status: Status) -> Outcome<bool> {
    if status == Status::CUSPARSE_STATUS_NOT_SUPPORTED {
        return Ok(false);
    }
    succeeded(status).map(|()| true)
}
