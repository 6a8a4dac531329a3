//! The few device-wide steps that every operation is made of. They know compressed rows, and no
//! format.

pub(crate) mod check;
mod indices;
mod marks;
mod reduce;
mod rows;
mod scan;
mod select;
mod sort;
mod views;

pub(crate) use indices::{IndexList, as_given, counted_from, range_within};
pub(crate) use marks::Marks;
pub(crate) use reduce::Stretches;
pub(crate) use rows::Outline;
pub(crate) use scan::RowCounts;
pub(crate) use select::select;
pub(crate) use sort::{Records, Sorted};

pub(crate) use crate::kernels::primitives::basics::{Divisor, TILE};
use crate::runtime::{Launch, Stream};

impl Stream {
    /// A group per tile of `len` items.
    pub(crate) fn tiles(self, len: usize) -> Launch<'static> {
        self.groups(len.div_ceil(TILE))
    }
}

/// The size of the fewest equal parts of at most `most` that cover `whole`. Neither is 0.
pub(crate) fn even_part(whole: usize, most: usize) -> usize {
    whole.div_ceil(whole.div_ceil(most))
}
