//! CSR in panels of columns, for a matrix that gathers from more of `x` than a cache holds.
//! A *panel* is a matrix of the same shape that holds the entries of one range of columns.

use crate::error::Result;
use crate::formats::DeviceCsr;
use crate::kernels::product::panels as kernel;
use crate::primitives::Marks;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

const SECTOR_BYTES: usize = 32;
/// Each panel reads every row's offset and updates `y`, so a row needs this many entries for it.
const PANEL_ROW_ENTRIES: usize = 2;
/// Each panel also takes a pass over all indices to make.
const MOST_PANELS: usize = 64;

impl<T: Scalar> DeviceCsr<T> {
    /// How many panels to make, if this matrix's gathers would miss the cache and theirs would not.
    pub(super) fn paying_panels(&self, stream: Stream) -> Result<Option<usize>> {
        let ((rows, cols), cached_bytes) = (self.shape(), stream.tuning().cached_bytes);
        let fitting = (cols * size_of::<T>()).div_ceil(cached_bytes);
        let count = fitting.min(self.nnz() / (PANEL_ROW_ENTRIES * rows)).min(MOST_PANELS);
        let panels_fit = count >= 2 && 3 * count >= 2 * fitting;
        // The run of entries by which the matrix is judged. At worst it reads several caches'
        // worth.
        let window = 4 * cached_bytes / SECTOR_BYTES;
        // Where each element of `x` is read only once, no cache helps.
        let reuses_x = self.nnz() >= window.max(2 * cols);
        let pays =
            panels_fit && reuses_x && self.bytes_read_by(stream, window)? >= 3 * cached_bytes / 2;
        Ok(pays.then_some(count))
    }

    pub(super) fn to_panels(&self, stream: Stream, count: usize) -> Result<Vec<Self>> {
        let width = self.shape().1.div_ceil(count);
        let panel = |index: usize| {
            // SAFETY: there is a mark per entry.
            let inside = unsafe {
                Marks::set(stream, self.nnz(), |launch, inside| {
                    kernel::mark_panel(launch, &self.pattern, index * width, width, inside)
                })
            }?;
            self.keep(stream, &inside)
        };
        (0..count).map(panel).collect()
    }

    /// How much of `x` a `window` of entries in the middle of the matrix reads.
    fn bytes_read_by(&self, stream: Stream, window: usize) -> Result<usize> {
        let (first, sector_cols) = ((self.nnz() - window) / 2, SECTOR_BYTES / size_of::<T>());
        let sectors = self.shape().1.div_ceil(sector_cols);
        let mut touched = Buffer::zeros(stream, sectors)?;
        let (launch, indices) = (stream.tiles(window), &self.pattern.indices);
        // SAFETY: the window lies among the entries, and each sector has a word and a mark.
        let marks = unsafe {
            kernel::touch_sectors(launch, indices, first, window, sector_cols, &mut touched)?;
            Marks::set(stream, sectors, |launch, marks| {
                kernel::mark_touched(launch, &touched, sectors, marks)
            })
        }?;
        Ok(marks.count() * SECTOR_BYTES)
    }
}
