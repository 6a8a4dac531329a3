//! The few device-wide steps that every operation is made of. They know compressed rows, and no
//! format.

mod by_columns;
pub(crate) mod check;
mod digits;
mod indices;
mod marks;
mod reduce;
mod rows;
mod scan;
mod select;
mod sort;
mod views;

#[cfg(feature = "mpi")]
pub(crate) use indices::check_indices;
pub(crate) use indices::{IndexList, as_given, counted_from, range_within};
pub(crate) use marks::Marks;
pub(crate) use reduce::Stretches;
pub(crate) use rows::Outline;
pub(crate) use scan::RowCounts;
pub(crate) use select::select;
pub(crate) use sort::{Records, Sorted, sort_programs};

pub(crate) use crate::kernels::primitives::basics::{Divisor, TILE};
use crate::runtime::{Launch, Stream};

impl Stream {
    /// A group per tile of `len` items.
    pub(crate) fn tiles(self, len: usize) -> Launch<'static> {
        self.groups(len.div_ceil(TILE))
    }
}

/// The position of the first fault, from a word in which a kernel has left the largest complement.
pub(crate) fn first_fault(word: u64) -> Option<usize> {
    (word != 0).then_some(!word as usize)
}

/// The size of the fewest equal parts of at most `most` that cover `whole`. Neither is 0.
pub(crate) fn even_part(whole: usize, most: usize) -> usize {
    whole.div_ceil(whole.div_ceil(most))
}
