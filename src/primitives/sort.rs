//! A stable radix sort of records: a key, another index, and perhaps a value.

use bytemuck::Pod;

use super::digits::Buckets;
use crate::error::Result;
use crate::formats::{Offsets, Pattern};
use crate::kernels::primitives::histogram::Digit;
use crate::kernels::primitives::{digits, sort as kernel};
use crate::runtime::{Buffer, Instance, Stream};

/// What sorting so many `records` launches.
pub(crate) fn sort_programs<T: Pod>(stream: Stream, records: usize) -> [Instance; 2] {
    [stream.expected_for(kernel::instance::<T>(), records), digits::instance()]
}

impl Digit {
    /// The fewest digits of at most `most_bits` that cover keys up to `largest`, from the lowest.
    /// There is at least one. A pass costs more the more digits a tile holds, and in a banded
    /// matrix it holds few of the top one. So that one is full, and the others share the remaining
    /// bits.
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

/// What a pass reads.
#[derive(Clone, Copy)]
pub(crate) struct Records<'a, T> {
    pub(super) keys: &'a Buffer<u32>,
    others: Others<'a>,
    values: Option<&'a Buffer<T>>,
}

#[derive(Clone, Copy)]
enum Others<'a> {
    Listed(&'a Buffer<u32>),
    /// The rows of a pattern whose indices are the keys.
    Rows(&'a Pattern),
}

pub(crate) struct Sorted<T> {
    pub(crate) keys: Buffer<u32>,
    pub(crate) others: Buffer<u32>,
    /// Empty for records that have no values.
    pub(crate) values: Buffer<T>,
}

impl<'a, T: Pod> Records<'a, T> {
    /// From arrays of one length.
    pub(crate) fn new(
        keys: &'a Buffer<u32>,
        others: &'a Buffer<u32>,
        values: Option<&'a Buffer<T>>,
    ) -> Self {
        Self { keys, others: Others::Listed(others), values }
    }

    /// A pattern's entries, whose keys are their columns.
    pub(super) fn of_entries(pattern: &'a Pattern, values: &'a Buffer<T>) -> Self {
        Self { keys: &pattern.indices, others: Others::Rows(pattern), values: Some(values) }
    }

    /// The first pass of a sort by keys below `bound`. The rest no longer needs these arrays.
    pub(crate) fn start_sort(
        self,
        stream: Stream,
        bound: usize,
    ) -> Result<Sorting<T, impl Iterator<Item = Digit> + use<T>>> {
        let mut digits = digits_below(stream, bound);
        let sorted = self.sort_by_digit(stream, digits.next().expect("there is a digit"))?;
        Ok(Sorting { sorted, digits })
    }

    pub(super) fn one_bucket(self) -> Buckets {
        Buckets::one(self.keys.len(), kernel::sort_tile::<T>())
    }

    pub(super) fn sort_by_digit(self, stream: Stream, digit: Digit) -> Result<Sorted<T>> {
        // SAFETY: the bucket holds these records.
        unsafe { self.sort_buckets(stream, &self.one_bucket(), digit, None) }
    }

    /// Sorts each bucket. If the digit completes the keys, `offsets` can take their place.
    ///
    /// # Safety
    /// The buckets are those of these records, and only listed others come in more than one.
    pub(super) unsafe fn sort_buckets(
        self,
        stream: Stream,
        buckets: &Buckets,
        digit: Digit,
        offsets: Option<&mut Offsets>,
    ) -> Result<Sorted<T>> {
        let (Self { keys, others, values }, len) = (self, self.keys.len());
        assert!(values.is_none_or(|values| values.len() == len));
        let mut sorted = Sorted {
            keys: Buffer::new(stream, if offsets.is_some() { 0 } else { len })?,
            others: Buffer::new(stream, len)?,
            values: Buffer::new(stream, values.map_or(0, Buffer::len))?,
        };
        let (listed, of_rows, tile_rows) = match others {
            Others::Listed(listed) => (Some(listed), None, None),
            Others::Rows(pattern) => {
                let tile_rows = pattern.rows_at_every(stream, kernel::sort_tile::<T>())?;
                (None, Some(&*pattern.offsets), Some(tile_rows))
            }
        };
        assert!(listed.is_none_or(|listed| listed.len() == len));
        let from = kernel::Records {
            keys: keys.into(),
            values: values.into(),
            others: listed.into(),
            offsets: of_rows.into(),
            tile_rows: tile_rows.as_deref().into(),
        };
        let to = kernel::NewRecords {
            keys: sorted.keys.view_mut(),
            others: sorted.others.view_mut(),
            values: sorted.values.view_mut(),
        };
        // SAFETY: the tiles cover the records, and each has its counts.
        unsafe {
            let mut counts = buckets.count(stream, keys, digit, offsets)?;
            kernel::scatter_records(
                stream.groups(buckets.tiles()),
                from,
                buckets,
                &mut counts,
                to,
            )?;
        }
        Ok(sorted)
    }
}

impl<T: Pod> Sorted<T> {
    pub(super) fn records(&self) -> Records<'_, T> {
        let values = Some(&self.values).filter(|values| values.len() > 0);
        Records::new(&self.keys, &self.others, values)
    }

    /// Sorts by the other index, which is below `bound` and becomes the key.
    pub(crate) fn sort_by_others(self, stream: Stream, bound: usize) -> Result<Self> {
        let swapped = Self { keys: self.others, others: self.keys, values: self.values };
        Sorting { sorted: swapped, digits: digits_below(stream, bound) }.finish(stream)
    }
}

/// Records that are sorted by all digits but the remaining ones.
pub(crate) struct Sorting<T, Digits> {
    sorted: Sorted<T>,
    digits: Digits,
}

impl<T: Pod, Digits: Iterator<Item = Digit>> Sorting<T, Digits> {
    pub(crate) fn finish(mut self, stream: Stream) -> Result<Sorted<T>> {
        self.digits
            .try_fold(self.sorted, |sorted, digit| sorted.records().sort_by_digit(stream, digit))
    }
}

fn digits_below(stream: Stream, bound: usize) -> impl Iterator<Item = Digit> {
    // The kernels have room for no wider digit.
    let bits = stream.tuning().scattering_bits.min(digits::DIGIT_BITS);
    Digit::cover(bound.saturating_sub(1) as u64, bits)
}
