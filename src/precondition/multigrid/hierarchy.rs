//! Setting up the levels, for the first time or for new values.

use super::coarsening::Coarsening;
use super::cycle::{Level, Recipe};
use super::modes::Modes;
use super::scaling::{Scaling, rounded};
use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceVector};
use crate::kernels::precondition::multigrid::scaling::MOST_DENSE_ROWS;
use crate::ranks::{Part, Shares, Split};
use crate::runtime::Stream;
use crate::scalar::Scalar;

/// A level may have as many links between nodes as the one above it, or this part of the finest's.
const FREE_PART: usize = 4;
/// A smaller matrix stays in the cache, and no format would repay the search for it.
const LEAST_OPTIMIZED_ENTRIES: usize = 1 << 19;
/// Aggregates stay within a rank. So a level with fewer rows, in all or to a rank, goes to every rank
/// whole. That also spares its messages.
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
    Modes(Modes<T>),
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
        let (row_factors, (levels, sizes, coarsenings)) =
            (scaling.inverses.clone(), Default::default());
        let mut own = Self {
            is_hermitian,
            row_factors,
            levels,
            coarsest: None,
            gathered: None,
            sizes,
            coarsenings,
        };
        let mut free_links = 0;
        loop {
            let depth = own.levels.len();
            let (ranks, (rows, entries)) = (a.ranks(), a.size()?);
            own.sizes.push((rows, entries));
            if !ranks.is_alone() && rows <= LEAST_SHARED_ROWS.max(LEAST_RANK_ROWS * ranks.size()) {
                own.gathered = Some((depth, Shares::of(ranks, a.rows())?));
                (a, scaling) = (a.whole()?, scaling.whole(ranks)?);
                if let Source::Modes(modes) = &mut source {
                    *modes = modes.whole(ranks)?;
                }
            }
            if rows <= MOST_DENSE_ROWS {
                own.coarsest = Some(scaling.invert(stream, &a.csr)?);
                return Ok(own);
            }
            let (found, old) = match &mut source {
                Source::Modes(modes) => {
                    let links = entries / modes.node_size().pow(2);
                    free_links = free_links.max(links / FREE_PART);
                    (
                        Coarsening::find(stream, &a, is_hermitian, modes, links.max(free_links))?,
                        None,
                    )
                }
                Source::Old(old) => {
                    let again =
                        |mut it: Coarsening<T>| it.transfers(stream, &a).map(|made| (it, made));
                    (
                        old.coarsenings.get(depth).cloned().map(again).transpose()?,
                        Some(&old.levels[depth]),
                    )
                }
            };
            let recipe = Recipe::new(depth == 0, is_hermitian, found.as_ref().map(|it| &it.0));
            let level_with = |transfers| -> Result<Level<T>> {
                let a = for_products(&scaling.of_matrix(stream, &a)?, old.map(|level| &level.a))?;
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
            // A cycle multiplies by each of these only once, so no other format would repay its making.
            own.levels.push(level_with(Some([Split::in_csr(&r)?, Split::in_csr(&p)?]))?);
            own.coarsenings.push(coarsening);
            (a, scaling) = (coarse, coarse_scaling);
        }
    }
}

/// In the format of an `old` matrix of its pattern, or else in its fastest.
fn for_products<S: Scalar>(a: &Part<S>, old: Option<&Split<S>>) -> Result<Split<S>> {
    match old {
        Some(old) => old.refreshed(a),
        None if a.csr.nnz() < LEAST_OPTIMIZED_ENTRIES => Split::in_csr(a),
        None => Split::optimized(a),
    }
}
