//! What each case is compared with on an NVIDIA card: cuSPARSE, or a plain copy for a transfer.
//!
//! cuSPARSE gets every advantage: its outputs and buffers exist beforehand, its preprocessing is
//! not timed, and its fastest algorithm counts. Its products with dense operands are checked in
//! full. Of its sparse results, the counts of blocks and entries are checked; `tests/cusparse.rs`
//! compares the blocks themselves.

mod algebra;
mod conversions;
mod factoring;
mod generic;
mod products;

use bytemuck::Pod;
use cudarc::cusparse::sys;

use crate::algebra::{Algebra, moved};
use crate::case::Case;
use crate::cusparse::{Array, Card, Cusparse, Outcome};
use crate::form::Form;
use crate::input::{Input, SPMM_COLUMNS};
use crate::timer::{Queue, median_of_few};

impl Queue for Card {
    fn wait(&self) -> Outcome {
        Ok(self.stream.synchronize()?)
    }
}

pub struct Peer {
    card: Card,
    cusparse: Option<Cusparse>,
}

impl Peer {
    pub fn new(card: &Card) -> Outcome<Self> {
        Ok(Self { card: card.clone(), cusparse: Cusparse::load(card)? })
    }

    pub fn cusparse_version(&self) -> Option<String> {
        let (handle, mut version) = (self.cusparse.as_ref()?.handle, 0);
        // SAFETY: the handle is live.
        let status = unsafe { sys::cusparseGetVersion(handle, &mut version) };
        status.result().ok()?;
        let (major, minor, patch) = (version / 1000, version / 100 % 10, version % 100);
        Some(format!("cuSPARSE {major}.{minor}.{patch}"))
    }

    /// In seconds. `None` where the case has no peer.
    pub fn time(&self, input: &Input<f64>, case: Case) -> Outcome<Option<f64>> {
        let csr = &input.csr;
        let seconds = match (case, &self.cusparse) {
            (Case::Upload(_), _) => self.plain_upload(csr.bytes()),
            (Case::Download(_), _) => self.plain_download(csr.bytes()),
            (Case::ToGebsr(block), Some(cusparse)) => conversions::to_gebsr(cusparse, csr, block),
            (Case::ToCsr(Form::Gebsr(block)), Some(cusparse)) => {
                conversions::to_csr(cusparse, csr, block)
            }
            (Case::Compress(tol), Some(cusparse)) => conversions::prune(cusparse, csr, tol),
            (Case::Transpose, Some(cusparse)) => conversions::transpose(cusparse, csr),
            (Case::Triplets, Some(cusparse)) => conversions::sort_triplets(cusparse, input),
            (Case::Spmv(Form::Gebsr(block)), Some(cusparse)) => {
                products::bsrmv(cusparse, input, block)
            }
            (Case::Spmv(_), Some(cusparse)) => products::spmv(cusparse, input),
            (Case::Spmm(Form::Csr, SPMM_COLUMNS), Some(cusparse)) => {
                products::spmm(cusparse, input)
            }
            (Case::Algebra(Algebra::Sum), Some(cusparse)) => {
                algebra::sum(cusparse, csr, &moved(csr)?)
            }
            (Case::Algebra(Algebra::Product(factors)), Some(cusparse)) => {
                let [a, b] = factors.of(input)?;
                algebra::product(cusparse, &a, &b)
            }
            (Case::Factoring(case), Some(cusparse)) => factoring::time(cusparse, input, case),
            _ => return Ok(None),
        };
        seconds.map(Some)
    }

    /// From a `Vec` into memory that is already allocated.
    fn plain_upload(&self, bytes: usize) -> Outcome<f64> {
        let (card, host) = (&self.card, vec![1_u8; bytes]);
        let mut array = card.zeros::<u8>(bytes)?;
        median_of_few(|| card.sample(|| card.stream.memcpy_htod(&host, &mut array.bytes)))
    }

    /// Into a new `Vec`.
    fn plain_download(&self, bytes: usize) -> Outcome<f64> {
        let array = self.card.zeros::<u8>(bytes)?;
        median_of_few(|| self.card.sample(|| array.to_vec()))
    }
}

/// Warms `call` up, then times it.
fn time(card: &Card, call: impl Fn() -> Outcome) -> Outcome<f64> {
    call()?;
    median_of_few(|| card.sample(&call))
}

/// A copy of `host`, followed by zeros up to `len` elements.
fn upload<T: Pod>(card: &Card, host: &[T], len: usize) -> Outcome<Array<T>> {
    let mut array = card.zeros(len)?;
    let bytes: &[u8] = bytemuck::cast_slice(host);
    card.stream.memcpy_htod(bytes, &mut array.bytes)?;
    card.wait()?;
    Ok(array)
}
