//! Matrices whose every row is a run of one row of another: submatrices, triangles and lists of
//! rows.

use std::ops::RangeBounds;
use std::sync::Arc;

use crate::error::Result;
use crate::formats::{DeviceCsr, Offsets, check_shape};
use crate::kernels::algebra::row_parts::{self as kernel, Choice, Parts};
use crate::kernels::algebra::sort_rows::{self, Side, Sides};
use crate::primitives::{IndexList, Outline, RowCounts, TILE, range_within};
use crate::runtime::{Buffer, Stream, View};
use crate::scalar::Scalar;

/// Runs of the rows of a matrix, measured but not yet moved.
pub(super) struct RowParts<'a, T> {
    stream: Stream,
    from: &'a DeviceCsr<T>,
    first_col: usize,
    pub(super) outline: Outline,
    tile_rows: Arc<Buffer<u32>>,
    sources: Arc<Offsets>,
}

impl<'a, T: Scalar> RowParts<'a, T> {
    /// # Safety
    /// The choice's rows are inside the matrix.
    unsafe fn measure(stream: Stream, from: &'a DeviceCsr<T>, choice: Choice<'_>) -> Result<Self> {
        let Choice { rows, first_col, end_col, .. } = choice;
        let (mut sources, mut lengths) =
            (Offsets::new(stream, rows, from.nnz())?, Buffer::new(stream, rows)?);
        // SAFETY: each launch covers the rows, which have a source and a length.
        let counts = unsafe {
            kernel::measure_parts::<T>(
                stream.threads(rows),
                &from.pattern,
                choice,
                &mut sources,
                &mut lengths,
            )?;
            RowCounts::sum(stream, rows, |launch, pass| {
                kernel::count_parts::<T>(launch, &lengths, rows, pass)
            })
        }?;
        let outline = Outline::of(end_col - first_col, counts)?;
        let tile_rows = outline.rows_at_every(stream, TILE)?.into();
        Ok(Self { stream, from, first_col, outline, tile_rows, sources: sources.into() })
    }

    /// Whole rows, in the order of a list.
    pub(super) fn listed(stream: Stream, from: &'a DeviceCsr<T>, rows: &IndexList) -> Result<Self> {
        check_shape("matrix", (rows.len(), from.shape().1))?;
        let choice = Choice {
            list: rows.within(from.shape().0).into(),
            rows: rows.len(),
            ..from.everything()
        };
        // SAFETY: the list is of this matrix's rows.
        unsafe { Self::measure(stream, from, choice) }
    }

    /// Every row as it is.
    pub(super) fn whole(stream: Stream, from: &'a DeviceCsr<T>) -> Result<Self> {
        let (shape, offsets) = (from.shape(), from.pattern.offsets.clone());
        let outline = Outline { shape, offsets: offsets.clone(), entries: from.nnz() };
        Ok(Self {
            stream,
            from,
            first_col: 0,
            outline,
            tile_rows: from.pattern.tile_rows(stream)?,
            sources: offsets,
        })
    }

    fn view<'b>(&'b self, new_cols: Option<&'b Buffer<u32>>) -> Parts<'b, T> {
        assert!(new_cols.is_none_or(|table| table.len() == self.from.shape().1));
        Parts {
            result: self.outline.view(),
            tile_rows: self.tile_rows.view(),
            sources: (&*self.sources).into(),
            indices: self.from.pattern.indices.view(),
            values: self.from.values.view(),
            new_cols: View::from(new_cols),
            first_col: self.first_col,
        }
    }

    fn room(&self) -> Result<(Buffer<u32>, Buffer<T>)> {
        Ok((
            Buffer::new(self.stream, self.outline.entries)?,
            Buffer::new(self.stream, self.outline.entries)?,
        ))
    }

    /// The indices and the values. `new_cols` is a table as `kernels/algebra/row_parts.h`
    /// describes.
    pub(super) fn copy(&self, new_cols: Option<&Buffer<u32>>) -> Result<(Buffer<u32>, Buffer<T>)> {
        let ((mut indices, mut values), launch) =
            (self.room()?, self.stream.tiles(self.outline.entries));
        // SAFETY: the parts lie in the matrix, and the outputs have room for them.
        unsafe { kernel::copy_parts(launch, self.view(new_cols), &mut indices, &mut values) }?;
        Ok((indices, values))
    }

    /// Like [`copy`](Self::copy), but sorts each row.
    ///
    /// # Safety
    /// No two entries of a row get the same column.
    pub(super) unsafe fn sort(
        &self,
        new_cols: Option<&Buffer<u32>>,
    ) -> Result<(Buffer<u32>, Buffer<T>)> {
        type Arrays<T> = (Buffer<u32>, Buffer<T>);
        fn sides<'a, T: Scalar>(
            result: &'a mut Arrays<T>,
            spare: &'a mut Arrays<T>,
        ) -> Sides<'a, T> {
            let [result, spare] = [result, spare]
                .map(|it| Side { indices: it.0.view_mut(), values: it.1.view_mut() });
            Sides { result, spare }
        }
        let (mut result, mut spare, stream) = (self.room()?, self.room()?, self.stream);
        let launch = || stream.tiles(self.outline.entries);
        // SAFETY: as in `copy`. Columns that differ give each entry a place of its own.
        unsafe {
            let merges = stream.read_back(|merges| {
                sort_rows::sort_in_tiles(
                    launch(),
                    self.view(new_cols),
                    sides(&mut result, &mut spare),
                    merges,
                )
            })?;
            for done in 0..merges as usize {
                sort_rows::merge_tiles(
                    launch(),
                    self.outline.view(),
                    &self.tile_rows,
                    done,
                    sides(&mut result, &mut spare),
                )?;
            }
        }
        Ok(result)
    }

    pub(super) fn to_csr(&self) -> Result<DeviceCsr<T>> {
        let (indices, values) = self.copy(None)?;
        // SAFETY: a run of a row ascends, and its columns are those of the outline.
        Ok(DeviceCsr::new(unsafe { self.outline.with_indices(indices) }, values))
    }
}

/// Each method moves values bit for bit, and may fail with
/// [`Error::OutOfMemory`](crate::Error::OutOfMemory). A [`SelectionPlan`](super::SelectionPlan)
/// repeats it for new values.
impl<T: Scalar> DeviceCsr<T> {
    /// The entries in a range of rows and a range of columns.
    ///
    /// ```
    /// use gpusparse::DeviceCsr;
    ///
    /// let a = DeviceCsr::from_triplets((2, 3), &[0, 1, 1], &[2, 0, 1], &[1.0, 2.0, 3.0])?;
    /// assert_eq!(a.submatrix(.., 1..)?.to_dense()?.to_vec()?, [0.0, 1.0, 3.0, 0.0]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::InvalidRange`](crate::Error::InvalidRange).
    pub fn submatrix(
        &self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<Self> {
        let (rows, cols) = (
            range_within("rows", rows, self.shape().0)?,
            range_within("columns", cols, self.shape().1)?,
        );
        let (first_row, first_col, end_col) = (rows.start, cols.start, cols.end);
        let choice =
            Choice { first_row, rows: rows.len(), first_col, end_col, ..Choice::default() };
        // SAFETY: the range is inside the matrix.
        unsafe { RowParts::measure(self.begin("submatrix")?, self, choice) }?.to_csr()
    }

    /// The entries on the diagonal and below it.
    pub fn lower_triangle(&self) -> Result<Self> {
        let choice = Choice { ends_at_diagonal: true, ..self.everything() };
        // SAFETY: the rows are this matrix's.
        unsafe { RowParts::measure(self.begin("lower_triangle")?, self, choice) }?.to_csr()
    }

    /// The entries on the diagonal and above it.
    pub fn upper_triangle(&self) -> Result<Self> {
        let choice = Choice { starts_at_diagonal: true, ..self.everything() };
        // SAFETY: the rows are this matrix's.
        unsafe { RowParts::measure(self.begin("upper_triangle")?, self, choice) }?.to_csr()
    }

    fn everything(&self) -> Choice<'static> {
        Choice { rows: self.shape().0, end_col: self.shape().1, ..Choice::default() }
    }
}
