//! Borrowed parts of buffers: what a kernel's pointers are in Rust.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use super::backend::Address;
use super::memory::Memory;

/// Elements that work will read. The default is a null pointer.
pub(crate) struct View<'a, T> {
    /// `None` for a null pointer, and for the host's own memory.
    pub(super) memory: Option<&'a Arc<Memory>>,
    pub(super) address: Address,
    pub(super) len: usize,
    element: PhantomData<T>,
}

/// Elements that work will write, and may read. The default is a null pointer.
pub(crate) struct ViewMut<'a, T>(pub(super) View<'a, T>);

impl<'a, T> View<'a, T> {
    pub(super) fn new(memory: Option<&'a Arc<Memory>>, address: Address, len: usize) -> Self {
        Self { memory, address, len, element: PhantomData }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn part(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        Self::new(self.memory, self.address.plus(range.start * size_of::<T>()), range.len())
    }

    /// The same bytes as elements of another type, whose size divides this one's.
    pub(crate) fn cast<U>(self) -> View<'a, U> {
        assert!(size_of::<T>().is_multiple_of(size_of::<U>()));
        View::new(self.memory, self.address, self.bytes() / size_of::<U>())
    }

    pub(super) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }
}

impl<'a, T> ViewMut<'a, T> {
    pub(crate) fn len(&self) -> usize {
        self.0.len
    }

    pub(crate) fn part(self, range: Range<usize>) -> Self {
        Self(self.0.part(range))
    }

    /// As [`View::cast`].
    pub(crate) fn cast<U>(self) -> ViewMut<'a, U> {
        ViewMut(self.0.cast())
    }

    /// The same elements, for one launch of several.
    pub(crate) fn reborrow(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.0)
    }
}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for View<'_, T> {}

impl<T> Default for View<'_, T> {
    fn default() -> Self {
        Self::new(None, Address::default(), 0)
    }
}

impl<T> Default for ViewMut<'_, T> {
    fn default() -> Self {
        Self(View::default())
    }
}

impl<'a, T> From<ViewMut<'a, T>> for View<'a, T> {
    fn from(view: ViewMut<'a, T>) -> Self {
        view.0
    }
}
