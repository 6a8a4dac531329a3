//! CSR in panels of columns, for a matrix that gathers from more of `x` than a cache holds.
//! A *panel* is a matrix of the same shape that holds the entries of one range of columns.

use super::primitives::{Marks, NewMarks};
use super::product::Product;
use super::spmv::RowProduct;
use crate::formats::Pattern;
use crate::runtime::{Buffer, Stream, kernels};
use crate::{BlockShape, DeviceCsr, Result, Scalar};

kernels! {
    PANELS;
    fn touch_sectors(
        indices: &Buffer<i32>, first: usize, entries: usize, sector_cols: u32,
        touched: &mut Buffer<u64>,
    );
    fn mark_touched(touched: &Buffer<u64>, sectors: usize, marks: NewMarks);
    fn mark_panel(csr: &Pattern, first_col: u32, cols: u32, inside: NewMarks);
}

/// About as much of `x` as a large GPU's cache keeps while the matrix streams through it.
const CACHED_BYTES: usize = 24 << 20;
const SECTOR_BYTES: usize = 32;
/// The run of entries by which a matrix is judged. At worst it reads several caches' worth.
const WINDOW: usize = 4 * CACHED_BYTES / SECTOR_BYTES;
/// Each panel reads every row's offset and updates `y`, so a row needs this many entries for it.
const PANEL_ROW_ENTRIES: usize = 2;
/// Each panel also takes a pass over all indices to make.
const MOST_PANELS: usize = 64;

impl<T: Scalar> DeviceCsr<T> {
    /// The matrix in panels, if its gathers would miss the cache and those of the panels would not.
    pub(super) fn to_panels(&self, stream: Stream) -> Result<Option<Vec<Self>>> {
        let (csr, (rows, cols)) = (&*self.pattern, self.shape());
        let fitting = (cols * size_of::<T>()).div_ceil(CACHED_BYTES);
        let count = fitting.min(self.nnz() / (PANEL_ROW_ENTRIES * rows)).min(MOST_PANELS);
        let panels_fit = count >= 2 && 3 * count >= 2 * fitting;
        // Where each element of `x` is read only once, no cache helps.
        let reuses_x = self.nnz() >= WINDOW.max(2 * cols);
        if !panels_fit || !reuses_x || self.bytes_read_by_window(stream)? < 3 * CACHED_BYTES / 2 {
            return Ok(None);
        }
        let width = cols.div_ceil(count);
        let panel = |first_col: usize| {
            // SAFETY: there is a mark per entry.
            let inside = Marks::set(stream, self.nnz(), |launch, inside| unsafe {
                mark_panel(launch, csr, first_col as u32, width as u32, inside)
            })?;
            self.keep(stream, &inside)
        };
        (0..cols).step_by(width).map(panel).collect::<Result<_>>().map(Some)
    }

    /// How much of `x` the entries in the middle of the matrix read.
    fn bytes_read_by_window(&self, stream: Stream) -> Result<usize> {
        let (first, sector_cols) = ((self.nnz() - WINDOW) / 2, SECTOR_BYTES / size_of::<T>());
        let sectors = self.shape().1.div_ceil(sector_cols);
        let mut touched = Buffer::new(stream, sectors)?.zeroed(stream)?;
        let (launch, indices) = (stream.tiles(WINDOW), &self.pattern.indices);
        // SAFETY: the window lies among the entries, and each sector has a word and a mark.
        let marks = unsafe {
            touch_sectors(launch, indices, first, WINDOW, sector_cols as u32, &mut touched)?;
            Marks::set(stream, sectors, |launch, marks| {
                mark_touched(launch, &touched, sectors, marks)
            })
        }?;
        Ok(marks.count * SECTOR_BYTES)
    }
}

/// The product with a vector.
pub(super) fn multiply_panels<T: Scalar>(
    panels: &[DeviceCsr<T>],
    product: &mut Product<'_, T>,
) -> Result<()> {
    let prepared = panels.iter().map(|DeviceCsr { pattern, values }| {
        RowProduct::prepare(pattern, values, BlockShape::SINGLE, product)?.loaded(product)
    });
    for panel in prepared.collect::<Result<Vec<_>>>()? {
        panel.run(product)?;
        product.beta = T::one();
    }
    Ok(())
}
