//! This crate's side of each case: one call that warms up, shows the memory and is checked, then
//! the timed calls.

mod conversions;
mod products;
mod transfers;

use gpusparse::{DeviceCsr, HybWidth, Scalar};

use crate::case::{Case, Id};
use crate::cusparse::Outcome;
use crate::input::Input;
use crate::timer::Timer;

#[derive(Default)]
pub struct Measurement {
    pub seconds: f64,
    pub peer_seconds: Option<f64>,
    /// The bytes of the input plus those of the output.
    pub floor_bytes: Option<usize>,
    pub memory: Option<Memory>,
    pub note: Option<String>,
}

impl Measurement {
    pub fn of(seconds: f64) -> Self {
        Self { seconds, ..Self::default() }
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
        Case::ToGebsr(block) => trial.convert(csr, || csr.to_gebsr_with(block)),
        Case::GebsrToCsr(block) => trial.expand_blocks(block),
        Case::Compress(tol) => trial.compress(T::real(tol)),
        Case::ToHyb => trial.convert(csr, || csr.to_hyb(HybWidth::Mean)),
        Case::HybToCsr => trial.expand_hyb(),
        Case::ChooseShape => trial.choose_shape(),
        Case::RefreshGebsr(block) => trial.refresh_gebsr(block),
        Case::RefreshHyb => trial.refresh_hyb(),
        Case::Transpose => trial.transpose(),
        Case::Triplets => trial.triplets(),
        Case::SpmvCsr => trial.spmv(csr, csr.bytes()),
        Case::SpmvGebsr(block) => trial.spmv_gebsr(block),
        Case::SpmvHyb => trial.spmv_hyb(),
        Case::SpmvOptimized => trial.spmv_optimized(),
        Case::Spmm => trial.spmm(),
        Case::Upload(library) => trial.upload(library),
        Case::Download(library) => trial.download(library),
        Case::Trip(block) => trial.trip(block),
    }
}

struct Trial<'a, T: Scalar> {
    input: &'a Input<T>,
    id: &'a Id,
    timer: &'a Timer,
}

impl<T: Scalar> Trial<'_, T> {
    /// Makes the first call, on operands that take `operand_bytes` on the device.
    fn first_call<R>(
        &self,
        operand_bytes: usize,
        call: impl FnOnce() -> gpusparse::Result<R>,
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
