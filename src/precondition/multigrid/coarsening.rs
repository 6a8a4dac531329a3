//! From one level's matrix to the next: the prolongator `P`, the restriction `R`, and `R A P`.

use super::aggregates::Aggregates;
use super::kept::{KeptAdjoint, KeptProduct};
use super::modes::Modes;
use super::smoothing::Smoothing;
use crate::error::Result;
use crate::formats::DeviceCsr;
use crate::runtime::Stream;
use crate::scalar::Scalar;

/// The size of a coarse matrix is foretold from so many of its rows.
const SAMPLED_ROWS: usize = 32;

/// Aggregates and plans, which serve any values in one pattern.
#[derive(Clone)]
pub(super) struct Coarsening<T: Scalar> {
    tentative: DeviceCsr<T>,
    /// None where `P` is the tentative prolongator.
    smoothing: Option<Smoothing>,
    /// Unless the matrix is Hermitian, `R` comes from smoothing with its adjoint.
    adjoint_smoothing: Option<(KeptAdjoint, Smoothing)>,
    restriction: KeptAdjoint,
    products: [KeptProduct; 2],
}

pub(super) struct Transfers<T> {
    pub(super) p: DeviceCsr<T>,
    pub(super) r: DeviceCsr<T>,
}

impl<T: Scalar> Coarsening<T> {
    /// None if `a` has no aggregates. `modes` become those of the next level, which is to have about
    /// `most_links` between its nodes at most.
    pub(super) fn find(
        stream: Stream,
        a: &DeviceCsr<T>,
        is_hermitian: bool,
        modes: &mut Modes<T>,
        most_links: usize,
    ) -> Result<Option<(Self, Transfers<T>)>> {
        let strength = modes.strength_in(stream, a)?;
        let aggregates = match &strength {
            Some(strength) if is_hermitian => Aggregates::by_strength(stream, strength, 1),
            _ => Aggregates::of(stream, a, modes.node_size(), is_hermitian),
        }?;
        if aggregates.count() == 0 {
            return Ok(None);
        }
        let (tentative, coarse_modes) = modes.fit(stream, &aggregates)?;
        let mut own = Self { smoothing: Some(Smoothing::new(strength)?), ..Self::plain(tentative) };
        if !is_hermitian {
            let mut kept = KeptAdjoint::default();
            let adjoint = kept.of(a)?;
            own.adjoint_smoothing =
                Some((kept, Smoothing::new(modes.strength_in(stream, &adjoint)?)?));
        }
        let mut transfers = own.transfers(stream, a)?;
        // In a graph where everything is near everything, smoothing links each aggregate to most others.
        if transfers.would_pass(a, most_links.saturating_mul(modes.count().pow(2)))? {
            own = Self::plain(own.tentative);
            transfers = own.transfers(stream, a)?;
        }
        *modes = coarse_modes;
        Ok(Some((own, transfers)))
    }

    fn plain(tentative: DeviceCsr<T>) -> Self {
        let (restriction, products) = Default::default();
        Self { tentative, smoothing: None, adjoint_smoothing: None, restriction, products }
    }

    pub(super) fn is_smoothed(&self) -> bool {
        self.smoothing.is_some()
    }

    /// How many rows there are to each of the next level.
    pub(super) fn shrinkage(&self) -> usize {
        self.tentative.shape().0 / self.tentative.shape().1
    }

    pub(super) fn transfers(&mut self, stream: Stream, a: &DeviceCsr<T>) -> Result<Transfers<T>> {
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
        a: &DeviceCsr<T>,
    ) -> Result<DeviceCsr<T>> {
        let [first, second] = &mut self.products;
        second.of(r, &first.of(a, p)?)
    }
}

impl<T: Scalar> Transfers<T> {
    /// Whether the coarse matrix would have more than so many `entries`.
    fn would_pass(&self, a: &DeviceCsr<T>, entries: usize) -> Result<bool> {
        let rows = self.r.shape().0;
        if rows * rows <= entries {
            return Ok(false);
        }
        let sample: Vec<usize> =
            (0..SAMPLED_ROWS).map(|k| (2 * k + 1) * rows / (2 * SAMPLED_ROWS)).collect();
        let sampled = self.r.select_rows(&sample)?.mul_sparse(a)?.mul_sparse(&self.p)?;
        Ok(sampled.nnz() / SAMPLED_ROWS * rows > entries)
    }
}
