//! Which links of a graph matter. `kernels/precondition/multigrid/strength.hip` has the rules.

use super::row_teams::in_teams;
use crate::error::Result;
use crate::formats::{DeviceCsr, Pattern};
use crate::kernels::precondition::multigrid::strength as kernel;
use crate::primitives::Marks;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// A square matrix, or a rank's part of one, as a graph, with the threshold of each node.
pub(super) struct Strength<'a, T> {
    stream: Stream,
    graph: &'a DeviceCsr<T>,
    thresholds: Buffer<f64>,
}

impl<'a, T: Scalar> Strength<'a, T> {
    pub(super) fn of(stream: Stream, graph: &'a DeviceCsr<T>) -> Result<Self> {
        let mut thresholds = Buffer::new(stream, graph.shape().0)?;
        let (launch, teams) = in_teams(stream, &graph.pattern);
        // SAFETY: the teams cover the nodes.
        unsafe { kernel::find_thresholds(launch, teams, &graph.values, &mut thresholds) }?;
        Ok(Self { stream, graph, thresholds })
    }

    /// The links on which both nodes depend. No node has more than a few hundred.
    pub(super) fn strong_links(&self) -> Result<Pattern> {
        Ok(self.mark(true)?.gather::<T>(self.stream, &self.graph.pattern, None)?.0)
    }

    /// The diagonal and the links on which each row depends, unless those are all entries.
    pub(super) fn needed_entries(&self) -> Result<Option<(Marks, Pattern)>> {
        let needed = self.mark(false)?;
        if needed.count() == needed.len() {
            return Ok(None);
        }
        let (pattern, _) = needed.gather::<T>(self.stream, &self.graph.pattern, None)?;
        Ok(Some((needed, pattern)))
    }

    fn mark(&self, only_strong: bool) -> Result<Marks> {
        let (DeviceCsr { pattern, values }, thresholds) = (self.graph, &self.thresholds);
        let tile_rows = pattern.tile_rows(self.stream)?;
        // SAFETY: there is a mark per entry, and a threshold per row.
        unsafe {
            Marks::set(self.stream, pattern.entries(), |launch, marks| {
                kernel::mark_links(
                    launch,
                    pattern,
                    values,
                    &tile_rows,
                    thresholds,
                    only_strong,
                    marks,
                )
            })
        }
    }

    /// Spreads labels by one link, which must pass this `part` of its node's threshold.
    pub(super) fn join_heaviest(&self, labels: &Buffer<u32>, part: f64) -> Result<Buffer<u32>> {
        assert_eq!(labels.len(), self.thresholds.len());
        let (mut joined, values) = (Buffer::new(self.stream, labels.len())?, &self.graph.values);
        let (launch, teams) = in_teams(self.stream, &self.graph.pattern);
        // SAFETY: each array has an element per node.
        unsafe {
            kernel::join_heaviest(
                launch,
                teams,
                values,
                &self.thresholds,
                part,
                labels,
                &mut joined,
            )
        }?;
        Ok(joined)
    }
}
