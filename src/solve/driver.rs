//! What every method is run by: the true residual, the cycles that reduce it, and the verdict.
//!
//! A cycle solves for a correction to `x`, from the residual scaled to a norm near 1. So the size
//! of `b` does not matter, and a cycle that breaks down or is misled by rounding can simply start
//! again.

use num_traits::Float;

use super::cycle::{self, Iteration};
use super::passes::Passes;
use super::report::Report;
use super::settings::{Callback, Settings};
use super::system::{System, apply};
use super::watch::Watch;
use crate::error::{Error, Reason, Result};
use crate::formats::DeviceVector;
use crate::kernels::solve::pass::{self as stop, Control, Progress};
use crate::product::Internal;
use crate::ranks::{Ranks, SystemVector};
use crate::scalar::Scalar;

/// A cycle that aims for less than this part of the tolerance is not misled by the same rounding
/// again.
const MARGIN: f64 = 0.5;
/// A restart that leaves more than this part of the residual has stalled.
const LEAST_PROGRESS: f64 = 0.999;
/// Rounding leaves a residual above this only where the matrix is singular at its precision.
const HOPELESS_RESIDUAL: f64 = 1e-2;

pub(super) trait Krylov<T: Scalar> {
    type Iteration: Iteration<T>;
    const IS_LEAST_SQUARES: bool = false;

    fn name(&self) -> String;

    /// Queues the work before the first iteration, for a residual with a norm near 1.
    fn start(
        &self,
        system: System<'_, T>,
        passes: &mut Passes,
        r: DeviceVector<T>,
        aim: Aim,
    ) -> Result<Self::Iteration>;

    /// How many times too large the residual is.
    fn shortfall(&self, _: System<'_, T>, at: &Iterate<T>, aim: Aim) -> Result<f64> {
        Ok(at.residual / (aim.tolerance * aim.b_norm))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Aim {
    pub(super) tolerance: f64,
    pub(super) unknowns: usize,
    pub(super) b_norm: f64,
    /// The largest estimate of any cycle.
    pub(super) matrix_norm: f64,
    pub(super) iterations_left: usize,
}

pub(super) struct Iterate<T> {
    pub(super) x: DeviceVector<T>,
    pub(super) r: DeviceVector<T>,
    /// The norm of `r`.
    pub(super) residual: f64,
}

impl<T: Scalar> Iterate<T> {
    fn at(system: System<'_, T>, b: &DeviceVector<T>, x: DeviceVector<T>) -> Result<Self> {
        let mut r = system.zeros(b.len())?;
        apply(system.a, &x, &mut r)?;
        r.axpby(T::one(), b, -T::one())?;
        Ok(Self { x, residual: system.norm(&r)?, r })
    }
}

/// A report, whether or not the system was solved.
pub(super) struct Outcome {
    pub(super) report: Report,
    pub(super) failure: Option<Reason>,
}

impl Outcome {
    pub(super) fn into_result(self) -> Result<Report> {
        let Some(reason) = self.failure else { return Ok(self.report) };
        let Report { iterations, residual, given_up, .. } = self.report;
        let attempts = given_up.iter().map(|attempt| format!("\n  gave up {attempt}")).collect();
        Err(Error::NotConverged { iterations, residual, reason, attempts })
    }
}

/// Gives `work` the ranks that share `b` and `x` and this one's parts of them. All get the same
/// result.
pub(super) fn on_parts<T: Scalar, V: SystemVector<T>>(
    b: &V,
    x: &mut V,
    work: impl FnOnce(Ranks, &DeviceVector<T>, &mut DeviceVector<T>) -> Result<Outcome>,
) -> Result<Report> {
    let (ranks, b) = b.part(Internal);
    let outcome = ranks.together(|| {
        ranks.check_same(x.part(Internal).0)?;
        work(ranks, b, x.part_mut(Internal))
    });
    outcome?.into_result()
}

pub(super) fn solve<T: Scalar, K: Krylov<T>>(
    method: &K,
    settings: Settings,
    system: System<'_, T>,
    b: &DeviceVector<T>,
    x: &mut DeviceVector<T>,
    callback: Callback<'_>,
) -> Result<Outcome> {
    if !K::IS_LEAST_SQUARES {
        system.check_square()?;
    }
    let (rows, cols) = system.shape;
    Error::check_size("the length of b", rows, b.len())?;
    Error::check_size("the length of x", cols, x.len())?;
    b.device().check_same(x.device())?;
    let (tolerance, unknowns) = (settings.tolerance::<T>()?, system.ranks.sum(cols)?);
    let iterations_left = settings.max_iterations(unknowns);
    let asked = system.ranks.gather(&[[
        tolerance.to_bits(),
        iterations_left as u64,
        callback.is_some().into(),
    ]])?;
    if asked.iter().any(|other| other[..2] != asked[0][..2]) {
        return Err(Error::Communicator {
            reason: "the ranks differ in their tolerance or their limit",
        });
    }
    let aim =
        Aim { tolerance, unknowns, b_norm: system.norm(b)?, matrix_norm: 0.0, iterations_left };
    if aim.b_norm == 0.0 {
        x.fill(T::zero())?;
        let report = Report { history: vec![0.0], method: method.name(), ..Report::default() };
        return Ok(Outcome { report, failure: None });
    }

    let mut at = Iterate::at(system, b, x.clone())?;
    let watch = Watch::new(at.residual / aim.b_norm, settings.patience, callback);
    let has_callback = asked.iter().any(|other| other[2] != 0);
    let mut run = Run { method, system, aim, watch, has_callback };
    let failure = run.reduce(b, &mut at)?;
    x.copy_from(&at.x)?;
    let (iterations, history) = (run.watch.iterations(), run.watch.history);
    let report = Report {
        iterations,
        residual: at.residual / aim.b_norm,
        history,
        method: method.name(),
        given_up: Vec::new(),
    };
    Ok(Outcome { report, failure })
}

struct Run<'a, 'b, T, K> {
    method: &'a K,
    system: System<'a, T>,
    aim: Aim,
    watch: Watch<'b>,
    /// On any rank.
    has_callback: bool,
}

impl<T: Scalar, K: Krylov<T>> Run<'_, '_, T, K> {
    /// Runs cycles until `at` is a solution, or there is a reason not to.
    fn reduce(&mut self, b: &DeviceVector<T>, at: &mut Iterate<T>) -> Result<Option<Reason>> {
        let (mut last_cycle, mut margin): (Option<(Progress, f64)>, f64) = (None, 1.0);
        loop {
            if !(at.residual + self.aim.b_norm).is_finite() {
                return Ok(Some(Reason::NotFinite));
            }
            let shortfall = if at.residual == 0.0 {
                0.0
            } else {
                self.method.shortfall(self.system, at, self.aim)?
            };
            if shortfall <= 1.0 {
                return Ok(None);
            }
            // Against a tolerance of 0 every shortfall is infinite.
            let measure = if self.aim.tolerance > 0.0 { shortfall } else { at.residual };
            let verdict = last_cycle
                .and_then(|(end, before)| self.verdict(end, measure / before, at.residual));
            let is_at_limit = self.aim.iterations_left == 0;
            if let Some(reason) =
                self.watch.objection.or(verdict).or(is_at_limit.then_some(Reason::Limit))
            {
                return Ok(Some(reason));
            }
            if last_cycle.is_some_and(|(end, _)| end.stop() == stop::REACHED_GOAL) {
                margin = MARGIN;
            }

            let (mut end, x) = self.cycle(at, margin)?;
            self.aim.matrix_norm = self.aim.matrix_norm.max(end.matrix_norm);
            self.aim.iterations_left -= end.iteration as usize;
            let next = Iterate::at(self.system, b, x)?;
            // A column with no entry would hide its element from the residual.
            if next.residual.is_finite() && self.system.ranks.all(next.x.norm_inf()?.is_finite())? {
                *at = next;
            } else if !matches!(end.stop(), stop::SINGULAR | stop::NOT_FINITE) {
                end.stop = stop::BROKE_DOWN as u32;
            }
            last_cycle = Some((end, measure));
        }
    }

    /// How it ended, with its residual at the true scale, and the next `x`.
    fn cycle(&mut self, at: &Iterate<T>, margin: f64) -> Result<(Progress, DeviceVector<T>)> {
        let (system, aim) =
            (self.system, Aim { tolerance: margin * self.aim.tolerance, ..self.aim });
        let epsilon: f64 = T::Real::epsilon().into();
        // A power of two, which changes no digit.
        let largest: f64 = (T::Real::min_positive_value().recip()).into();
        let size = at.residual.log2().round().exp2().clamp(largest.recip(), largest);
        let control = Control {
            progress: Progress { residual: at.residual / size, ..Progress::default() },
            // Below this, the recurrence says nothing of the true residual.
            goal: (aim.tolerance * aim.b_norm).max(epsilon * at.residual) / size,
            limit: aim.iterations_left.min(u32::MAX as usize - 1) as u64,
        };
        let mut passes = Passes::new(system, control)?;
        let r = at.r.scaled(T::from(T::real(size.recip())))?;
        let vectors = self.method.start(system, &mut passes, r, aim)?;
        let (waits_for_each, watch) = (self.has_callback, &mut self.watch);
        let (end, mut x) =
            cycle::run(system, (vectors, passes), control, waits_for_each, |progress| {
                watch.note(progress.residual * size / aim.b_norm)
            })?;
        if waits_for_each && !system.ranks.all(watch.objection != Some(Reason::Stopped))? {
            watch.objection = Some(Reason::Stopped);
        }
        x.axpby(T::one(), &at.x, T::from(T::real(size)))?;
        Ok((Progress { residual: end.residual * size, ..end }, x))
    }

    /// After a cycle that has left this `part` of the shortfall. `None` calls for another.
    fn verdict(&self, end: Progress, part: f64, residual: f64) -> Option<Reason> {
        let rounding = if residual > HOPELESS_RESIDUAL * self.aim.b_norm && !K::IS_LEAST_SQUARES {
            Reason::Singular
        } else {
            Reason::Rounding
        };
        let unless = |is_progress: bool, reason| (!is_progress).then_some(reason);
        match end.stop() {
            stop::REACHED_GOAL => unless(part < MARGIN, rounding),
            stop::NEEDS_RESTART if end.residual < MARGIN * residual => {
                unless(part < LEAST_PROGRESS, rounding)
            }
            stop::NEEDS_RESTART => unless(part < LEAST_PROGRESS, Reason::Stalled),
            stop::BROKE_DOWN => unless(part < LEAST_PROGRESS, Reason::Breakdown),
            stop::NOT_FINITE => Some(Reason::NotFinite),
            stop::SINGULAR => unless(part < LEAST_PROGRESS, Reason::Singular),
            stop::MATRIX_NOT_POSITIVE => Some(Reason::NotPositiveDefinite),
            stop::PRECONDITIONER_NOT_POSITIVE => Some(Reason::PreconditionerNotPositiveDefinite),
            stop::REACHED_LIMIT => Some(Reason::Limit),
            _ => None,
        }
    }
}
