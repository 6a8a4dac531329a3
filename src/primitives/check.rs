//! Checking patterns that came from outside, and comparing patterns.

use super::{TILE, first_fault, rows};
use crate::error::{Defect, Result};
use crate::formats::{Coordinates, Offsets, Pattern, Shape};
use crate::kernels::primitives::check::{self as kernel, Findings};
use crate::kernels::primitives::pattern as view;
use crate::runtime::{Buffer, Stream};

/// Compressed rows that may hold anything.
pub(crate) struct Unchecked {
    pub(crate) shape: Shape,
    pub(crate) offsets: Offsets,
    pub(crate) indices: Buffer<u32>,
}

/// Entries that are inside their matrix.
pub(crate) enum Checked {
    Sorted(Pattern),
    /// The indices of some row do not ascend strictly.
    Unsorted(Coordinates),
}

/// A pattern's arrays as their owner knows them, for error messages.
pub(crate) trait Original {
    /// The offset of the first entry.
    fn first_offset(&self) -> i128;
    fn offset(&self, row: usize) -> Result<i128>;
    fn index(&self, entry: usize) -> Result<i128>;
}

impl Original for (Stream, &Unchecked) {
    fn first_offset(&self) -> i128 {
        0
    }

    fn offset(&self, row: usize) -> Result<i128> {
        self.1.offsets.get(self.0, row).map(i128::from)
    }

    fn index(&self, entry: usize) -> Result<i128> {
        self.1.indices.get(self.0, entry).map(|index| index.cast_signed().into())
    }
}

impl Unchecked {
    /// Errors quote the `original`, or without one, these arrays.
    pub(crate) fn check(self, stream: Stream, original: Option<&dyn Original>) -> Result<Checked> {
        let Self { shape, ref offsets, ref indices } = self;
        assert_eq!(offsets.len(), shape.0 + 1);
        let (entries, (rows, cols)) = (indices.len(), shape);
        let view =
            view::Pattern { offsets: offsets.into(), indices: indices.into(), entries, rows, cols };
        let launch = stream.tiles(entries.max(rows + 1));
        // SAFETY: the kernel checks each offset before it follows it.
        let Findings { bad_row, bad_entry, unsorted } = stream
            .read_back(|findings| unsafe { kernel::check_pattern(launch, view, findings) })?;
        let on_device = (stream, &self);
        let original = original.unwrap_or(&on_device);
        if let Some(row) = first_fault(bad_row) {
            return Err(self.bad_offsets(original, row)?.into());
        }
        if let Some(entry) = first_fault(bad_entry) {
            return Err(self.bad_index(original, entry)?.into());
        }
        // SAFETY: the kernel found the offsets valid, and every index inside the shape.
        unsafe {
            if unsorted == 0 {
                return Ok(Checked::Sorted(Pattern::new(shape, self.offsets, self.indices)));
            }
            let rows = rows::entry_rows(stream, view, &rows::rows_at_every(stream, view, TILE)?)?;
            Ok(Checked::Unsorted(Coordinates::new(shape, rows, self.indices)))
        }
    }

    fn bad_offsets(&self, original: &dyn Original, row: usize) -> Result<Defect> {
        let row = row.min(self.shape.0.saturating_sub(1));
        let (start, end) = (original.offset(row)?, original.offset(self.shape.0.min(row + 1))?);
        let first = original.first_offset();
        Ok(Defect::Offsets { row, start, end, first, last: first + self.indices.len() as i128 })
    }

    fn bad_index(&self, original: &dyn Original, entry: usize) -> Result<Defect> {
        let (mut row, mut end) = (0, self.shape.0);
        while end - row > 1 {
            let middle = row.midpoint(end);
            let starts_later = original.offset(middle)? - original.first_offset() > entry as i128;
            (row, end) = if starts_later { (row, middle) } else { (middle, end) };
        }
        Ok(Defect::Column { row, index: original.index(entry)?, cols: self.shape.1 })
    }
}

impl Pattern {
    /// Whether both hold the same entries: by identity, else by content.
    pub(crate) fn equals(&self, stream: Stream, other: &Self) -> Result<bool> {
        if std::ptr::eq(self, other) {
            return Ok(true);
        }
        if (self.shape, self.entries()) != (other.shape, other.entries()) {
            return Ok(false);
        }
        let launch = stream.tiles(self.entries().max(self.rows() + 1));
        // SAFETY: both have as many rows and entries.
        let count =
            |found: &mut _| unsafe { kernel::count_differences(launch, self, other, found) };
        Ok(stream.read_back::<u64>(count)? == 0)
    }
}
