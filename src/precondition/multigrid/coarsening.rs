//! From one level's matrix to the next: the prolongator `P`, the restriction `R`, and `R A P`.

use super::aggregates::Aggregates;
use super::kept::{KeptAdjoint, KeptProduct};
use super::modes::Modes;
use super::smoothing::Smoothing;
use crate::error::Result;
use crate::formats::DeviceCsr;
use crate::ranks::Part;
use crate::runtime::Stream;
use crate::scalar::Scalar;

/// The size of a coarse matrix is foretold from so many of its rows.
const SAMPLED_ROWS: usize = 32;

/// Aggregates and plans, which serve any values in one pattern.
#[derive(Clone)]
pub(super) struct Coarsening<T: Scalar> {
    tentative: Part<T>,
    /// How many rows there are to each of the next level.
    pub(super) shrinkage: usize,
    /// None where `P` is the tentative prolongator.
    smoothing: Option<Smoothing>,
    /// Unless the matrix is Hermitian, `R` comes from smoothing with its adjoint.
    adjoint_smoothing: Option<(KeptAdjoint, Smoothing)>,
    restriction: KeptAdjoint,
    products: [KeptProduct; 2],
}

pub(super) struct Transfers<T> {
    pub(super) p: Part<T>,
    pub(super) r: Part<T>,
}

impl<T: Scalar> Coarsening<T> {
    /// None if `a` has no aggregates. `modes` become those of the next level, which is to have
    /// about `most_links` between its nodes at most.
    pub(super) fn find(
        stream: Stream,
        a: &Part<T>,
        is_hermitian: bool,
        modes: &mut Modes<T>,
        most_links: usize,
    ) -> Result<Option<(Self, Transfers<T>)>> {
        let strength = modes.strength_in(stream, &a.csr)?;
        let aggregates = match &strength {
            Some(strength) if is_hermitian => Aggregates::by_strength(stream, strength, 1),
            _ => Aggregates::of(stream, &a.own()?, modes.node_size(), is_hermitian),
        }?;
        let coarse_rows = a.ranks().sum(aggregates.count() * modes.count())?;
        if coarse_rows == 0 {
            return Ok(None);
        }
        let (tentative, coarse_modes) = modes.fit(stream, &aggregates)?;
        let (tentative, shrinkage) =
            (Part::of_block(a.ranks(), tentative)?, a.size()?.0 / coarse_rows);
        let mut own = Self {
            smoothing: Some(Smoothing::new(strength)?),
            ..Self::plain(tentative, shrinkage)
        };
        if !is_hermitian {
            let mut kept = KeptAdjoint::default();
            let adjoint = kept.of(a)?;
            own.adjoint_smoothing =
                Some((kept, Smoothing::new(modes.strength_in(stream, &adjoint.csr)?)?));
        }
        let mut transfers = own.transfers(stream, a)?;
        // In a graph where everything is near everything, smoothing links each aggregate to most
        // others.
        if transfers.would_pass(a, coarse_rows, most_links.saturating_mul(modes.count().pow(2)))? {
            own = Self::plain(own.tentative, shrinkage);
            transfers = own.transfers(stream, a)?;
        }
        *modes = coarse_modes;
        Ok(Some((own, transfers)))
    }

    fn plain(tentative: Part<T>, shrinkage: usize) -> Self {
        let (restriction, products) = Default::default();
        Self {
            tentative,
            shrinkage,
            smoothing: None,
            adjoint_smoothing: None,
            restriction,
            products,
        }
    }

    pub(super) fn is_smoothed(&self) -> bool {
        self.smoothing.is_some()
    }

    pub(super) fn transfers(&mut self, stream: Stream, a: &Part<T>) -> Result<Transfers<T>> {
        let p = match &mut self.smoothing {
            Some(smoothing) => smoothing.apply(stream, a, &self.tentative)?,
            None => self.tentative.clone(),
        };
        let left = match &mut self.adjoint_smoothing {
            Some((adjoint, smoothing)) => {
                smoothing.apply(stream, &adjoint.of(a)?, &self.tentative)?
            }
            None => p.clone(),
        };
        Ok(Transfers { r: self.restriction.of(&left)?, p })
    }

    pub(super) fn coarse_matrix(
        &mut self,
        Transfers { p, r }: &Transfers<T>,
        a: &Part<T>,
    ) -> Result<Part<T>> {
        let [first, second] = &mut self.products;
        second.of(r, &first.of(a, p)?)
    }
}

impl<T: Scalar> Transfers<T> {
    /// Whether the coarse matrix, which has so many `rows`, would have more than so many `entries`.
    fn would_pass(&self, a: &Part<T>, rows: usize, entries: usize) -> Result<bool> {
        if rows.saturating_mul(rows) <= entries {
            return Ok(false);
        }
        let (own, samples) = (self.r.rows(), self.r.rows().min(SAMPLED_ROWS));
        let sample: Vec<usize> = (0..samples).map(|k| (2 * k + 1) * own / (2 * samples)).collect();
        let of_r = self.r.with(self.r.csr.select_rows(&sample)?);
        let sampled =
            of_r.times(a, DeviceCsr::mul_sparse)?.times(&self.p, DeviceCsr::mul_sparse)?;
        Ok(a.ranks().sum(sampled.csr.nnz() / samples.max(1) * own)? > entries)
    }
}
