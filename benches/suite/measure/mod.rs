//! This crate's side of each case: one call that warms up, shows the memory and is checked, then
//! the timed calls.

mod algebra;
mod conversions;
mod factoring;
mod iterating;
mod multigrid;
mod products;
mod queries;
mod refreshes;
mod selections;
mod transfers;
mod triplets;

use gpusparse::{DeviceCsr, Result, Scalar};

use crate::case::{Case, Id};
use crate::cusparse::Outcome;
use crate::form::{Route, Sparse};
use crate::input::Input;
use crate::timer::{Queue, Timer};

#[derive(Default)]
pub struct Measurement {
    pub seconds: f64,
    pub peer_seconds: Option<f64>,
    /// The bytes of the input plus those of the output.
    pub floor_bytes: Option<usize>,
    /// In bytes a second, for a transfer. It has no floor, since the bus is its limit.
    pub transfer_rate: Option<f64>,
    pub memory: Option<Memory>,
    pub route: Route,
    pub note: Option<String>,
}

impl Measurement {
    pub fn of(seconds: f64) -> Self {
        Self { seconds, ..Self::default() }
    }

    fn by(self, route: Route) -> Self {
        Self { route, ..self }
    }
}

/// Device memory, in bytes.
#[derive(Clone, Copy)]
pub struct Memory {
    /// The operands plus the most that the call held at once.
    pub peak: usize,
    /// The part of the peak that the call gave back before it returned.
    pub scratch: usize,
}

pub fn case<T: Scalar>(
    input: &Input<T>,
    case: Case,
    id: &Id,
    timer: &Timer,
) -> Outcome<Measurement> {
    let trial = Trial { input, id, timer };
    let csr: &DeviceCsr<T> = &input.csr;
    match case {
        Case::ToGebsr(block) => trial.convert(|| csr.to_gebsr_with(block)),
        Case::ToHyb(width) => trial.convert(|| csr.to_hyb(width)),
        Case::ChooseShape => trial.choose_shape(),
        Case::Optimize => trial.convert(|| csr.optimize()),
        Case::ToCsr(form) => trial.to_csr(form),
        Case::Compress(tol) => trial.compress(T::real(tol)),
        Case::CompressGebsr(block) => trial.compress_gebsr(block),
        Case::CompressHyb(width) => trial.compress_hyb(width),
        Case::Prune => trial.prune(),
        Case::CountAbove => trial.count_above(),
        Case::RowCountsAbove => trial.row_counts_above(),
        Case::CountBlocks(block) => trial.count_blocks(block),
        Case::Analyze => trial.analyze(),
        Case::Diagonal(form) => trial.diagonal(form),
        Case::Refresh(form) => trial.refresh(form),
        Case::RefreshPart(form) => trial.refresh_part(form),
        Case::Transpose => trial.transpose(),
        Case::DenseTranspose(layout) => trial.dense_transpose(layout),
        Case::Triplets => trial.triplets(),
        Case::PlanAssembly => trial.plan_assembly(),
        Case::Assemble => trial.assemble(),
        Case::Spmv(form) => trial.spmv(form),
        Case::Spmm(form, columns) => trial.spmm(form, columns),
        Case::Upload(library) => trial.upload(library),
        Case::Download(library) => trial.download(library),
        Case::Trip(block) => trial.trip(block),
        Case::Algebra(case) => trial.algebra(case),
        Case::Iterating(case) => trial.iterating(case),
        Case::Multilevel(case) => trial.multilevel(case),
        Case::Factoring(case) => trial.factoring(case),
    }
}

struct Trial<'a, T: Scalar> {
    input: &'a Input<T>,
    id: &'a Id,
    timer: &'a Timer,
}

impl<T: Scalar> Trial<'_, T> {
    /// Measures a call that reads `input_bytes` and returns something new. `output` gives the bytes
    /// of that, and the route that it shows.
    fn making<R>(
        &self,
        input_bytes: usize,
        call: impl Fn() -> Result<R>,
        output: impl FnOnce(&R) -> (usize, Route),
        check: impl FnOnce(&R) -> Outcome,
    ) -> Outcome<Measurement> {
        let (result, memory) = self.first_call(input_bytes, &call)?;
        self.input.check(|| check(&result))?;
        let (output_bytes, route) = output(&result);
        drop(result);
        let sample = || self.timer.device.sample(&call);
        Ok(self.measurement(input_bytes + output_bytes, memory, sample)?.by(route))
    }

    /// The same, for a call that returns a sparse matrix.
    fn conversion<R: Sparse<T>>(
        &self,
        input_bytes: usize,
        call: impl Fn() -> Result<R>,
        check: impl FnOnce(&R) -> Outcome,
    ) -> Outcome<Measurement> {
        self.making(input_bytes, call, |result| (result.floor_bytes(), result.route()), check)
    }

    /// Makes the first call, on operands that take `operand_bytes` on the device.
    fn first_call<R>(
        &self,
        operand_bytes: usize,
        call: impl FnOnce() -> Result<R>,
    ) -> Outcome<(R, Memory)> {
        let device = self.timer.device;
        device.reset_peak_memory();
        let before = device.memory().in_use;
        let result = call()?;
        device.synchronize()?;
        let after = device.memory();
        let memory = Memory {
            peak: operand_bytes + after.peak - before,
            scratch: after.peak - after.in_use,
        };
        Ok((result, memory))
    }

    fn measurement(
        &self,
        floor_bytes: usize,
        memory: Memory,
        sample: impl FnMut() -> Outcome<f64>,
    ) -> Outcome<Measurement> {
        Ok(Measurement {
            floor_bytes: Some(floor_bytes),
            memory: Some(memory),
            ..Measurement::of(self.timer.median(self.id, sample)?)
        })
    }
}
