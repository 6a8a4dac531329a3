//! How a reduction splits its array among groups.

use super::TILE;
use crate::runtime::Stream;

/// Equal stretches that cover an array, one for each group.
#[derive(Clone, Copy)]
pub(crate) struct Stretches {
    pub(crate) len: usize,
    pub(crate) count: usize,
}

impl Stretches {
    /// Enough to fill the device twice over, which is few enough for one group to join their
    /// totals.
    pub(crate) fn cover(stream: Stream, elements: usize, group_threads: usize) -> Self {
        Self::at_most(2 * stream.tuning().resident_groups(group_threads), elements)
    }

    pub(crate) fn at_most(most: usize, elements: usize) -> Self {
        let len = elements.div_ceil(most).max(1).next_multiple_of(TILE);
        Self { len, count: elements.div_ceil(len) }
    }
}
