//! The ways to solve a system, from the quickest to the sturdiest.

use super::driver::{Outcome, solve};
use super::settings::{Callback, Settings};
use super::system::System;
use super::{BiCgStab, Cg, Gmres, Minres};
use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceVector};
use crate::precondition::{BlockJacobi, Ic0, Identity, Ilu0, Jacobi, LinearMap, Modes, Multigrid};
use crate::ranks::Part;
use crate::scalar::Scalar;

/// The factors of a larger matrix may take minutes, or more memory than the host has.
const MOST_DIRECT_ROWS: usize = 100_000;
const MOST_DIRECT_ENTRIES: usize = 3_000_000;
/// The longest restart, and the most bytes that each of its two sets of vectors may take.
const LONG_RESTART: usize = 100;
const BASIS_BYTES: usize = 2 << 30;
/// With fewer rows, the other preconditioners need too few iterations for multigrid to gain.
const LEAST_MULTIGRID_ROWS: usize = 1000;
/// With fewer entries, multigrid's set-up is bound by its launches, and Jacobi often ends sooner.
const LEAST_ENTRIES_FOR_MULTIGRID_FIRST: usize = 1_000_000;
/// Jacobi is slow where most rows add up to less than this part of their diagonal.
const SMALL_ROW_SUM: f64 = 0.01;

/// What a matrix shows at a glance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// Hermitian, with a diagonal of this one sign.
    PerhapsDefinite {
        is_negative: bool,
    },
    Hermitian,
    General,
}

impl Kind {
    /// For a square matrix whose entries are finite.
    pub(super) fn of<T: Scalar>(a: &Part<T>) -> Result<Self> {
        if !a.is_nearly_hermitian()? {
            return Ok(Self::General);
        }
        let (diagonal, zero) = (a.csr.diagonal()?.real_part()?, T::real(0.0));
        let is_positive = a.ranks().all(diagonal.min()?.is_none_or(|least| least > zero))?;
        let is_negative =
            !is_positive && a.ranks().all(diagonal.max()?.is_none_or(|most| most < zero))?;
        Ok(if is_positive || is_negative {
            Self::PerhapsDefinite { is_negative }
        } else {
            Self::Hermitian
        })
    }

    pub(super) fn is_negative(self) -> bool {
        self == Self::PerhapsDefinite { is_negative: true }
    }

    pub(super) fn ladder<T: Scalar>(self, a: &Part<T>, has_modes: bool) -> Result<Vec<Rung>> {
        use {Aid::*, Method::*};
        let (rows, entries) = a.size()?;
        let restart = Gmres(
            (BASIS_BYTES / size_of::<T>() / rows.div_ceil(a.ranks().size()).max(1))
                .clamp(10, LONG_RESTART),
        );
        let mut rungs = match self {
            Self::PerhapsDefinite { .. } => {
                vec![(Cg, Nodes), (Cg, Cholesky), (Minres, Moduli), (restart, Lu)]
            }
            Self::Hermitian => vec![(Minres, Moduli), (restart, Lu), (Minres, Nothing)],
            Self::General => {
                vec![(BiCgStab, Nodes), (BiCgStab, Lu), (restart, Lu), (restart, Nothing)]
            }
        };
        if self != Self::Hermitian && (has_modes || rows >= LEAST_MULTIGRID_ROWS) {
            let multigrid = (rungs[0].0, Levels { is_hermitian: self != Self::General });
            rungs.insert(
                if has_modes || calls_for_multigrid(a, entries)? { 0 } else { 1 },
                multigrid,
            );
        }
        rungs.extend((cfg!(feature = "faer") && suits_direct(a)).then_some((Gmres(10), Direct)));
        Ok(rungs.into_iter().map(|(method, aid)| Rung { method, aid }).collect())
    }
}

/// Whether `a` is large, and nearly annihilates a constant in most of its rows.
fn calls_for_multigrid<T: Scalar>(a: &Part<T>, entries: usize) -> Result<bool> {
    if entries < LEAST_ENTRIES_FOR_MULTIGRID_FIRST {
        return Ok(false);
    }
    let mut margins = a.csr.diagonal()?.modulus()?;
    margins.axpby(T::real(-1.0), &a.csr.row_sums()?.modulus()?, T::real(SMALL_ROW_SUM))?;
    Ok(a.ranks().sum(margins.signs()?.sum()?)? > T::real(0.0))
}

pub(super) fn suits_direct<T: Scalar>(a: &Part<T>) -> bool {
    a.ranks().is_alone() && a.rows() <= MOST_DIRECT_ROWS && a.csr.nnz() <= MOST_DIRECT_ENTRIES
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rung {
    pub(super) method: Method,
    pub(super) aid: Aid,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    Cg,
    Minres,
    BiCgStab,
    Gmres(usize),
}

impl Method {
    pub(super) fn solve<T: Scalar>(
        self,
        settings: Settings,
        system: System<'_, T>,
        b: &DeviceVector<T>,
        x: &mut DeviceVector<T>,
        callback: Callback<'_>,
    ) -> Result<Outcome> {
        match self {
            Self::Cg => solve(&Cg::new(), settings, system, b, x, callback),
            Self::Minres => solve(&Minres::new(), settings, system, b, x, callback),
            Self::BiCgStab => solve(&BiCgStab::new(), settings, system, b, x, callback),
            // Kept vectors also spare the last product with a preconditioner whose errors are
            // large.
            Self::Gmres(restart) => {
                solve(&Gmres::new().restart(restart).flexible(), settings, system, b, x, callback)
            }
        }
    }
}

/// A preconditioner to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Aid {
    Nothing,
    /// The diagonal, or the blocks on it if the nodes have several unknowns.
    Nodes,
    /// The sums of each row's moduli, which are positive whatever the diagonal.
    Moduli,
    /// Multigrid.
    Levels {
        is_hermitian: bool,
    },
    Cholesky,
    Lu,
    Direct,
}

impl Aid {
    pub(super) fn is_multigrid(self) -> bool {
        matches!(self, Self::Levels { .. })
    }
}

pub(super) enum Preconditioner<T: Scalar> {
    Multigrid(Multigrid<T>),
    Ic0(Ic0<T>),
    Ilu0(Ilu0<T>),
    /// One that is made anew for new values, with its name.
    Other(&'static str, Box<dyn LinearMap<T> + Send + Sync>),
}

impl<T: Scalar> Preconditioner<T> {
    /// Fails where the matrix has no such preconditioner.
    pub(super) fn new(aid: Aid, a: &Part<T>, modes: Option<&Modes<T>>) -> Result<Self> {
        Ok(match aid {
            Aid::Nothing => Self::Other("no preconditioner", Box::new(Identity)),
            Aid::Nodes => {
                let (own, has_no_rows) = (a.own()?, a.rows() == 0 && !a.ranks().is_alone());
                match BlockJacobi::new(&own)? {
                    blocks if a.ranks().all(has_no_rows || blocks.size() > 1)? => {
                        Self::Other("block Jacobi", Box::new(blocks))
                    }
                    _ => Self::Other("Jacobi", Box::new(Jacobi::new(&own)?)),
                }
            }
            Aid::Moduli => {
                let sums = DeviceCsr::from_diagonal(&a.csr.sum_rows(true)?)?;
                Self::Other("the rows' moduli", Box::new(Jacobi::new(&sums)?))
            }
            Aid::Levels { is_hermitian } => {
                Self::Multigrid(Multigrid::set_up(a, modes, is_hermitian)?)
            }
            Aid::Cholesky => Self::Ic0(Ic0::new(&a.own()?)?),
            Aid::Lu => Self::Ilu0(Ilu0::new(&a.own()?)?),
            Aid::Direct => Self::Other("faer's sparse LU", direct(&a.csr)?),
        })
    }

    /// For new values of the same kind, which share the pattern. Returns false where it is as quick
    /// to start again.
    pub(super) fn refresh(&mut self, a: &Part<T>) -> Result<bool> {
        match self {
            Self::Multigrid(levels) => {
                levels.renewed(a, None).map(|new| *levels = new).map(|()| true)
            }
            Self::Ic0(factors) => factors.refresh(&a.own()?).map(|()| true),
            Self::Ilu0(factors) => factors.refresh(&a.own()?).map(|()| true),
            Self::Other(..) => Ok(false),
        }
    }

    pub(super) fn named(&self) -> (&'static str, &dyn LinearMap<T>) {
        match self {
            Self::Multigrid(levels) => ("multigrid", levels),
            Self::Ic0(factors) => ("IC(0)", factors),
            Self::Ilu0(factors) => ("ILU(0)", factors),
            Self::Other(name, map) => (name, &**map),
        }
    }
}

#[cfg(feature = "faer")]
use super::direct::factor as direct;

#[cfg(not(feature = "faer"))]
fn direct<T: Scalar>(_: &DeviceCsr<T>) -> Result<Box<dyn LinearMap<T> + Send + Sync>> {
    unreachable!("without faer, no ladder has this rung")
}
