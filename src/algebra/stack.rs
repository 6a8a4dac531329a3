//! Matrices side by side and one above the other.

use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, Offsets, Pattern, Shape, check_shape};
use crate::kernels::algebra::stack::{self as kernel, Band, Cell};
use crate::primitives::{Outline, TILE};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// Each method moves values bit for bit. It fails with [`Error::ShapeMismatch`] for neighbours that
/// do not line up, [`Error::NoOperand`] where no matrix gives a size, [`Error::ShapeTooLarge`],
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

        let bands = grid.iter().map(|row| {
            let placed = row.iter().zip(&lefts);
            placed
                .filter_map(|(matrix, &left)| Some(Placed { matrix: (*matrix)?.clone(), left }))
                .collect()
        });
        // SAFETY: the starts leave each matrix its own rows and columns.
        unsafe { stack(first.begin("bmat")?, shape, &bands.collect::<Vec<_>>()) }
    }
}

#[derive(Clone)]
struct Placed<T> {
    matrix: DeviceCsr<T>,
    left: usize,
}

impl<'a, T: Scalar> From<&'a Placed<T>> for Cell<'a, T> {
    fn from(Placed { matrix, left }: &'a Placed<T>) -> Self {
        Self { pattern: (&matrix.pattern).into(), values: matrix.values.view(), left: *left }
    }
}

/// # Safety
/// The bands fill the rows of the shape. The cells of each are equally high, and follow each other
/// inside its columns.
unsafe fn stack<T: Scalar>(
    stream: Stream,
    shape: Shape,
    bands: &[Vec<Placed<T>>],
) -> Result<DeviceCsr<T>> {
    let entries_of = |cells: &[Placed<T>]| cells.iter().map(|it| it.matrix.nnz()).sum::<usize>();
    let entries = bands.iter().map(|cells| entries_of(cells)).sum();
    let (mut values, mut indices) = (Buffer::new(stream, entries)?, Buffer::new(stream, entries)?);
    let (mut offsets, mut top, mut above) = (Offsets::new(stream, shape.0 + 1, entries)?, 0, 0);
    for cells in bands {
        let (rows, entries) = (cells[0].matrix.shape().0, entries_of(cells));
        let band = Band { indices: indices.view_mut(), values: values.view_mut(), first: above };
        let joined = |cells: &[Placed<T>]| match cells {
            [only] => Ok(only.clone()),
            // SAFETY: part of a band is a band.
            _ => unsafe { stack(stream, (rows, shape.1), &[cells.into()]) }
                .map(|matrix| Placed { matrix, left: 0 }),
        };
        let halves =
            cells.chunks(cells.len().div_ceil(2)).map(joined).collect::<Result<Vec<_>>>()?;
        let add_offsets = |top, above, to: &mut Offsets| {
            let [left, right] =
                [0, 1].map(|half| halves.get(half).map(|it| &*it.matrix.pattern.offsets));
            // SAFETY: both callers have room for the band's offsets.
            unsafe {
                kernel::add_offsets::<T>(
                    stream.tiles(rows + 1),
                    left,
                    right,
                    rows + 1,
                    top,
                    above,
                    to,
                )
            }
        };
        add_offsets(top, above, &mut offsets)?;
        if let [left, right] = &halves[..] {
            let mut offsets = Offsets::new(stream, rows + 1, entries)?;
            add_offsets(0, 0, &mut offsets)?;
            let outline = Outline { shape: (rows, shape.1), offsets: offsets.into(), entries };
            let tile_rows = outline.rows_at_every(stream, TILE)?;
            // SAFETY: the outline is that of both halves, for whose entries the band has room.
            unsafe {
                kernel::join_cells(
                    stream.tiles(entries),
                    left,
                    right,
                    outline.view(),
                    &tile_rows,
                    band,
                )
            }?;
        } else {
            // SAFETY: the band has room for its entries.
            unsafe { kernel::copy_cell(stream.tiles(entries), &halves[0], band) }?;
        }
        (top, above) = (top + rows, above + entries);
    }
    // SAFETY: each row has the sorted rows of its cells, from left to right.
    Ok(DeviceCsr::new(unsafe { Pattern::new(shape, offsets, indices) }, values))
}

/// Where each `line` of the grid starts, and where the last ends. Its matrices must agree on a
/// `side`.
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
