//! An array in device memory.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;

use super::backend::Address;
use super::device::Device;
use super::memory::{Access, Memory, Owner};
use super::step::{Step, Work};
use super::stream::Stream;
use super::view::{View, ViewMut};
use crate::error::Result;

/// An array in device memory. Reads and writes of it are ordered across streams as the borrows
/// `&` and `&mut` are ordered across threads.
pub(crate) struct Buffer<T> {
    /// Shared only with work that is yet to be queued, and with a `Scratch`.
    memory: Arc<Memory>,
    len: usize,
    /// Whether the memory is a caller's, who was promised that it is never written.
    is_read_only: bool,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// An array whose elements must all be written before they are read.
    pub(crate) fn new(stream: Stream, len: usize) -> Result<Self> {
        Self::grid(stream, len, 1)
    }

    /// Like [`new`](Self::new), for `count` runs of `run` elements. The product cannot wrap.
    pub(crate) fn grid(stream: Stream, count: usize, run: usize) -> Result<Self> {
        let bytes = (count as u128 * run as u128).saturating_mul(size_of::<T>() as u128);
        Ok(Self::in_memory(Memory::allocate(stream, bytes)?.into(), count * run))
    }

    pub(super) fn in_memory(memory: Arc<Memory>, len: usize) -> Self {
        assert!(len * size_of::<T>() <= memory.bytes);
        Self { memory, len, is_read_only: false, element: PhantomData }
    }

    pub(crate) fn zeros(stream: Stream, len: usize) -> Result<Self> {
        let mut zeros = Self::new(stream, len)?;
        zeros.view_mut().zero(stream)?;
        Ok(zeros)
    }

    /// Wraps a caller's memory, which is ready for the work that is queued on `stream` next.
    ///
    /// # Safety
    /// `address` is `len` aligned elements on the device, which live as long as `owner`, and which
    /// nothing else writes.
    pub(crate) unsafe fn borrowed(
        stream: Stream,
        address: Address,
        len: usize,
        owner: Owner,
    ) -> Result<Self> {
        let memory = Memory::borrowed(stream.device, address, len * size_of::<T>(), owner);
        memory.claim(stream, Access::Write)?;
        Ok(Self::in_memory(memory.into(), len))
    }

    /// Makes [`change`](Self::change) work on a copy.
    pub(crate) fn read_only(self) -> Self {
        Self { is_read_only: true, ..self }
    }

    /// The same array, as elements of another type of the same size.
    pub(crate) fn cast<U: Pod>(self) -> Buffer<U> {
        const { assert!(size_of::<T>() == size_of::<U>()) };
        Buffer { is_read_only: self.is_read_only, ..Buffer::in_memory(self.memory, self.len) }
    }

    /// Like [`change`](Self::change), for work that sets every element, and so needs no copy.
    /// `rewrite` also gets the old elements, or null where it works in place.
    pub(crate) fn rewrite(
        shared: &mut Arc<Self>,
        stream: Stream,
        rewrite: impl FnOnce(View<'_, T>, &mut Self) -> Result<()>,
    ) -> Result<()> {
        let is_own = Arc::get_mut(shared).is_some_and(|own| !own.is_read_only);
        let old = (!is_own).then(|| shared.clone());
        Self::change(shared, stream, is_own, |new| rewrite(old.as_deref().into(), new))
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub(crate) fn device(&self) -> Device {
        self.memory.device
    }

    pub(crate) fn view(&self) -> View<'_, T> {
        View::new(Some(&self.memory), self.memory.address, self.len)
    }

    pub(crate) fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.view())
    }

    /// The address, for a transfer or another library to read with the next work on `stream`.
    pub(crate) fn read(&self, stream: Stream) -> Result<Address> {
        stream.involve_host();
        self.memory.claim(stream, Access::Read).map(|()| self.memory.address)
    }

    /// Like [`read`](Self::read), for writing too.
    pub(crate) fn write(&mut self, stream: Stream) -> Result<Address> {
        stream.involve_host();
        self.memory.claim(stream, Access::Write)?;
        self.memory.note(Access::Write);
        Ok(self.memory.address)
    }

    pub(crate) fn duplicate(&self, stream: Stream) -> Result<Self> {
        self.view().to_buffer(stream)
    }

    /// Changes a shared buffer. If others hold it too, `change` gets a new one, which takes its
    /// place on success. That is a copy if `change` `reads` the old elements.
    pub(crate) fn change(
        shared: &mut Arc<Self>,
        stream: Stream,
        reads: bool,
        change: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        stream.device.check_same(shared.device())?;
        if let Some(own) = Arc::get_mut(shared).filter(|own| !own.is_read_only) {
            return own.memory.clone().change(reads, || change(own));
        }
        let mut own =
            if reads { shared.duplicate(stream)? } else { Self::new(stream, shared.len)? };
        change(&mut own)?;
        *shared = Arc::new(own);
        Ok(())
    }
}

impl<T: Pod> View<'_, T> {
    pub(crate) fn to_buffer(self, stream: Stream) -> Result<Buffer<T>> {
        let mut copy = Buffer::new(stream, self.len)?;
        copy.view_mut().copy_from(stream, self)?;
        Ok(copy)
    }
}

impl<T: Pod> ViewMut<'_, T> {
    pub(crate) fn zero(self, stream: Stream) -> Result<()> {
        let work = Work::Zero { address: self.0.address, bytes: self.0.bytes() };
        self.write_with(stream, work, View::default())
    }

    pub(crate) fn copy_from(self, stream: Stream, source: View<'_, T>) -> Result<()> {
        assert_eq!(self.len(), source.len());
        let work = Work::Copy { to: self.0.address, from: source.address, bytes: source.bytes() };
        self.write_with(stream, work, source)
    }

    fn write_with(self, stream: Stream, work: Work, source: View<'_, T>) -> Result<()> {
        if self.len() == 0 {
            return Ok(());
        }
        let uses = [(source.memory, Access::Read), (self.0.memory, Access::Write)].into_iter();
        let uses = uses.filter_map(|(memory, access)| Some((memory?.clone(), access))).collect();
        // SAFETY: the work touches just these two views, which the borrows keep apart.
        unsafe { Step { work, uses }.submit(stream) }
    }
}

impl<'a, T: Pod> From<&'a Buffer<T>> for View<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        buffer.view()
    }
}

impl<'a, T: Pod> From<&'a Arc<Buffer<T>>> for View<'a, T> {
    fn from(buffer: &'a Arc<Buffer<T>>) -> Self {
        buffer.view()
    }
}

impl<'a, T: Pod> From<Option<&'a Buffer<T>>> for View<'a, T> {
    fn from(buffer: Option<&'a Buffer<T>>) -> Self {
        buffer.map(Buffer::view).unwrap_or_default()
    }
}

impl<'a, T: Pod> From<&'a mut Buffer<T>> for ViewMut<'a, T> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        buffer.view_mut()
    }
}
