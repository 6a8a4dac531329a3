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
