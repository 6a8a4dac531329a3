//! Rows and columns by lists.

use rayon::prelude::*;
use sprs::SpIndex;

use super::row_parts::RowParts;
use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, check_shape};
use crate::kernels::algebra::columns as kernel;
use crate::primitives::{IndexList, Marks, Outline, counted_from, first_fault};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// A table of new columns may have this many elements for each entry and each listed column.
const TABLE_ALLOWANCE: usize = 8;

/// The table that gives each of `count` columns its place in `list`, or the smallest that has
/// several.
fn invert(stream: Stream, list: &IndexList, count: usize) -> Result<Result<Buffer<u32>, usize>> {
    let (mut table, launch) = (Buffer::zeros(stream, count)?, stream.tiles(list.len()));
    // SAFETY: each listed column has a word.
    let repeated: u64 = stream.read_back(|repeated| unsafe {
        kernel::invert_list(launch, list.within(count), list.len(), &mut table, repeated)
    })?;
    Ok(first_fault(repeated).map_or(Ok(table), Err))
}

/// Each method moves values bit for bit, takes lists of any index type, and may fail with
/// [`Error::OutOfMemory`]. A [`SelectionPlan`](super::SelectionPlan) repeats it for new values.
impl<T: Scalar> DeviceCsr<T> {
    /// The matrix whose element `(i, j)` is this one's `(rows[i], cols[j])`. The lists may have any
    /// order, and repeats.
    ///
    /// ```
    /// use gpusparse::{DeviceCsr, DeviceMatrix};
    ///
    /// let a = DeviceCsr::from_dense(&DeviceMatrix::upload((2, 3), &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?)?;
    /// assert_eq!(a.select(&[1, 0], &[0, 2])?.to_dense()?.to_vec()?, [4.0, 6.0, 1.0, 3.0]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::IndexOutOfRange`], and [`Error::ShapeTooLarge`] for a list of 2^31 or more.
    pub fn select<I: SpIndex>(&self, rows: &[I], cols: &[I]) -> Result<Self> {
        let stream = self.begin("select")?;
        check_shape("matrix", (rows.len(), cols.len()))?;
        let rows = IndexList::upload(stream, "row", rows, self.shape().0)?;
        self.with_columns(stream, RowParts::listed(stream, self, &rows)?, cols)
    }

    /// The rows of a list, whole. The list may have any order, and repeats.
    ///
    /// # Errors
    /// As [`select`](Self::select).
    pub fn select_rows<I: SpIndex>(&self, rows: &[I]) -> Result<Self> {
        let stream = self.begin("select_rows")?;
        RowParts::listed(stream, self, &IndexList::upload(stream, "row", rows, self.shape().0)?)?
            .to_csr()
    }

    /// The columns of a list, whole. The list may have any order, and repeats.
    ///
    /// # Errors
    /// As [`select`](Self::select).
    pub fn select_cols<I: SpIndex>(&self, cols: &[I]) -> Result<Self> {
        let stream = self.begin("select_cols")?;
        self.with_columns(stream, RowParts::whole(stream, self)?, cols)
    }

    /// `select(order, order)` of a square matrix: unknown `order[i]` becomes unknown `i`.
    ///
    /// # Errors
    /// [`Error::NotSquare`], and unless `order` is a permutation, [`Error::SizeMismatch`],
    /// [`Error::IndexOutOfRange`] or [`Error::NotAPermutation`].
    pub fn permute<I: SpIndex>(&self, order: &[I]) -> Result<Self> {
        let (stream, side) =
            (self.begin("permute")?, Error::check_square("`permute`", self.shape())?);
        Error::check_size("the length of the order", side, order.len())?;
        self.permute_by(stream, &IndexList::upload(stream, "row", order, side)?)
    }

    /// The same for a square matrix, by a list on the device that has an index for each row.
    pub(crate) fn permute_by(&self, stream: Stream, order: &IndexList) -> Result<Self> {
        assert_eq!(self.shape(), (order.len(), order.len()));
        let table = invert(stream, order, order.len())?
            .map_err(|index| Error::NotAPermutation { index })?;
        // SAFETY: the table is a permutation.
        unsafe { sorted(&RowParts::listed(stream, self, order)?, Some(&table)) }
    }

    /// The listed columns of some `parts` of this matrix.
    fn with_columns<I: SpIndex>(
        &self,
        stream: Stream,
        parts: RowParts<'_, T>,
        cols: &[I],
    ) -> Result<Self> {
        let width = self.shape().1;
        check_shape("matrix", (parts.outline.shape.0, cols.len()))?;
        let list = IndexList::upload(stream, "column", cols, width)?;
        if width > TABLE_ALLOWANCE * (self.nnz() + cols.len()) {
            let (narrow, places) = narrowed(stream, &parts, cols)?;
            let list = IndexList::upload(stream, "column", &places, narrow.shape().1)?;
            return narrow.in_columns(
                stream,
                RowParts::whole(stream, &narrow)?,
                &list,
                places.is_sorted(),
            );
        }
        self.in_columns(stream, parts, &list, cols.par_windows(2).all(|pair| pair[0] <= pair[1]))
    }

    /// The same, by a table with a place for each column.
    fn in_columns(
        &self,
        stream: Stream,
        mut parts: RowParts<'_, T>,
        list: &IndexList,
        is_ascending: bool,
    ) -> Result<Self> {
        let width = self.shape().1;
        let Ok(table) = invert(stream, list, width)? else {
            // Repeating a column is repeating a row of the transpose.
            return RowParts::listed(stream, &parts.to_csr()?.transpose()?, list)?
                .to_csr()?
                .transpose();
        };
        parts.outline.shape.1 = list.len();
        // SAFETY: the table gives different columns different places, in the order of the list.
        unsafe {
            if list.len() == width {
                return if is_ascending { parts.to_csr() } else { sorted(&parts, Some(&table)) };
            }
            let kept = without_dropped(stream, &parts.outline, parts.copy(Some(&table))?)?;
            if is_ascending { Ok(kept) } else { sorted(&RowParts::whole(stream, &kept)?, None) }
        }
    }
}

/// # Safety
/// As [`RowParts::sort`], and the new columns are inside the outline.
unsafe fn sorted<T: Scalar>(
    parts: &RowParts<'_, T>,
    new_cols: Option<&Buffer<u32>>,
) -> Result<DeviceCsr<T>> {
    // SAFETY: passed on to the caller.
    unsafe {
        let (indices, values) = parts.sort(new_cols)?;
        Ok(DeviceCsr::new(parts.outline.with_indices(indices), values))
    }
}

/// The entries whose index is not the mark of a dropped column.
///
/// # Safety
/// The other indices are inside the outline. Unless they ascend, the result is only fit to be
/// sorted.
unsafe fn without_dropped<T: Scalar>(
    stream: Stream,
    outline: &Outline,
    (indices, values): (Buffer<u32>, Buffer<T>),
) -> Result<DeviceCsr<T>> {
    // SAFETY: there is a mark per entry, and gathering follows no index.
    let (kept, all) = unsafe {
        let kept = Marks::set(stream, indices.len(), |launch, kept| {
            kernel::mark_kept(launch, &indices, indices.len(), kept)
        })?;
        (kept, outline.with_indices(indices))
    };
    let (pattern, values) = kept.gather(stream, &all, Some(&values))?;
    Ok(DeviceCsr::new(pattern, values))
}

/// The parts with only the listed columns, each once and in order, and the list's places among
/// those.
fn narrowed<T: Scalar, I: SpIndex>(
    stream: Stream,
    parts: &RowParts<'_, T>,
    cols: &[I],
) -> Result<(DeviceCsr<T>, Vec<usize>)> {
    let mut used: Vec<usize> = cols.iter().map(|&col| counted_from(0, col)).collect();
    used.par_sort_unstable();
    used.dedup();
    let places =
        cols.par_iter().map(|&col| used.partition_point(|&it| it < counted_from(0, col))).collect();
    let (shape, entries) = (parts.outline.shape, parts.outline.entries);
    let (list, (mut indices, values)) =
        (IndexList::upload(stream, "column", &used, shape.1)?, parts.copy(None)?);
    let outline =
        Outline { shape: (shape.0, used.len()), offsets: parts.outline.offsets.clone(), entries };
    // SAFETY: each index becomes a place in the ascending list, or the mark of a dropped column.
    unsafe {
        kernel::look_up_columns(
            stream.tiles(entries),
            list.within(shape.1),
            used.len(),
            entries,
            &mut indices,
        )?;
        Ok((without_dropped(stream, &outline, (indices, values))?, places))
    }
}
