//! A stable radix sort of records: a key, another index, and perhaps a value.

use bytemuck::Pod;

use crate::Result;
use crate::runtime::{Address, Argument, Buffer, Stream, by_value, kernels};

kernels! {
    SORT;
    fn count_digits<T: Pod>(
        keys: &Buffer<i32>, len: usize, span: u32, digit: Digit, counts: &mut Buffer<i64>,
    );
    fn scan_digits<T: Pod>(counts: &mut Buffer<i64>, spans: u32, totals: &mut Buffer<i64>);
    fn scatter_records<T: Pod>(
        from: Records<'_, T>, len: usize, span: u32, digit: Digit, starts: &Buffer<i64>,
        totals: &Buffer<i64>, to: &mut Sorted<T>,
    );
}

const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 1 << DIGIT_BITS;
const SORT_TILE: usize = 2048;
/// Enough groups to keep a large GPU evenly busy, and few enough that their counts stay small.
const MOST_SPANS: usize = 2048;

/// `Digit` of `kernels/primitives/histogram.h`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Digit {
    pub(super) shift: u32,
    pub(super) mask: u32,
}

by_value!(Digit);

impl Digit {
    /// The fewest equal digits of at most `most_bits` that cover keys up to `largest`, from the
    /// lowest. There is at least one.
    pub(super) fn cover(largest: u64, most_bits: u32) -> impl DoubleEndedIterator<Item = Self> {
        let key_bits = largest.max(1).ilog2() + 1;
        let count = key_bits.div_ceil(most_bits);
        let bits = key_bits.div_ceil(count);
        (0..count).map(move |index| Self { shift: index * bits, mask: (1 << bits) - 1 })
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
    /// Sorts by key. Keys are below `bound`.
    pub(in crate::ops) fn sort(self, stream: Stream, bound: usize) -> Result<Sorted<T>> {
        let mut digits = digits_below(bound);
        let sorted = self.sort_by_digit(stream, digits.next().expect("there is a digit"))?;
        sorted.sort_by_digits(stream, digits)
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
        let span = len.div_ceil(MOST_SPANS).next_multiple_of(SORT_TILE);
        let (spans, span) = (len.div_ceil(span), span as u32);
        let mut counts = Buffer::grid(stream, DIGITS, spans)?;
        let mut totals = Buffer::new(stream, DIGITS)?;
        // SAFETY: the spans cover the records, and there is a count per digit and span.
        unsafe {
            count_digits::<T>(stream.groups(spans), self.keys, len, span, digit, &mut counts)?;
            scan_digits::<T>(stream.groups(DIGITS), &mut counts, spans as u32, &mut totals)?;
            let launch = stream.groups(spans);
            scatter_records(launch, self, len, span, digit, &counts, &totals, &mut sorted)?;
        }
        Ok(sorted)
    }
}

impl<T: Pod> Sorted<T> {
    /// Sorts by the other index, which is below `bound` and becomes the key.
    pub(in crate::ops) fn sort_by_others(self, stream: Stream, bound: usize) -> Result<Self> {
        let swapped = Self { keys: self.others, others: self.keys, values: self.values };
        swapped.sort_by_digits(stream, digits_below(bound))
    }

    fn sort_by_digits(
        self,
        stream: Stream,
        mut digits: impl Iterator<Item = Digit>,
    ) -> Result<Self> {
        digits.try_fold(self, |Self { keys, others, values }, digit| {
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
