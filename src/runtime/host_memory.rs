//! Large host allocations that fail with an error, and that fill quickly.

use std::mem::MaybeUninit;

use rayon::prelude::*;
use sysinfo::System;

use crate::error::{Error, Result};

/// From this size on a request is checked against the memory that is really there: the system
/// grants more than it has, and kills the process when the pages are touched.
const CHECKED_BYTES: usize = 64 << 20;
const PAGE_BYTES: usize = 4 << 10;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// An empty vector with room for `len` elements.
pub(crate) fn reserve<T: Send>(len: usize) -> Result<Vec<T>> {
    let bytes = len as u128 * size_of::<T>() as u128;
    let is_checked = bytes >= CHECKED_BYTES as u128;
    let mut vector: Vec<T> = Vec::new();
    if (is_checked && bytes > available_bytes().into()) || vector.try_reserve_exact(len).is_err() {
        return Err(Error::OutOfMemory { device: "host".into(), bytes });
    }
    ask_for_huge_pages(vector.spare_capacity_mut());
    if is_checked {
        // Touched pages count against the next request.
        let pages = vector.spare_capacity_mut().par_iter_mut().step_by(PAGE_BYTES / size_of::<T>());
        pages.for_each(|element| *element = MaybeUninit::zeroed());
    }
    Ok(vector)
}

fn available_bytes() -> u64 {
    if !sysinfo::IS_SUPPORTED_SYSTEM {
        return u64::MAX;
    }
    let mut system = System::new();
    system.refresh_memory();
    let in_container = system.cgroup_limits().map(|cap| cap.total_memory.saturating_sub(cap.rss));
    system.available_memory().min(in_container.unwrap_or(u64::MAX))
}

/// Page faults take most of the time of filling new memory.
fn ask_for_huge_pages<T>(memory: &mut [MaybeUninit<T>]) {
    let start: *mut u8 = memory.as_mut_ptr().cast();
    let skipped = start.align_offset(HUGE_PAGE_BYTES);
    let bytes = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    if bytes > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the range is inside `memory`, and the advice changes no contents.
        unsafe {
            libc::madvise(start.add(skipped).cast(), bytes, libc::MADV_HUGEPAGE);
        }
    }
}
