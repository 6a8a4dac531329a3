//! A device's streams as its back end knows them, and the order between them.
//!
//! Streams are never destroyed. So memory can always name the streams that used it, and an event is
//! recorded only at the moment that another stream needs that memory. One thread on its own records
//! none.

use std::sync::OnceLock;

use super::backend::{Backend, Handle};
use crate::error::{Error, Result};

/// A back end that has been opened, and whether its work can still be trusted.
pub(super) struct Connection {
    pub(super) name: String,
    pub(super) backend: Box<dyn Backend>,
    /// Why queued work failed. Any array may be wrong from then on.
    lost: OnceLock<String>,
}

impl Connection {
    pub(super) fn new(name: String, backend: Box<dyn Backend>) -> Self {
        Self { name, backend, lost: OnceLock::new() }
    }

    /// Makes every later call fail, since `error` may have left any array wrong.
    pub(super) fn lose(&self, error: &Error) {
        self.lost.get_or_init(|| error.to_string());
    }

    pub(super) fn check_not_lost(&self) -> Result<()> {
        let Some(reason) = self.lost.get().cloned() else { return Ok(()) };
        Err(Error::Driver { device: self.name.clone(), call: "earlier work", reason })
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
        self.backend().synchronize(self.handle).inspect_err(|error| self.connection.lose(error))?;
        // The driver may have reported the failure to an earlier wait, in a destructor.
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
    readers: Vec<Handle>,
}

impl Users {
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

    /// Waits until the memory is idle. Failed work is over too, and the next call reports it.
    pub(super) fn wait(&self, connection: &'static Connection) {
        for handle in self.streams() {
            let _ = Queue { connection, handle }.synchronize();
        }
    }

    fn streams(&self) -> impl Iterator<Item = Handle> {
        self.writer.iter().chain(&self.readers).copied()
    }
}
