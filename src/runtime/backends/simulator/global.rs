//! The arrays that kernels may touch.

use std::cell::RefCell;
use std::ops::Range;

use parking_lot::RwLock;

use crate::runtime::backend::Address;

/// Unused bytes after each array, so that an access just outside one is not inside another.
pub(super) const GAP_BYTES: usize = 1024;

/// A device's allocations, and the callers' memory that it has borrowed. Those may overlap.
#[derive(Default)]
pub(super) struct Arrays(RwLock<Vec<Range<usize>>>);

impl Arrays {
    pub(super) fn insert(&self, array: Range<usize>) {
        self.0.write().push(array);
    }

    pub(super) fn remove(&self, array: &Range<usize>) {
        let mut arrays = self.0.write();
        let position = arrays.iter().rposition(|held| held == array);
        arrays.remove(position.expect("each array is removed once"));
    }
}

/// One launch's view of the arrays. It remembers the few that the kernel uses, and so rarely locks.
pub(super) struct GlobalMemory<'a> {
    all: &'a Arrays,
    used: RefCell<Vec<Range<usize>>>,
}

impl<'a> GlobalMemory<'a> {
    pub(super) fn new(all: &'a Arrays) -> Self {
        Self { all, used: RefCell::default() }
    }

    /// Whether `bytes` are inside one array.
    #[inline]
    pub(super) fn holds(&self, bytes: &Range<usize>) -> bool {
        let is_known = self.used.borrow().iter().any(|array| holds(array, bytes));
        is_known || self.look_up(bytes)
    }

    #[cold]
    fn look_up(&self, bytes: &Range<usize>) -> bool {
        let all = self.all.0.read();
        let array = all.iter().rfind(|array| holds(array, bytes));
        self.used.borrow_mut().extend(array.cloned());
        array.is_some()
    }

    /// Where `address` is, for an error.
    #[cold]
    pub(super) fn locate(&self, address: usize) -> String {
        let all = self.all.0.read();
        let distance =
            |array: &Range<usize>| address.abs_diff(address.clamp(array.start, array.end));
        let nearest = all.iter().min_by_key(|array| distance(array));
        match nearest.filter(|array| distance(array) < GAP_BYTES) {
            Some(array) => {
                let offset = address.wrapping_sub(array.start).cast_signed();
                format!("at byte {offset} of an array of {} bytes", array.len())
            }
            None => format!("at address {address:#x}"),
        }
    }
}

#[inline]
pub(super) fn span(address: Address, bytes: usize) -> Range<usize> {
    address.0..address.0.saturating_add(bytes)
}

#[inline]
pub(super) fn holds(array: &Range<usize>, bytes: &Range<usize>) -> bool {
    array.start <= bytes.start && bytes.end <= array.end
}
