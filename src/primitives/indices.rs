//! Indices and ranges as callers give them.

use std::ops::{Bound, Range, RangeBounds};

use rayon::prelude::*;
use sprs::SpIndex;

use crate::error::{Error, Result};
use crate::formats::Offsets;
use crate::runtime::Stream;

/// An index for an error message.
pub(crate) fn as_given(index: impl SpIndex) -> i128 {
    index.to_i128().unwrap_or(i128::MAX)
}

/// `index - first`, or some number of at least 2^31 if that is negative.
pub(crate) fn counted_from(first: usize, index: impl SpIndex) -> usize {
    index.try_index().and_then(|index| index.checked_sub(first)).unwrap_or(usize::MAX)
}

/// Fails with the first index that is not one of the `count` of `what`.
pub(crate) fn check_indices<I: SpIndex>(
    what: &'static str,
    host: &[I],
    count: usize,
) -> Result<()> {
    /// Each is checked without a branch, which vector instructions do many times as fast.
    const RUN: usize = 1 << 16;
    let is_outside = |&index: &I| counted_from(0, index) >= count;
    let has_outside = |run: &&[I]| run.iter().fold(false, |any, it| any | is_outside(it));
    let suspects = host.par_chunks(RUN).find_first(has_outside).unwrap_or_default();
    if let Some(&index) = suspects.iter().find(|it| is_outside(it)) {
        return Err(Error::IndexOutOfRange { what, index: as_given(index), count });
    }
    Ok(())
}

/// A list on the device, in which every index is below `count`.
pub(crate) struct IndexList {
    list: Offsets,
    count: usize,
}

impl IndexList {
    /// Fails as [`check_indices`].
    pub(crate) fn upload<I: SpIndex>(
        stream: Stream,
        what: &'static str,
        host: &[I],
        count: usize,
    ) -> Result<Self> {
        check_indices(what, host, count)?;
        Ok(Self {
            list: Offsets::upload(stream, host, count, |index| counted_from(0, index))?,
            count,
        })
    }

    /// # Safety
    /// Every element of `list` is below `count`.
    pub(crate) unsafe fn new(list: Offsets, count: usize) -> Self {
        Self { list, count }
    }

    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    /// The indices, for a kernel that follows them into an array of `len` elements.
    pub(crate) fn within(&self, len: usize) -> &Offsets {
        assert!(self.count <= len);
        &self.list
    }
}

/// A range of the `count` of `what`.
pub(crate) fn range_within(
    what: &'static str,
    range: impl RangeBounds<usize>,
    count: usize,
) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => count,
    };
    if start <= end && end <= count {
        Ok(start..end)
    } else {
        Err(Error::InvalidRange { what, start, end, count })
    }
}
