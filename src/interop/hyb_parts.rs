//! HYB as plain host arrays, laid out as rocSPARSE has them.

use rayon::prelude::*;

use super::compressed::narrowed;
use crate::error::{Defect, Result};
use crate::formats::{
    Coordinates, DeviceCsr, DeviceHyb, HybPattern, Offsets, Pattern, begin, check_shape,
};
use crate::interop::{IndexBase, PartsIndex};
use crate::primitives::{as_given, counted_from};
use crate::runtime::{Buffer, Device, host_memory};
use crate::scalar::Scalar;

/// The column of an ELL slot that holds no entry, in either base.
const PADDING: i32 = -1;
/// The rows that one thread checks at a time.
const BAND_ROWS: usize = 4096;

/// The arrays of a [`DeviceHyb`], with rows of type `P` and columns of type `I`.
#[derive(Clone, Debug, PartialEq)]
pub struct HybParts<T, P = i32, I = i32> {
    /// The rows and columns.
    pub shape: (usize, usize),
    /// What the rows and columns count from.
    pub base: IndexBase,
    /// The ELL slots of each row.
    pub width: usize,
    /// The column of slot `p` of row `i`, at `p * rows + i`; -1 for padding, in either base.
    pub ell_cols: Vec<I>,
    /// The value of each slot; 0 for padding.
    pub ell_values: Vec<T>,
    /// The row of each entry past its row's first `width`, ascending.
    pub coo_rows: Vec<P>,
    /// Their columns.
    pub coo_cols: Vec<I>,
    /// Their values.
    pub coo_values: Vec<T>,
}

/// What is known of a row so far, while its entries are checked in order.
#[derive(Clone, Copy, Default)]
struct RowSoFar {
    entries: usize,
    /// One past the last column, and one past the largest in ELL.
    after_last: u32,
    after_ell: u32,
}

impl<T: Scalar, P: PartsIndex, I: PartsIndex> HybParts<T, P, I> {
    fn check_lengths(&self) -> Result<()> {
        check_shape("matrix", self.shape)?;
        let (slots, coo) = (self.shape.0 as u128 * self.width as u128, self.coo_rows.len() as u128);
        Defect::check_length("ell_cols", self.ell_cols.len(), slots, "the shape at this width")?;
        Defect::check_length(
            "ell_values",
            self.ell_values.len(),
            slots,
            "the shape at this width",
        )?;
        Defect::check_length("coo_cols", self.coo_cols.len(), coo, "`coo_rows`")?;
        Defect::check_length("coo_values", self.coo_values.len(), coo, "`coo_rows`")
    }

    /// Checks the layout. Gives each row, and whether the columns of all ascend strictly.
    fn check_rows(&self) -> Result<(Vec<RowSoFar>, bool)> {
        self.check_coo_rows()?;
        let mut rows = host_memory::reserve(self.shape.0)?;
        rows.par_extend(rayon::iter::repeat_n(RowSoFar::default(), self.shape.0));
        let bands = rows.par_chunks_mut(BAND_ROWS).enumerate();
        let is_sorted = bands
            .map(|(band, rows)| self.check_band(band * BAND_ROWS, rows))
            .reduce(|| Ok(true), |above, below| Ok(above? & below?))?;
        Ok((rows, is_sorted))
    }

    /// Fails unless they ascend inside the shape.
    fn check_coo_rows(&self) -> Result<(), Defect> {
        let (shape, row_at) = (self.shape, |k| counted_from(self.base as usize, self.coo_rows[k]));
        let is_wrong = |&k: &usize| row_at(k) >= shape.0 || (k > 0 && row_at(k) < row_at(k - 1));
        let Some(position) = (0..self.coo_rows.len()).into_par_iter().find_first(is_wrong) else {
            return Ok(());
        };
        let (row, col) = (as_given(self.coo_rows[position]), as_given(self.coo_cols[position]));
        Err(match row_at(position) {
            row if row < shape.0 => {
                Defect::HybLayout { row, rule: "its COO entries follow those of a later row" }
            }
            _ => Defect::Triplet { position, row, col, shape },
        })
    }

    /// Checks the entries of the `rows` from `top` on, and tells whether they are sorted.
    fn check_band(&self, top: usize, rows: &mut [RowSoFar]) -> Result<bool, Defect> {
        let (first, shape) = (self.base as usize, self.shape);
        let mut is_sorted = true;
        let mut append = |so_far: &mut RowSoFar, row, index: I| {
            let col = counted_from(first, index);
            if col >= shape.1 {
                return Err(Defect::Column { row, index: as_given(index), cols: shape.1 });
            }
            is_sorted &= col as u32 >= so_far.after_last;
            (so_far.entries, so_far.after_last) = (so_far.entries + 1, col as u32 + 1);
            Ok(())
        };
        let require =
            |holds: bool, row, rule| holds.then_some(()).ok_or(Defect::HybLayout { row, rule });

        let slots = self.ell_cols.chunks(shape.0).zip(self.ell_values.chunks(shape.0));
        for (slot, (cols, values)) in slots.enumerate() {
            for (row, so_far) in (top..).zip(rows.iter_mut()) {
                if cols[row] == PADDING.into() {
                    require(values[row].is_zero(), row, "its padding has a value that is not 0")?;
                } else {
                    require(so_far.entries == slot, row, "an ELL entry follows padding")?;
                    append(so_far, row, cols[row])?;
                    so_far.after_ell = so_far.after_ell.max(so_far.after_last);
                }
            }
        }

        let start_of = |row| self.coo_rows.partition_point(|&it| counted_from(first, it) < row);
        for position in start_of(top)..start_of(top + rows.len()) {
            let (row, col) =
                (counted_from(first, self.coo_rows[position]), self.coo_cols[position]);
            let so_far = &mut rows[row - top];
            require(so_far.entries >= self.width, row, "it has COO entries, and also ELL padding")?;
            append(so_far, row, col)?;
            require(
                so_far.after_last >= so_far.after_ell,
                row,
                "a COO entry is left of an ELL entry",
            )?;
        }
        Ok(is_sorted)
    }
}

impl<T: Scalar> DeviceHyb<T> {
    /// Downloads the arrays, with rows of type `P` and columns of type `I`.
    ///
    /// # Errors
    /// If memory runs out, or earlier work on the device failed.
    pub fn to_parts<P: PartsIndex, I: PartsIndex>(
        &self,
        base: IndexBase,
    ) -> Result<HybParts<T, P, I>> {
        let stream = self.begin("to_parts")?;
        let HybPattern { width, ell_cols, coo_rows, tail, .. } = &*self.pattern;
        let based = |index: u32| match index.cast_signed() {
            PADDING => PADDING,
            index => index + base as i32,
        };
        Ok(HybParts {
            shape: self.shape(),
            base,
            width: *width,
            ell_cols: ell_cols.to_vec_map(stream, |col| based(col).into())?,
            ell_values: self.ell_values.to_vec(stream)?,
            coo_rows: coo_rows.to_vec_map(stream, |row| based(row).into())?,
            coo_cols: tail.indices.to_vec_map(stream, |col| based(col).into())?,
            coo_values: self.coo_values.to_vec(stream)?,
        })
    }

    /// Checks the arrays and copies them to [`Device::current`]. A row's leftmost entries must be
    /// in ELL, before any padding. Within each part they may be unsorted, and duplicates are
    /// summed.
    ///
    /// # Errors
    /// [`Error::InvalidMatrix`](crate::Error::InvalidMatrix) names the first broken rule. Also if
    /// the shape is too large, memory runs out, or there is no such device.
    pub fn from_parts<P: PartsIndex, I: PartsIndex>(parts: HybParts<T, P, I>) -> Result<Self> {
        Self::from_parts_on(&Device::current()?, &parts)
    }

    /// Like [`from_parts`](Self::from_parts), to a given device, and leaving the arrays with the
    /// caller.
    ///
    /// # Errors
    /// As `from_parts`.
    pub fn from_parts_on<P: PartsIndex, I: PartsIndex>(
        device: &Device,
        parts: &HybParts<T, P, I>,
    ) -> Result<Self> {
        let (first, shape, width) = (parts.base as usize, parts.shape, parts.width);
        let stream = begin("from_parts", &format_args!("{shape:?} at width {width}"), *device)?;
        parts.check_lengths()?;
        let (rows, is_sorted) = parts.check_rows()?;

        let (mut offsets, mut entries) = (host_memory::reserve(rows.len() + 1)?, 0);
        offsets.push(entries);
        offsets.extend(rows.iter().map(|row| {
            entries += row.entries;
            entries
        }));
        let cols =
            |cols| Buffer::upload_map(stream, cols, |col: I| narrowed(counted_from(first, col)));
        let coo_rows =
            Buffer::upload_map(stream, &parts.coo_rows, |row| narrowed(counted_from(first, row)))?;
        let pattern = HybPattern {
            width,
            entries,
            row_offsets: Offsets::upload(stream, &offsets, entries, |offset| offset)?.into(),
            ell_cols: cols(&parts.ell_cols)?,
            // SAFETY: the entries are inside the shape and in the order of rows. If those are not
            // sorted, this matrix only passes its entries on, below.
            tail: unsafe {
                Pattern::from_sorted(stream, shape, &coo_rows, cols(&parts.coo_cols)?)
            }?,
            coo_rows,
        };
        let hyb = Self {
            pattern: pattern.into(),
            ell_values: Buffer::upload(stream, &parts.ell_values)?.into(),
            coo_values: Buffer::upload(stream, &parts.coo_values)?.into(),
            source: std::sync::Weak::new(),
        };
        if is_sorted {
            return Ok(hyb);
        }
        let DeviceCsr { pattern, values } = hyb.to_csr()?;
        let (rows, cols) = (pattern.entry_rows(stream)?, pattern.indices.duplicate(stream)?);
        // SAFETY: the entries are inside the shape.
        unsafe { Coordinates::new(shape, rows, cols) }.to_csr(stream, &values)?.to_hyb(width)
    }
}
