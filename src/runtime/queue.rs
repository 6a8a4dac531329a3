//! A device's streams as its back end knows them, and the order between them.
//!
//! Streams are never destroyed. So memory can always name the streams that used it, and an event is
//! recorded only at the moment that another stream needs that memory. One thread on its own records
//! none.

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::backend::{Address, Backend, Handle, Space};
use crate::error::{Error, Result};

/// A back end that has been opened.
pub(super) struct Connection {
    pub(super) name: String,
    pub(super) backend: Box<dyn Backend>,
    /// What gives up each piece of memory whose users could not be waited for.
    postponed: Mutex<Vec<(Users, Release)>>,
}

type Release = Box<dyn FnOnce() + Send>;

impl Connection {
    pub(super) fn new(name: String, backend: Box<dyn Backend>) -> Self {
        Self { name, backend, postponed: Mutex::default() }
    }

    pub(super) fn check_not_lost(&self) -> Result<()> {
        let Some(reason) = self.backend.loss() else { return Ok(()) };
        Err(Error::Driver {
            device: self.name.clone(),
            call: "earlier work",
            reason: reason.into(),
        })
    }

    /// As [`Backend::allocate`].
    pub(super) fn allocate(&self, space: Space, bytes: usize) -> Result<Option<Address>> {
        self.release_postponed();
        self.backend.allocate(space, bytes)
    }

    /// Frees memory once its `users` have finished.
    ///
    /// # Safety
    /// The memory came from `allocate` with these arguments, and nothing else will use it.
    pub(super) unsafe fn free(
        &'static self,
        space: Space,
        address: Address,
        bytes: usize,
        users: Users,
    ) {
        // SAFETY: passed on to the caller.
        self.once_idle(users, move || unsafe { self.backend.free(space, address, bytes) });
    }

    /// Waits for `users`, and then calls `release`. If the driver does not wait, they may still be
    /// at work, so that is postponed to the next allocation or trim.
    pub(super) fn once_idle(&self, users: Users, release: impl FnOnce() + Send + 'static) {
        if users.streams().all(|stream| self.backend.synchronize(stream).is_ok()) {
            release();
        } else {
            self.postponed.lock().push((users, Box::new(release)));
        }
    }

    pub(super) fn release_postponed(&self) {
        let postponed = std::mem::take(&mut *self.postponed.lock());
        postponed.into_iter().for_each(|(users, release)| self.once_idle(users, release));
    }

    pub(super) fn out_of_memory(&self, bytes: u128) -> Error {
        Error::OutOfMemory { device: self.name.clone(), bytes }
    }
}

/// Work on a device that runs in order.
#[derive(Clone, Copy)]
pub(super) struct Queue {
    pub(super) connection: &'static Connection,
    pub(super) handle: Handle,
}

impl Queue {
    pub(super) fn backend(self) -> &'static dyn Backend {
        &*self.connection.backend
    }

    /// Waits for the work queued so far. If it failed, so does every later call on the device.
    pub(super) fn synchronize(self) -> Result<()> {
        self.backend().synchronize(self.handle)?;
        // The driver may have reported the failure to an earlier call, as in a destructor.
        self.connection.check_not_lost()
    }

    pub(super) fn after(self, earlier: Handle) -> Result<()> {
        if earlier == self.handle {
            return Ok(());
        }
        self.backend().order(self.handle, earlier)
    }
}

/// The streams that may still be working on a piece of memory.
#[derive(Default)]
pub(super) struct Users {
    writer: Option<Handle>,
    readers: SmallVec<[Handle; 2]>,
}

impl Users {
    pub(super) fn of(queue: Queue) -> Self {
        Self { writer: Some(queue.handle), readers: SmallVec::new() }
    }

    /// Orders `queue` after the last write.
    pub(super) fn read(&mut self, queue: Queue) -> Result<()> {
        if !self.streams().any(|user| user == queue.handle) {
            self.writer.map_or(Ok(()), |writer| queue.after(writer))?;
            self.readers.push(queue.handle);
        }
        Ok(())
    }

    /// Orders `queue` after the last write and every read.
    pub(super) fn write(&mut self, queue: Queue) -> Result<()> {
        self.streams().try_for_each(|user| queue.after(user))?;
        self.writer = Some(queue.handle);
        self.readers.clear();
        Ok(())
    }

    /// The stream that could write without waiting for another, if there is just one.
    pub(super) fn only(&self) -> Option<Handle> {
        let mut streams = self.streams();
        streams.next().filter(|_| streams.next().is_none())
    }

    fn streams(&self) -> impl Iterator<Item = Handle> {
        self.writer.iter().chain(&self.readers).copied()
    }
}
