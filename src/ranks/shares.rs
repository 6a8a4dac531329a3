//! Which rank has which rows, columns or elements.

use std::ops::Range;
use std::sync::Arc;

use super::Ranks;
use crate::error::Result;

/// Even shares start at multiples of this, so that they cut no node of up to 6 unknowns. That is
/// only where each has so many such units.
const WHOLE_NODES: usize = 60;
const LEAST_UNITS: usize = 8;

/// A run of consecutive indices for each rank, which may be empty.
#[derive(Clone, PartialEq)]
pub(crate) struct Shares {
    pub(crate) ranks: Ranks,
    /// One more than there are ranks.
    starts: Arc<[usize]>,
}

impl Shares {
    /// Those in which this rank has so many of its `own`.
    pub(crate) fn of(ranks: Ranks, own: usize) -> Result<Self> {
        let add = |end: &mut usize, count: usize| {
            *end += count;
            Some(*end)
        };
        let counts = ranks.gather(&[own])?;
        Ok(Self { ranks, starts: [0].into_iter().chain(counts).scan(0, add).collect() })
    }

    pub(crate) fn even(ranks: Ranks, total: usize) -> Self {
        let unit = if total / ranks.size() >= LEAST_UNITS * WHOLE_NODES { WHOLE_NODES } else { 1 };
        let exact = |rank: usize| (total as u128 * rank as u128 / ranks.size() as u128) as usize;
        let starts = (0..ranks.size()).map(|rank| exact(rank) / unit * unit);
        Self { ranks, starts: starts.chain([total]).collect() }
    }

    pub(crate) fn total(&self) -> usize {
        self.starts[self.ranks.size()]
    }

    pub(crate) fn own(&self) -> Range<usize> {
        self.starts[self.ranks.rank()]..self.starts[self.ranks.rank() + 1]
    }

    /// The rank that has an index below the total.
    pub(crate) fn owner(&self, index: usize) -> usize {
        self.starts.partition_point(|&start| start <= index) - 1
    }
}
