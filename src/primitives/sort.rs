//! A stable radix sort of records: a key, another index, and perhaps a value.

use bytemuck::Pod;

use crate::error::Result;
use crate::kernels::primitives::histogram::Digit;
use crate::kernels::primitives::sort::{self as kernel, DIGIT_BITS, DIGITS, STRETCH_TILES};
use crate::runtime::{Buffer, Stream};

impl Digit {
    /// The fewest digits of at most `most_bits` that cover keys up to `largest`, from the lowest.
    /// There is at least one. A pass costs more the more digits a tile holds, and in a banded matrix
    /// it holds few of the top one. So that one is full, and the others share the remaining bits.
    pub(super) fn cover(largest: u64, most_bits: usize) -> impl DoubleEndedIterator<Item = Self> {
        let most_bits = most_bits as u32;
        let key_bits = largest.max(1).ilog2() + 1;
        let low_bits = key_bits.saturating_sub(most_bits);
        let low_digits = low_bits.div_ceil(most_bits);
        let start = move |index| {
            if index > low_digits { key_bits } else { low_bits * index / low_digits.max(1) }
        };
        (0..=low_digits).map(move |index| Self {
            shift: start(index),
            mask: (1 << (start(index + 1) - start(index))) - 1,
        })
    }
}

/// Three arrays of one length.
#[derive(Clone, Copy)]
pub(crate) struct Records<'a, T> {
    pub(crate) keys: &'a Buffer<u32>,
    pub(crate) others: &'a Buffer<u32>,
    pub(crate) values: Option<&'a Buffer<T>>,
}

pub(crate) struct Sorted<T> {
    pub(crate) keys: Buffer<u32>,
    pub(crate) others: Buffer<u32>,
    /// Empty for records that have no values.
    pub(crate) values: Buffer<T>,
}

impl<T: Pod> Records<'_, T> {
    /// The first pass of a sort by keys below `bound`. The rest no longer needs these arrays.
    pub(crate) fn start_sort(
        self,
        stream: Stream,
        bound: usize,
    ) -> Result<Sorting<T, impl Iterator<Item = Digit> + use<T>>> {
        let mut digits = digits_below(bound);
        let sorted = self.sort_by_digit(stream, digits.next().expect("there is a digit"))?;
        Ok(Sorting { sorted, digits })
    }

    fn sort_by_digit(self, stream: Stream, digit: Digit) -> Result<Sorted<T>> {
        let len = self.keys.len();
        let mut sorted = Sorted {
            keys: Buffer::new(stream, len)?,
            others: Buffer::new(stream, len)?,
            values: Buffer::new(stream, self.values.map_or(0, Buffer::len))?,
        };
        if len == 0 {
            return Ok(sorted);
        }
        assert!(self.others.len() == len && self.values.is_none_or(|values| values.len() == len));
        let tiles = len.div_ceil(kernel::sort_tile::<T>());
        let (stretches, digits) = (tiles.div_ceil(STRETCH_TILES), digit.mask as usize + 1);
        let mut counts = DigitCounts {
            in_stretch: Buffer::grid(stream, stretches * STRETCH_TILES, DIGITS)?,
            stretches: Buffer::grid(stream, digits, stretches)?,
            totals: Buffer::new(stream, digits)?,
            digit,
        };
        let Self { keys, others, values } = self;
        let from =
            kernel::Records { keys: keys.into(), others: others.into(), values: values.into() };
        let to = kernel::NewRecords {
            keys: sorted.keys.view_mut(),
            others: sorted.others.view_mut(),
            values: sorted.values.view_mut(),
        };
        // SAFETY: the tiles cover the records, and each has its counts.
        unsafe {
            kernel::count_digits::<T>(stream.groups(stretches), keys, len, &mut counts)?;
            kernel::scan_digits::<T>(stream.groups(digits), &mut counts)?;
            kernel::scatter_records(stream.groups(tiles), from, len, &mut counts, to)?;
        }
        Ok(sorted)
    }
}

impl<T: Pod> Sorted<T> {
    /// Sorts by the other index, which is below `bound` and becomes the key.
    pub(crate) fn sort_by_others(self, stream: Stream, bound: usize) -> Result<Self> {
        let swapped = Self { keys: self.others, others: self.keys, values: self.values };
        Sorting { sorted: swapped, digits: digits_below(bound) }.finish(stream)
    }
}

/// Records that are sorted by all digits but the remaining ones.
pub(crate) struct Sorting<T, Digits> {
    sorted: Sorted<T>,
    digits: Digits,
}

impl<T: Pod, Digits: Iterator<Item = Digit>> Sorting<T, Digits> {
    pub(crate) fn finish(mut self, stream: Stream) -> Result<Sorted<T>> {
        self.digits.try_fold(self.sorted, |Sorted { keys, others, values }, digit| {
            let values = Some(&values).filter(|values| values.len() > 0);
            Records { keys: &keys, others: &others, values }.sort_by_digit(stream, digit)
        })
    }
}

fn digits_below(bound: usize) -> impl Iterator<Item = Digit> {
    Digit::cover(bound.saturating_sub(1) as u64, DIGIT_BITS)
}

/// Where each tile's records of each digit go.
struct DigitCounts {
    in_stretch: Buffer<u16>,
    stretches: Buffer<i64>,
    totals: Buffer<i64>,
    digit: Digit,
}

impl<'a> From<&'a mut DigitCounts> for kernel::DigitCounts<'a> {
    fn from(counts: &'a mut DigitCounts) -> Self {
        Self {
            stretch_count: counts.stretches.len() / counts.totals.len(),
            in_stretch: counts.in_stretch.view_mut(),
            stretches: counts.stretches.view_mut(),
            totals: counts.totals.view_mut(),
            digit: counts.digit,
        }
    }
}
