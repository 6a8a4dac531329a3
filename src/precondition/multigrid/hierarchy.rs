//! Setting up the levels, for the first time or for new values.

use super::coarsening::{Coarsening, Transfers};
use super::cycle::{Level, Recipe};
use super::modes::Modes;
use super::scaling::{Scaling, rounded};
use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceVector};
use crate::kernels::precondition::multigrid::scaling::MOST_DENSE_ROWS;
use crate::ranks::{Part, Ranks, Shares, Split};
use crate::runtime::Stream;
use crate::scalar::Scalar;

/// A level may have as many links between nodes as the one above it, or this part of the finest's.
const FREE_PART: usize = 4;
/// A smaller matrix stays in the cache, and no format would repay the search for it.
const LEAST_OPTIMIZED_ENTRIES: usize = 1 << 19;
/// Aggregates stay within a rank. So a level with fewer rows, in all or to a rank, goes to every
/// rank whole. That also spares its messages.
const LEAST_SHARED_ROWS: usize = 4000;
const LEAST_RANK_ROWS: usize = 32;

#[derive(Clone)]
pub(super) struct Hierarchy<T: Scalar> {
    pub(super) is_hermitian: bool,
    /// What the finest level's rows were multiplied by.
    pub(super) row_factors: DeviceVector<T>,
    pub(super) levels: Vec<Level<T>>,
    pub(super) coarsest: Option<DeviceCsr<T>>,
    /// The depth from which each rank has the whole of every level, and how its rows were shared.
    pub(super) gathered: Option<(usize, Shares)>,
    /// The rows and entries of every matrix, the coarsest too.
    pub(super) sizes: Vec<(usize, usize)>,
    /// One for each level that has transfers.
    coarsenings: Vec<Coarsening<T>>,
}

/// Where the aggregates come from.
pub(super) enum Source<'a, T: Scalar> {
    Modes {
        modes: Modes<T>,
        free_links: usize,
    },
    /// A hierarchy of the same pattern and symmetry, which also lends its plans and formats.
    Old(&'a Hierarchy<T>),
}

impl<T: Scalar> Hierarchy<T> {
    pub(super) fn build(
        stream: Stream,
        mut a: Part<T>,
        is_hermitian: bool,
        mut source: Source<'_, T>,
    ) -> Result<Self> {
        let mut scaling = Scaling::of_finest(stream, &a.csr)?;
        let mut own = Self {
            is_hermitian,
            row_factors: scaling.inverses.clone(),
            levels: Vec::new(),
            coarsest: None,
            gathered: None,
            sizes: Vec::new(),
            coarsenings: Vec::new(),
        };
        loop {
            let depth = own.levels.len();
            let (ranks, (rows, entries)) = (a.ranks(), a.size()?);
            own.sizes.push((rows, entries));
            if !ranks.is_alone() && rows <= LEAST_SHARED_ROWS.max(LEAST_RANK_ROWS * ranks.size()) {
                own.gathered = Some((depth, Shares::of(ranks, a.rows())?));
                (a, scaling, source) = (a.whole()?, scaling.whole(ranks)?, source.whole(ranks)?);
            }
            if rows <= MOST_DENSE_ROWS {
                own.coarsest = Some(scaling.invert(stream, &a.csr)?);
                return Ok(own);
            }
            let found = source.coarsen(stream, &a, &own)?;
            let recipe = Recipe::new(depth == 0, is_hermitian, found.as_ref().map(|it| &it.0));
            let level_with = |transfers| -> Result<Level<T>> {
                let a = source.for_products(depth, &scaling.of_matrix(stream, &a)?)?;
                Ok(Level { a, recipe, transfers })
            };
            let Some((mut coarsening, transfers)) = found else {
                own.levels.push(level_with(None)?);
                return Ok(own);
            };

            let coarse = coarsening.coarse_matrix(&transfers, &a)?;
            let coarse_scaling = scaling.next(stream, &transfers.r, &coarse.csr)?;
            let r = scaling.of_restriction(stream, &transfers.r, &coarse_scaling)?;
            let p = rounded(stream, &transfers.p, None, None)?;
            drop(transfers);
            // A cycle multiplies by each of these only once, so no other format would repay its
            // making.
            own.levels.push(level_with(Some([Split::in_csr(&r)?, Split::in_csr(&p)?]))?);
            own.coarsenings.push(coarsening);
            (a, scaling) = (coarse, coarse_scaling);
        }
    }
}

impl<T: Scalar> Source<'_, T> {
    pub(super) fn of(modes: &Modes<T>) -> Self {
        Self::Modes { modes: modes.clone(), free_links: 0 }
    }

    /// For a level that every rank has whole.
    fn whole(self, ranks: Ranks) -> Result<Self> {
        let Self::Modes { modes, free_links } = self else { return Ok(self) };
        Ok(Self::Modes { modes: modes.whole(ranks)?, free_links })
    }

    /// The way down from `a`, which is the next level of the hierarchy `so_far`, if there is one.
    fn coarsen(
        &mut self,
        stream: Stream,
        a: &Part<T>,
        so_far: &Hierarchy<T>,
    ) -> Result<Option<(Coarsening<T>, Transfers<T>)>> {
        let depth = so_far.levels.len();
        match self {
            Self::Modes { modes, free_links } => {
                let links = so_far.sizes[depth].1 / modes.node_size().pow(2);
                *free_links = (links / FREE_PART).max(*free_links);
                Coarsening::find(stream, a, so_far.is_hermitian, modes, links.max(*free_links))
            }
            Self::Old(old) => {
                let again = |mut it: Coarsening<T>| it.transfers(stream, a).map(|made| (it, made));
                old.coarsenings.get(depth).cloned().map(again).transpose()
            }
        }
    }

    /// The matrix at `depth` in the format that it had, or else in its fastest.
    fn for_products(&self, depth: usize, a: &Part<T::Single>) -> Result<Split<T::Single>> {
        match self {
            Self::Old(old) => old.levels[depth].a.refreshed(a),
            _ if a.csr.nnz() < LEAST_OPTIMIZED_ENTRIES => Split::in_csr(a),
            _ => Split::optimized(a),
        }
    }
}
