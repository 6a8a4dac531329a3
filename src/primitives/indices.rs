//! Indices and ranges as callers give them.

use std::ops::{Bound, Range, RangeBounds};
use std::sync::atomic::{AtomicBool, Ordering};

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

/// A list on the device, in which every index is below `count`.
pub(crate) struct IndexList {
    list: Offsets,
    count: usize,
}

impl IndexList {
    /// Fails with the first index that is not one of the `count` of `what`.
    pub(crate) fn upload<I: SpIndex>(
        stream: Stream,
        what: &'static str,
        host: &[I],
        count: usize,
    ) -> Result<Self> {
        let any_outside = AtomicBool::new(false);
        let list = Offsets::upload(stream, host, count, |index| {
            let index = counted_from(0, index);
            if index >= count {
                any_outside.store(true, Ordering::Relaxed);
            }
            index
        })?;
        let mut suspects = host.iter().take(if any_outside.into_inner() { host.len() } else { 0 });
        match suspects.find(|&&index| counted_from(0, index) >= count) {
            Some(&index) => Err(Error::IndexOutOfRange { what, index: as_given(index), count }),
            None => Ok(Self { list, count }),
        }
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
