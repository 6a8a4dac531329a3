//! Matrices side by side and one above the other.

use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, Offsets, Pattern, check_shape};
use crate::kernels::algebra::stack::{self as kernel, Cell};
use crate::runtime::Buffer;
use crate::scalar::Scalar;

/// Each method moves values bit for bit. It fails with [`Error::ShapeMismatch`] for neighbours that do
/// not line up, [`Error::NoOperand`] where no matrix gives a size, [`Error::ShapeTooLarge`],
/// [`Error::DeviceMismatch`] and [`Error::OutOfMemory`].
impl<T: Scalar> DeviceCsr<T> {
    /// The matrices one above the other.
    pub fn vstack(matrices: &[&Self]) -> Result<Self> {
        Self::bmat(&matrices.iter().map(|&matrix| [Some(matrix)]).collect::<Vec<_>>())
    }

    /// The matrices side by side.
    pub fn hstack(matrices: &[&Self]) -> Result<Self> {
        Self::bmat(&[matrices.iter().copied().map(Some).collect::<Vec<_>>()])
    }

    /// A grid of matrices, given row by row, in which `None` is a matrix with no entries.
    ///
    /// ```
    /// use gpusparse::DeviceCsr;
    ///
    /// let (a, b) = (DeviceCsr::<f64>::identity(2)?, DeviceCsr::from_triplets((1, 2), &[0], &[1], &[5.0])?);
    /// let saddle = DeviceCsr::bmat(&[[Some(&a), Some(&b.transpose()?)], [Some(&b), None]])?;
    /// assert_eq!(saddle.to_dense()?.to_vec()?, [1.0, 0.0, 0.0, 0.0, 1.0, 5.0, 0.0, 5.0, 0.0]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    pub fn bmat<'a>(grid: &[impl AsRef<[Option<&'a Self>]>]) -> Result<Self> {
        let grid: Vec<&[Option<&Self>]> = grid.iter().map(AsRef::as_ref).collect();
        let first = grid.iter().copied().flatten().flatten().next();
        let first = first.ok_or(Error::NoOperand { what: "the list of matrices".into() })?;
        let across = grid[0].len();
        grid.iter().try_for_each(|row| {
            Error::check_size("the length of each row of the grid", across, row.len())
        })?;
        let tops =
            starts("row", (0..grid.len()).map(|i| grid[i].iter().copied()), |it| it.shape().0)?;
        let lefts =
            starts("column", (0..across).map(|j| grid.iter().map(move |row| row[j])), |it| {
                it.shape().1
            })?;
        let shape = (tops[grid.len()], lefts[across]);
        check_shape("matrix", shape)?;

        let (stream, entries) = (
            first.begin("bmat")?,
            grid.iter().copied().flatten().flatten().map(|it| it.nnz()).sum(),
        );
        let (mut values, mut indices) =
            (Buffer::new(stream, entries)?, Buffer::new(stream, entries)?);
        let (mut offsets, mut entries_above) = (Offsets::new(stream, shape.0 + 1, entries)?, 0);
        for (row, &top) in grid.iter().zip(&tops) {
            let cells = || {
                let placed =
                    row.iter().zip(&lefts).filter_map(|(matrix, &left)| Some(((*matrix)?, left)));
                placed.map(move |(matrix, left)| {
                    (matrix, Cell { pattern: (&matrix.pattern).into(), top, left, entries_above })
                })
            };
            // SAFETY: each cell lies inside the result, which has room for all their entries.
            unsafe {
                for (index, (_, cell)) in cells().enumerate() {
                    kernel::add_ends::<T>(
                        stream.tiles(cell.pattern.rows),
                        cell,
                        index == 0,
                        &mut offsets,
                    )?;
                }
                for (matrix, cell) in cells().rev() {
                    let (launch, tile_rows) =
                        (stream.tiles(matrix.nnz()), matrix.pattern.tile_rows(stream)?);
                    kernel::move_back::<T>(stream.tiles(cell.pattern.rows), cell, &mut offsets)?;
                    kernel::place_cell(
                        launch,
                        cell,
                        &tile_rows,
                        &matrix.values,
                        &offsets,
                        &mut indices,
                        &mut values,
                    )?;
                }
            }
            entries_above += row.iter().flatten().map(|matrix| matrix.nnz()).sum::<usize>();
        }
        // SAFETY: each row has the sorted rows of its cells, from left to right.
        unsafe {
            kernel::set_last_offset::<T>(stream.groups(1), shape.0, entries, &mut offsets)?;
            Ok(Self::new(Pattern::new(shape, offsets, indices), values))
        }
    }
}

/// Where each `line` of the grid starts, and where the last ends. Its matrices must agree on a `side`.
fn starts<'a, T: Scalar>(
    line: &str,
    lines: impl Iterator<Item = impl Iterator<Item = Option<&'a DeviceCsr<T>>>>,
    side: fn(&DeviceCsr<T>) -> usize,
) -> Result<Vec<usize>> {
    let mut starts = vec![0];
    for (index, mut matrices) in lines.map(Iterator::flatten).enumerate() {
        let first = matrices
            .next()
            .ok_or_else(|| Error::NoOperand { what: format!("{line} {index} of the grid") })?;
        matrices.try_for_each(|other| {
            Error::check_shapes("line up", first.shape(), other.shape(), side(first) == side(other))
        })?;
        starts.push(starts[index] + side(first));
    }
    Ok(starts)
}
