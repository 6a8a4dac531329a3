//! What follows from a pattern's offsets alone: the row of each entry, and the rows' lengths.

use std::sync::Arc;

use super::select::Selected;
use super::{RowCounts, TILE, select};
use crate::error::Result;
use crate::formats::{Offsets, Pattern, Shape};
use crate::kernels::primitives::pattern as view;
use crate::kernels::primitives::rows::{self as kernel, GAP_STRETCH, GROUP_THREADS};
use crate::runtime::{Buffer, Stream};

/// The key of the rows at every so many entries.
#[derive(PartialEq)]
struct Every(usize);

impl Pattern {
    /// The pattern of entries that are in CSR order.
    ///
    /// # Safety
    /// The entries are inside the shape, and ascend by row and then by column. Until any duplicates
    /// are dropped, only their offsets and indices may be used.
    pub(crate) unsafe fn from_sorted(
        stream: Stream,
        shape: Shape,
        rows: &Buffer<u32>,
        cols: Buffer<u32>,
    ) -> Result<Self> {
        let entries = rows.len();
        assert_eq!(cols.len(), entries);
        let mut offsets = Offsets::new(stream, shape.0 + 1, entries)?;
        let row_groups = (offsets.len() / GAP_STRETCH).div_ceil(GROUP_THREADS);
        let launch = stream.groups(row_groups + (entries + 1).div_ceil(TILE));
        // SAFETY: the rows ascend inside the shape, so the kernel writes each offset once.
        unsafe {
            kernel::offsets_of_rows(launch, rows, entries, shape.0, row_groups, &mut offsets)?;
            Ok(Self::new(shape, offsets, cols))
        }
    }

    /// The row of every `step`-th entry, and then that of the last.
    pub(crate) fn rows_at_every(&self, stream: Stream, step: usize) -> Result<Arc<Buffer<u32>>> {
        self.derived().get_or_make(Every(step), || rows_at_every(stream, self.into(), step))
    }

    /// Spares [`rows_at_every`](Self::rows_at_every) its search.
    ///
    /// # Safety
    /// `rows` has the row of every `step`-th entry, and then a row that no entry is below.
    pub(crate) unsafe fn keep_rows_at_every(&self, step: usize, rows: Buffer<u32>) -> Result<()> {
        self.derived().get_or_make(Every(step), || Ok(rows)).map(drop)
    }

    pub(crate) fn tile_rows(&self, stream: Stream) -> Result<Arc<Buffer<u32>>> {
        self.rows_at_every(stream, TILE)
    }

    /// The row of each entry.
    pub(crate) fn entry_rows(&self, stream: Stream) -> Result<Buffer<u32>> {
        // SAFETY: the offsets are a pattern's, and the tile rows are its own.
        unsafe { entry_rows(stream, self.into(), &*self.tile_rows(stream)?) }
    }

    /// How far each row is longer than `width`.
    pub(crate) fn tail_lengths(&self, stream: Stream, width: usize) -> Result<RowCounts<'_>> {
        // No row is longer, and kernels take a signed count.
        let width = width.min(self.shape.1);
        // SAFETY: the pass covers the rows.
        unsafe {
            RowCounts::sum(stream, self.rows(), move |launch, pass| {
                kernel::count_tails(launch, self, width, pass)
            })
        }
    }

    /// The `k`-th smallest row length, counted from 0. With no rows, that is 0.
    pub(crate) fn kth_row_length(&self, stream: Stream, k: usize) -> Result<Selected> {
        let longest = self.shape.1.min(self.entries());
        // SAFETY: the pass covers the rows.
        select(stream, self.rows(), longest as u64, k, |launch, pass| unsafe {
            kernel::count_row_lengths(launch, self, pass)
        })
    }
}

/// A search that stays among the offsets, whatever they hold.
pub(super) fn rows_at_every(
    stream: Stream,
    pattern: view::Pattern<'_>,
    step: usize,
) -> Result<Buffer<u32>> {
    let count = pattern.entries / step + 2;
    if pattern.entries == 0 {
        return Buffer::zeros(stream, count);
    }
    let mut rows = Buffer::new(stream, count)?;
    // SAFETY: the pattern has an entry, and the threads cover the output.
    unsafe { kernel::find_tile_rows(stream.threads(count), pattern, step, count, &mut rows) }?;
    Ok(rows)
}

/// # Safety
/// The offsets ascend from 0 to the number of entries, and `tile_rows` are theirs.
pub(super) unsafe fn entry_rows(
    stream: Stream,
    pattern: view::Pattern<'_>,
    tile_rows: &Buffer<u32>,
) -> Result<Buffer<u32>> {
    let mut rows = Buffer::new(stream, pattern.entries)?;
    // SAFETY: the output has an element per entry.
    unsafe { kernel::expand_rows(stream.tiles(pattern.entries), pattern, tile_rows, &mut rows) }?;
    Ok(rows)
}

/// Rows whose indices are yet to be written, which the kernels that write them work from.
pub(crate) struct Outline {
    pub(crate) shape: Shape,
    pub(crate) offsets: Arc<Offsets>,
    pub(crate) entries: usize,
}

impl Outline {
    pub(crate) fn of(cols: usize, mut counts: RowCounts<'_>) -> Result<Self> {
        let offsets = Arc::new(counts.offsets()?);
        Ok(Self { shape: (offsets.len() - 1, cols), offsets, entries: counts.total() })
    }

    /// A pattern with null indices.
    pub(crate) fn view(&self) -> view::Pattern<'_> {
        let (offsets, (rows, cols)) = ((&*self.offsets).into(), self.shape);
        view::Pattern { offsets, entries: self.entries, rows, cols, ..Default::default() }
    }

    /// As [`Pattern::rows_at_every`].
    pub(crate) fn rows_at_every(&self, stream: Stream, step: usize) -> Result<Buffer<u32>> {
        rows_at_every(stream, self.view(), step)
    }

    /// # Safety
    /// As [`Pattern::new`].
    pub(crate) unsafe fn with_indices(&self, indices: Buffer<u32>) -> Pattern {
        assert_eq!(indices.len(), self.entries);
        // SAFETY: passed on to the caller.
        unsafe { Pattern::new(self.shape, self.offsets.clone(), indices) }
    }
}
