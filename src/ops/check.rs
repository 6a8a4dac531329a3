//! Checking patterns that came from outside, and comparing patterns.

use bytemuck::{Pod, Zeroable};

use crate::formats::{OffsetsView, Pattern};
use crate::runtime::{Argument, Buffer, Stream, kernels};
use crate::{Defect, Result};

kernels! {
    CHECK;
    fn check_pattern(pattern: &Pattern, findings: &mut Buffer<Findings>);
    fn count_differences(a: OffsetsView, b: OffsetsView, len: usize, found: &mut Buffer<u64>);
}

/// `Findings` of `kernels/check.hip`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Findings {
    bad_row: usize,
    bad_entry: usize,
    unsorted: u64,
}

/// Whether the indices of every row ascend strictly.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Sorted,
    Unsorted,
}

/// A pattern's arrays as their owner knows them, for error messages.
pub(crate) trait Original {
    /// The offset of the first entry.
    fn first_offset(&self) -> i128;
    fn offset(&self, row: usize) -> Result<i128>;
    fn index(&self, entry: usize) -> Result<i128>;
}

impl Pattern {
    /// Checks the offsets and indices, which may hold anything, but have the right lengths.
    pub(crate) fn check(&self, stream: Stream, original: &dyn Original) -> Result<Order> {
        let mut findings = Buffer::new(stream, 1)?.zeroed(stream)?;
        let launch = stream.tiles(self.entries().max(self.rows() + 1));
        // SAFETY: the kernel checks each offset before it follows it.
        unsafe { check_pattern(launch, self, &mut findings) }?;
        match findings.get(stream, 0)? {
            Findings { bad_row: 0, bad_entry: 0, unsorted: 0 } => Ok(Order::Sorted),
            Findings { bad_row: 0, bad_entry: 0, .. } => Ok(Order::Unsorted),
            Findings { bad_row: 0, bad_entry, .. } => {
                Err(self.bad_index(original, !bad_entry)?.into())
            }
            Findings { bad_row, .. } => Err(self.bad_offsets(original, !bad_row)?.into()),
        }
    }

    fn bad_offsets(&self, original: &dyn Original, row: usize) -> Result<Defect> {
        let row = row.min(self.rows().saturating_sub(1));
        let (start, end) = (original.offset(row)?, original.offset(self.rows().min(row + 1))?);
        let first = original.first_offset();
        Ok(Defect::Offsets { row, start, end, first, last: first + self.entries() as i128 })
    }

    fn bad_index(&self, original: &dyn Original, entry: usize) -> Result<Defect> {
        let (mut row, mut end) = (0, self.rows());
        while end - row > 1 {
            let middle = row.midpoint(end);
            let starts_later = original.offset(middle)? - original.first_offset() > entry as i128;
            (row, end) = if starts_later { (row, middle) } else { (middle, end) };
        }
        Ok(Defect::Column { row, index: original.index(entry)?, cols: self.shape.1 })
    }

    /// Whether both hold the same entries: by identity, else by content.
    pub(crate) fn equals(&self, stream: Stream, other: &Self) -> Result<bool> {
        if std::ptr::eq(self, other) {
            return Ok(true);
        }
        if (self.shape, self.entries()) != (other.shape, other.entries()) {
            return Ok(false);
        }
        let offsets = |pattern: &Self| pattern.offsets.as_ref().bind(stream);
        let indices = |pattern: &Self| {
            pattern.indices.read(stream).map(|words| OffsetsView { words, is_wide: 0 })
        };
        let mut found = Buffer::new(stream, 1)?.zeroed(stream)?;
        for (a, b, len) in [
            (offsets(self)?, offsets(other)?, self.rows() + 1),
            (indices(self)?, indices(other)?, self.entries()),
        ] {
            // SAFETY: both arrays have `len` elements.
            unsafe { count_differences(stream.tiles(len), a, b, len, &mut found) }?;
        }
        Ok(found.get(stream, 0)? == 0)
    }
}
