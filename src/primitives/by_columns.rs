//! Sorting a pattern's entries by their columns, which transposes it.
//!
//! The high bits go first, and sort the entries into buckets of neighbouring columns. The last pass
//! sorts each bucket by the low bits. In a banded matrix no pass then writes far from where it
//! reads, which makes wide digits cheap. The counts of the last pass are the new offsets.

use bytemuck::Pod;

use super::sort::{Records, Sorted, sort_programs};
use crate::error::Result;
use crate::formats::{Offsets, Pattern};
use crate::kernels::primitives::digits::DIGIT_BITS;
use crate::kernels::primitives::histogram::Digit;
use crate::kernels::primitives::rows;
use crate::kernels::primitives::sort::sort_tile;
use crate::runtime::{Buffer, Stream};

/// A bucket's last tile is only partly filled, so the mean bucket should have so many.
const BUCKET_TILES: usize = 2;

impl Pattern {
    /// The transpose, with a value for each entry. The entries come in row order, so a stable sort
    /// leaves each new row sorted.
    pub(crate) fn sort_by_columns<T: Pod>(
        &self,
        stream: Stream,
        values: &Buffer<T>,
    ) -> Result<(Self, Buffer<T>)> {
        let ((rows, cols), entries) = (self.shape, self.entries());
        stream
            .preload(sort_programs::<T>(stream, entries).into_iter().chain([rows::instance()]))?;
        if cols >= entries {
            return self.sort_few_entries(stream, values);
        }
        let unsorted = Records::of_entries(self, values);
        let (high_digits, low_bits) =
            digits_for(cols, BUCKET_TILES * sort_tile::<T>() * cols / entries);
        let mut in_buckets: Option<Sorted<T>> = None;
        for digit in high_digits {
            let records = in_buckets.as_ref().map_or(unsorted, Sorted::records);
            in_buckets = Some(records.sort_by_digit(stream, digit)?);
        }
        let records = in_buckets.as_ref().map_or(unsorted, Sorted::records);
        let low = Digit { shift: 0, mask: (1 << low_bits) - 1 };
        let mut offsets = Offsets::new(stream, cols + 1, entries)?;
        // SAFETY: the keys are columns, and ascend in their high bits. The result is in order.
        unsafe {
            let buckets = records.one_bucket().split(stream, records.keys, low_bits, cols)?;
            let sorted = records.sort_buckets(stream, &buckets, low, Some(&mut offsets))?;
            Ok((Self::new((cols, rows), offsets, sorted.others), sorted.values))
        }
    }

    /// The same without buckets, whose counts would take more room than the entries.
    fn sort_few_entries<T: Pod>(
        &self,
        stream: Stream,
        values: &Buffer<T>,
    ) -> Result<(Self, Buffer<T>)> {
        let (rows, cols) = self.shape;
        let sorted = Records::of_entries(self, values).start_sort(stream, cols)?.finish(stream)?;
        // SAFETY: they are this pattern's entries, in the order of its columns.
        let pattern =
            unsafe { Self::from_sorted(stream, (cols, rows), &sorted.keys, sorted.others) }?;
        Ok((pattern, sorted.values))
    }
}

/// The high digits and the number of low bits: the fewest passes, as even as buckets of about
/// `bucket_cols` or more allow. There is no high digit only if the low bits can hold `cols` itself.
fn digits_for(cols: usize, bucket_cols: usize) -> (Vec<Digit>, usize) {
    let bits = |number: usize| number.max(1).ilog2() as usize + 1;
    let even_part = |bits: usize| super::even_part(bits, DIGIT_BITS);
    if bits(cols) <= DIGIT_BITS {
        return (Vec::new(), bits(cols));
    }
    let low_bits = even_part(bits(cols - 1)).max(bits(bucket_cols).min(DIGIT_BITS));
    let last_bucket = (cols - 1) >> low_bits;
    let high = Digit::cover(last_bucket as u64, even_part(bits(last_bucket)));
    (high.map(|digit| Digit { shift: digit.shift + low_bits as u32, ..digit }).collect(), low_bits)
}
