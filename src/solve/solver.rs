//! The solver that chooses.

use std::fmt;
use std::ops::ControlFlow;

use num_traits::Float;

use super::driver::{Outcome, on_parts};
use super::ladder::{Aid, Kind, Method, Preconditioner, Rung, suits_direct};
use super::report::Report;
use super::settings::{Callback, Settings, setters};
use super::system::System;
use crate::error::{Error, Reason, Result};
use crate::formats::{DeviceCsr, DeviceVector};
use crate::kernels::algebra::row_sums;
use crate::kernels::convert::{block_estimate, diagonal, mirror};
use crate::kernels::dense::{elementwise, reduce};
use crate::kernels::primitives::{rows, scan};
use crate::kernels::solve::{cg, passes};
use crate::precondition::{Modes, Multigrid};
use crate::product::{self, Internal, OptimizedFormat};
use crate::ranks::{Part, Ranks, Split, SystemMatrix, SystemVector};
use crate::scalar::Scalar;

/// A method may go so long without halving the residual, and then as many iterations as a grid of
/// the matrix's size has points along two sides.
const LEAST_PATIENCE: usize = 200;
/// BiCGSTAB with a multigrid that suits the matrix halves it in nearly every iteration.
const MULTIGRID_PATIENCE: usize = 40;
/// Jacobi makes way for multigrid once it has taken about as long as that would have.
const MOST_ITERATIONS_BEFORE_MULTIGRID: usize = 250;

impl<T: Scalar> DeviceCsr<T> {
    /// The `x` with `self * x = b`, by a [`Solver`] with its default settings.
    ///
    /// ```
    /// use gpusparse::{DeviceCsr, DeviceVector};
    ///
    /// let a = DeviceCsr::from_triplets((2, 2), &[0, 0, 1], &[0, 1, 1], &[2.0, 1.0, 4.0])?;
    /// let x = a.solve(&DeviceVector::upload(&[4.0, 8.0])?)?;
    /// assert!((x - DeviceVector::upload(&[1.0_f64, 2.0])?).norm()? < 1e-7);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Solver::new`] and [`Solver::solve`].
    pub fn solve(&self, b: &DeviceVector<T>) -> Result<DeviceVector<T>> {
        let mut x = DeviceVector::zeros_on(&self.device(), self.shape().1)?;
        Solver::new(self)?.solve(b, &mut x).map(|_| x)
    }
}

/// Solves square systems with a method, a preconditioner and a format of its own choice.
///
/// It starts with what is quickest for the kind of matrix, and moves on to something sturdier when
/// that fails or stalls. Later solves start with what worked. Each [`Report`] tells what was done.
///
/// ```
/// use gpusparse::solve::Solver;
/// use gpusparse::{DeviceCsr, DeviceVector};
///
/// let a = DeviceCsr::from_triplets((2, 2), &[0, 0, 1, 1], &[0, 1, 0, 1], &[4.0, 1.0, 1.0, 3.0])?;
/// let (b, mut x) = (DeviceVector::upload(&[6.0, 7.0])?, DeviceVector::zeros(2)?);
/// let mut solver = Solver::new(&a)?.tolerance(1e-10);
/// assert!(solver.solve(&b, &mut x)?.method.starts_with("CG"));
///
/// solver.refresh(&(&a * 2.0))?;
/// solver.solve(&b, &mut x)?;
/// assert!((x.get(1)? - 1.0_f64).abs() < 1e-9);
/// # Ok::<(), gpusparse::Error>(())
/// ```
pub struct Solver<T: Scalar> {
    settings: Settings,
    kind: Kind,
    /// The matrix, or minus the matrix if its kind is negative.
    a: Part<T>,
    /// Those of all ranks.
    rows: usize,
    optimized: Split<T>,
    modes: Option<Modes<T>>,
    ladder: Vec<Rung>,
    /// What worked last, or else what to try first.
    chosen: Option<(Rung, Preconditioner<T>)>,
}

impl<T: Scalar> Solver<T> {
    /// Looks at `a`, and sets up its first choice.
    ///
    /// # Errors
    /// [`Error::NotSquare`], [`Error::OutOfMemory`], and [`Error::NotConverged`] for a matrix with
    /// a NaN or an infinity.
    pub fn new(a: &impl SystemMatrix<T>) -> Result<Self> {
        Self::set_up(a, None)
    }

    /// Starts with a [`Multigrid`] that has these near-null modes, unless `a` is plainly
    /// indefinite.
    ///
    /// # Errors
    /// As [`new`](Self::new), and as [`Multigrid::with_modes`] for modes that do not fit `a`.
    pub fn with_modes(a: &impl SystemMatrix<T>, modes: &Modes<T>) -> Result<Self> {
        Self::set_up(a, Some(modes.clone()))
    }

    fn set_up(a: &impl SystemMatrix<T>, modes: Option<Modes<T>>) -> Result<Self> {
        let (a, own_format) = (a.part(Internal), a.split(Internal));
        a.ranks().together(|| {
            modes.iter().try_for_each(|modes| modes.check_fit(&a))?;
            preload(&a.csr)?;
            let (kind, a) = examine(&a)?;
            let ladder = kind.ladder(&a, modes.is_some())?;
            let chosen = prepare(ladder[0], &a, modes.as_ref())?;
            let optimized = match own_format {
                Some(split) if kind.is_negative() => split.refreshed(&a)?,
                Some(split) => split,
                None => Split::optimized(&a)?,
            };
            let (settings, rows) = (Settings::default(), a.size()?.0);
            Ok(Self { settings, kind, a, rows, optimized, modes, ladder, chosen })
        })
    }

    setters!();

    /// The format in which the matrix is multiplied.
    pub fn format(&self) -> OptimizedFormat {
        self.optimized.own.format()
    }

    /// The multigrid, while that is the choice.
    pub fn multigrid(&self) -> Option<&Multigrid<T>> {
        match &self.chosen {
            Some((_, Preconditioner::Multigrid(levels))) => Some(levels),
            _ => None,
        }
    }

    /// Takes new values, whose entries must fit the pattern. The format stays, as do any
    /// aggregates and the analysis of any factors, and so does the choice while the matrix keeps
    /// its kind.
    ///
    /// # Errors
    /// As [`DeviceCsr::refresh`] and [`new`](Self::new). The solver then has the old values.
    pub fn refresh(&mut self, a: &impl SystemMatrix<T>) -> Result<()> {
        self.a.ranks().together(|| self.renew(&a.part(Internal)))
    }

    fn renew(&mut self, new: &Part<T>) -> Result<()> {
        let (kind, a) = examine(&self.a.frame().filled(new)?)?;
        let optimized = self.optimized.refreshed(&a)?;
        a.ranks().meet()?;
        let modes = self.modes.as_ref();
        if kind != self.kind {
            let ladder = kind.ladder(&a, modes.is_some())?;
            (self.chosen, self.ladder) = (prepare(ladder[0], &a, modes)?, ladder);
        } else if let Some((rung, old)) = &mut self.chosen
            && !matches!(unless_unsuited(rung.aid, &a, || old.refresh(&a))?, Ok(true))
        {
            self.chosen = prepare(*rung, &a, modes)?;
        }
        (self.kind, self.a, self.optimized) = (kind, a, optimized);
        Ok(())
    }

    /// Solves `a * x = b`. `x` is the first guess, and then the solution. A limit on the iterations
    /// that you set holds for all methods together, and the default for each.
    ///
    /// # Errors
    /// As [`Cg::solve`](super::Cg::solve). [`Error::NotConverged`] lists what was tried, and leaves
    /// the best iterate in `x`.
    pub fn solve<V: SystemVector<T>>(&mut self, b: &V, x: &mut V) -> Result<Report> {
        on_parts(b, x, |ranks, b, x| self.climb(ranks, b, x, None))
    }

    /// As [`Cg::solve_with`](super::Cg::solve_with). The iterations count on from one method to the
    /// next.
    ///
    /// # Errors
    /// As [`solve`](Self::solve).
    pub fn solve_with<V: SystemVector<T>>(
        &mut self,
        b: &V,
        x: &mut V,
        mut callback: impl FnMut(usize, f64) -> ControlFlow<()>,
    ) -> Result<Report> {
        on_parts(b, x, |ranks, b, x| self.climb(ranks, b, x, Some(&mut callback)))
    }

    fn climb(
        &mut self,
        ranks: Ranks,
        b: &DeviceVector<T>,
        x: &mut DeviceVector<T>,
        mut callback: Callback<'_>,
    ) -> Result<Outcome> {
        self.a.ranks().check_same(ranks)?;
        let b = if self.kind.is_negative() { b.scaled(-T::one())? } else { b.clone() };
        let mut ladder = self.ladder.clone();
        let start =
            self.chosen.as_ref().and_then(|(chosen, _)| ladder.iter().position(|it| it == chosen));
        ladder.rotate_left(start.unwrap_or(0));

        let (mut all, mut best, mut reasons) =
            (Report { residual: f64::INFINITY, ..Report::default() }, x.clone(), Vec::new());
        let mut lacking = Vec::new();
        for (place, &rung) in ladder.iter().enumerate() {
            if lacking.contains(&rung.aid) || !is_worth_trying(rung, &reasons) {
                continue;
            }
            if let Err(cause) = self.choose(rung)? {
                reasons.extend((rung.aid == Aid::Direct).then_some(Reason::Singular));
                lacking.push(rung.aid);
                all.given_up.push(format!("a preconditioner, since {cause}"));
                continue;
            }
            let (made, mut guess) = (all.iterations, best.clone());
            let mut counting_on = callback
                .as_mut()
                .map(|callback| move |iteration, residual| callback(made + iteration, residual));
            let counting_on = counting_on.as_mut().map(|callback| callback as _);
            let settings = self.settings_for(rung, &ladder[place + 1..], made);
            let Outcome { report, failure } =
                self.attempt(settings, &b, &mut guess, counting_on)?;
            all.history.extend(&report.history[all.history.len().min(1)..]);
            (all.iterations, all.method) = (made + report.iterations, report.method);
            // A method that has diverged does not spoil the next one's start.
            let reached = report.residual.min(report.history[0]);
            if report.residual <= report.history[0] {
                best = guess;
            }
            all.residual = reached;
            let Some(mut reason) = failure else {
                x.copy_from(&best)?;
                return Ok(Outcome { report: all, failure: None });
            };
            // The factors of a finite matrix give NaN only by a pivot of 0.
            if rung.aid == Aid::Direct && [Reason::NotFinite, Reason::Breakdown].contains(&reason) {
                reason = Reason::Singular;
            }
            all.given_up.push(format!(
                "{} after {} iterations, since {reason}",
                all.method, report.iterations
            ));
            reasons.push(reason);
            if reason == Reason::Stopped
                || !reached.is_finite()
                || self.settings.max_iterations.is_some_and(|limit| all.iterations >= limit)
            {
                break;
            }
        }

        x.copy_from(&best)?;
        ranks.meet()?;
        self.chosen = None;
        let reason = telling(&reasons);
        if !cfg!(feature = "faer")
            && suits_direct(&self.a)
            && ![Reason::Stopped, Reason::NotFinite].contains(&reason)
        {
            all.given_up.push("a direct solver, which needs this crate's feature `faer`".into());
        }
        Ok(Outcome { report: all, failure: Some(reason) })
    }

    /// Sets up the rung's preconditioner, unless the last rung had the same. The inner error is why
    /// it cannot.
    fn choose(&mut self, rung: Rung) -> Result<Result<()>> {
        let (Self { chosen, a, modes, .. }, aid) = (&mut *self, rung.aid);
        let preconditioner = unless_unsuited(aid, a, || match chosen.take() {
            Some((last, kept)) if last.aid == aid => Ok(kept),
            last => {
                drop(last);
                Preconditioner::new(aid, a, modes.as_ref())
            }
        })?;
        Ok(preconditioner.map(|it| self.chosen = Some((rung, it))))
    }

    /// For a rung that has others `ahead` of it, after so many iterations were `made`.
    fn settings_for(&self, rung: Rung, ahead: &[Rung], made: usize) -> Settings {
        // On a definite matrix this is sure to arrive, and nothing after it would do better.
        let is_sure = rung == Rung { method: Method::Cg, aid: Aid::Cholesky }
            && self.ladder.iter().all(|other| other.aid != Aid::Direct);
        let patience = match rung.method == Method::BiCgStab && rung.aid.is_multigrid() {
            true => MULTIGRID_PATIENCE,
            false => LEAST_PATIENCE + 2 * self.rows.isqrt(),
        };
        let makes_way =
            rung.aid == Aid::Nodes && ahead.first().is_some_and(|it| it.aid.is_multigrid());
        let limits = [
            self.settings.max_iterations.map(|limit| limit - made),
            makes_way.then_some(MOST_ITERATIONS_BEFORE_MULTIGRID),
        ];
        let max_iterations = limits.into_iter().flatten().min();
        Settings { max_iterations, patience: (!is_sure).then_some(patience), ..self.settings }
    }

    /// With the chosen rung.
    fn attempt(
        &self,
        settings: Settings,
        b: &DeviceVector<T>,
        x: &mut DeviceVector<T>,
        callback: Callback<'_>,
    ) -> Result<Outcome> {
        let (rung, preconditioner) = self.chosen.as_ref().expect("a rung was chosen");
        let (name, m) = preconditioner.named();
        let mut outcome = rung.method.solve(
            settings,
            System::new(self.a.ranks(), [&self.optimized, m], b)?,
            b,
            x,
            callback,
        )?;
        outcome.report.method += &format!(" with {name}");
        Ok(outcome)
    }
}

/// What nearly every first solve launches, so that a GPU can compile it side by side.
fn preload<T: Scalar>(a: &DeviceCsr<T>) -> Result<()> {
    let stream = a.begin("solve")?;
    let own = [
        elementwise::instance::<T>(),
        reduce::instance::<T>(),
        cg::instance::<T>(),
        rows::instance(),
        block_estimate::instance(),
        mirror::instance::<T>(),
        stream.expected_for(mirror::instance::<T>(), a.nnz()),
        row_sums::instance::<T, T>(),
        scan::instance(),
        diagonal::instance::<T>(),
        passes::instance::<T>(),
    ];
    stream.preload(product::programs::<T, T>(stream, a.nnz()).into_iter().chain(own))
}

/// The kind of `a`, and the matrix to solve with.
fn examine<T: Scalar>(a: &Part<T>) -> Result<(Kind, Part<T>)> {
    a.check_square("`solve`, unlike `Lsmr`,")?;
    if !a.csr.values().norm_inf()?.is_finite() {
        let (reason, attempts) = (Reason::NotFinite, String::new());
        return Err(Error::NotConverged { iterations: 0, residual: f64::NAN, reason, attempts });
    }
    let kind = Kind::of(a)?;
    Ok((kind, if kind.is_negative() { a.with(a.csr.scaled(-T::one())?) } else { a.clone() }))
}

/// None if the matrix has no such preconditioner.
fn prepare<T: Scalar>(
    rung: Rung,
    a: &Part<T>,
    modes: Option<&Modes<T>>,
) -> Result<Option<(Rung, Preconditioner<T>)>> {
    Ok(unless_unsuited(rung.aid, a, || Preconditioner::new(rung.aid, a, modes))?
        .ok()
        .map(|it| (rung, it)))
}

/// The inner errors call for another preconditioner, and the outer ones for the caller. Multigrid
/// needs more memory than the others.
fn unless_unsuited<T: Scalar, R>(
    aid: Aid,
    a: &Part<T>,
    work: impl FnOnce() -> Result<R>,
) -> Result<Result<R>> {
    // Another rank's earlier fault must not pass for one of this work.
    a.ranks().meet()?;
    let result = a.ranks().together(work);
    match result {
        Err(Error::BadPivot { .. } | Error::OnRank { .. }) | Ok(_) => Ok(result),
        Err(Error::OutOfMemory { .. }) if aid.is_multigrid() => Ok(result),
        Err(error) => Err(error),
    }
}

fn is_worth_trying(rung: Rung, failures: &[Reason]) -> bool {
    let is_indefinite = failures.contains(&Reason::NotPositiveDefinite);
    // Only a second opinion is wanted on that.
    let is_singular = failures.iter().filter(|&&reason| reason == Reason::Singular).count() > 1;
    rung.aid == Aid::Direct || !(is_singular || is_indefinite && rung.method == Method::Cg)
}

/// The reason that says most about the system.
fn telling(reasons: &[Reason]) -> Reason {
    let last = reasons.last().copied();
    let of_the_caller = last.filter(|reason| [Reason::Stopped, Reason::Limit].contains(reason));
    // A method that starts at the level of rounding may take that for singularity.
    let of_the_system =
        [Reason::Rounding, Reason::Singular].into_iter().find(|it| reasons.contains(it));
    of_the_caller.or(of_the_system).or(last).unwrap_or(Reason::Singular)
}

impl<T: Scalar> fmt::Debug for Solver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let chosen = self.chosen.as_ref().map(|(rung, it)| (rung.method, it.named().0));
        f.debug_struct("Solver")
            .field("matrix", &self.optimized.own)
            .field("kind", &self.kind)
            .field("chosen", &chosen)
            .finish()
    }
}
