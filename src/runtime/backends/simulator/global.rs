//! The arrays that kernels may touch.

use std::cell::RefCell;
use std::ops::Range;

use parking_lot::RwLock;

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

    /// Fails with where `bytes` are, unless they are inside one array.
    #[inline]
    pub(super) fn check(&self, bytes: &Range<usize>) -> Result<(), String> {
        if self.used.borrow().iter().any(|array| holds(array, bytes)) {
            return Ok(());
        }
        self.look_up(bytes)
    }

    #[cold]
    fn look_up(&self, bytes: &Range<usize>) -> Result<(), String> {
        let all = self.all.0.read();
        if let Some(array) = all.iter().rfind(|array| holds(array, bytes)) {
            self.used.borrow_mut().push(array.clone());
            return Ok(());
        }
        let distance =
            |array: &Range<usize>| bytes.start.abs_diff(bytes.start.clamp(array.start, array.end));
        let nearest = all.iter().min_by_key(|array| distance(array));
        Err(match nearest.filter(|array| distance(array) < super::GAP_BYTES) {
            Some(array) => {
                let offset = bytes.start.wrapping_sub(array.start).cast_signed();
                format!("out of bounds, at byte {offset} of an array of {} bytes", array.len())
            }
            None => format!("out of bounds, at address {:#x}", bytes.start),
        })
    }
}

#[inline]
pub(super) fn holds(array: &Range<usize>, bytes: &Range<usize>) -> bool {
    array.start <= bytes.start && bytes.end <= array.end
}
