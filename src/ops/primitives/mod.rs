//! The few device-wide steps that every operation is made of.

mod marks;
mod rows;
mod scan;
mod select;
mod sort;
mod tiling;

pub(super) use marks::{Marks, NewMarks};
pub(super) use scan::{PrefixPass, RowCounts};
pub(super) use select::{SelectPass, select};
pub(super) use sort::Records;
pub(super) use tiling::{Tiling, even_part};

use crate::runtime::{Launch, Stream};

/// The entries that one group takes: `TILE` of `kernels/primitives/basics.h`.
pub(super) const TILE: usize = 1024;
/// `GROUP_THREADS` of the kernel files that do not set their own.
pub(super) const GROUP_THREADS: usize = 128;

impl Stream {
    /// A group per tile of `len` items.
    pub(super) fn tiles(self, len: usize) -> Launch {
        self.groups(len.div_ceil(TILE))
    }

    /// A thread per item, for kernels whose items each take many dependent loads.
    pub(super) fn threads(self, len: usize) -> Launch {
        self.groups(len.div_ceil(GROUP_THREADS))
    }
}
