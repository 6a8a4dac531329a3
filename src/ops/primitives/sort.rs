//! A stable radix sort of records: a key, another index, and perhaps a value.

use bytemuck::Pod;

use crate::Result;
use crate::runtime::{Address, Argument, Buffer, Stream, by_value, kernels};

kernels! {
    SORT;
    fn count_digits<T: Pod>(keys: &Buffer<i32>, len: usize, counts: DigitCounts);
    fn scan_digits<T: Pod>(counts: DigitCounts);
    fn scatter_records<T: Pod>(
        from: Records<'_, T>, len: usize, counts: DigitCounts, to: &mut Sorted<T>,
    );
}

const DIGIT_BITS: u32 = 8;
const SPAN_TILES: usize = 4;
/// `SORT_TILE` is what fits in this much shared memory, at 8 bytes a record or a value's size.
const TILE_BYTES: usize = 32 << 10;

/// `Digit` of `kernels/primitives/histogram.h`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(in crate::ops) struct Digit {
    pub(super) shift: u32,
    pub(super) mask: u32,
}

/// `DigitCounts` of `kernels/sort.hip`.
#[derive(Clone, Copy)]
#[repr(C)]
struct DigitCounts {
    in_span: Address,
    spans: Address,
    totals: Address,
    span_count: u32,
    digit: Digit,
}

by_value!(DigitCounts);

impl Digit {
    /// The fewest digits of at most `most_bits` that cover keys up to `largest`, from the lowest.
    /// There is at least one. A pass costs more the more digits a tile holds, and in a banded matrix
    /// it holds few of the top one. So that one is full, and the others share the remaining bits.
    pub(super) fn cover(largest: u64, most_bits: u32) -> impl DoubleEndedIterator<Item = Self> {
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
pub(in crate::ops) struct Records<'a, T> {
    pub(in crate::ops) keys: &'a Buffer<i32>,
    pub(in crate::ops) others: &'a Buffer<i32>,
    pub(in crate::ops) values: Option<&'a Buffer<T>>,
}

pub(in crate::ops) struct Sorted<T> {
    pub(in crate::ops) keys: Buffer<i32>,
    pub(in crate::ops) others: Buffer<i32>,
    /// Empty for records that have no values.
    pub(in crate::ops) values: Buffer<T>,
}

impl<T: Pod> Records<'_, T> {
    /// The first pass of a sort by keys below `bound`. The rest no longer needs these arrays.
    pub(in crate::ops) fn start_sort(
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
        let tiles = len.div_ceil(TILE_BYTES / size_of::<T>().max(8));
        let (span_count, digits) = (tiles.div_ceil(SPAN_TILES), digit.mask as usize + 1);
        let mut in_span = Buffer::<u16>::grid(stream, span_count * SPAN_TILES, 1 << DIGIT_BITS)?;
        let mut spans = Buffer::<i64>::grid(stream, digits, span_count)?;
        let mut totals = Buffer::<i64>::new(stream, digits)?;
        let counts = DigitCounts {
            in_span: in_span.write(stream)?,
            spans: spans.write(stream)?,
            totals: totals.write(stream)?,
            span_count: span_count as u32,
            digit,
        };
        // SAFETY: the tiles cover the records, and each has its counts.
        unsafe {
            count_digits::<T>(stream.groups(span_count), self.keys, len, counts)?;
            scan_digits::<T>(stream.groups(digits), counts)?;
            scatter_records(stream.groups(tiles), self, len, counts, &mut sorted)?;
        }
        Ok(sorted)
    }
}

impl<T: Pod> Sorted<T> {
    /// Sorts by the other index, which is below `bound` and becomes the key.
    pub(in crate::ops) fn sort_by_others(self, stream: Stream, bound: usize) -> Result<Self> {
        let swapped = Self { keys: self.others, others: self.keys, values: self.values };
        Sorting { sorted: swapped, digits: digits_below(bound) }.finish(stream)
    }
}

/// Records that are sorted by all digits but the remaining ones.
pub(in crate::ops) struct Sorting<T, Digits> {
    sorted: Sorted<T>,
    digits: Digits,
}

impl<T: Pod, Digits: Iterator<Item = Digit>> Sorting<T, Digits> {
    pub(in crate::ops) fn finish(mut self, stream: Stream) -> Result<Sorted<T>> {
        self.digits.try_fold(self.sorted, |Sorted { keys, others, values }, digit| {
            let values = Some(&values).filter(|values| values.len() > 0);
            Records { keys: &keys, others: &others, values }.sort_by_digit(stream, digit)
        })
    }
}

fn digits_below(bound: usize) -> impl Iterator<Item = Digit> {
    Digit::cover(bound.saturating_sub(1) as u64, DIGIT_BITS)
}

impl<T: Pod> Argument for Records<'_, T> {
    type Raw = [Address; 3];

    fn bind(self, stream: Stream) -> Result<Self::Raw> {
        Ok([self.keys.read(stream)?, self.others.read(stream)?, self.values.bind(stream)?])
    }
}

impl<T: Pod> Argument for &mut Sorted<T> {
    type Raw = [Address; 3];

    fn bind(self, stream: Stream) -> Result<Self::Raw> {
        Ok([self.keys.write(stream)?, self.others.write(stream)?, self.values.write(stream)?])
    }
}
