//! The implicit stream of each thread, and the order between streams.
//!
//! Streams are never destroyed: a thread that exits hands its own to the next new thread. So
//! memory can always name the streams that used it, and an event is recorded only at the moment
//! that another stream needs that memory. One thread on its own records none.

use std::cell::RefCell;

use super::backend::{Backend, Handle};
use super::device::Device;
use crate::{Error, Result};

/// A queue of work on a device.
#[derive(Clone, Copy)]
pub(crate) struct Stream {
    pub(super) device: Device,
    pub(super) handle: Handle,
}

/// A thread's hold on a stream.
struct Lease(Stream);

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.device.0.idle_streams.lock().push(self.0.handle);
    }
}

thread_local! {
    static LEASES: RefCell<Vec<Lease>> = const { RefCell::new(Vec::new()) };
}

impl Device {
    /// The calling thread's stream.
    pub(crate) fn stream(self) -> Result<Stream> {
        self.check_not_lost()?;
        let held = LEASES.try_with(|leases| {
            leases.borrow().iter().map(|lease| lease.0).find(|stream| stream.device == self)
        });
        if let Ok(Some(stream)) = held {
            return Ok(stream);
        }
        let idle = self.0.idle_streams.lock().pop();
        let handle = idle.map_or_else(|| self.0.backend.create_stream(), Ok)?;
        let stream = Stream { device: self, handle };
        // In a thread-local's destructor the lease ends at once. Sharing a stream is harmless.
        let lease = Lease(stream);
        let _ = LEASES.try_with(|leases| leases.borrow_mut().push(lease));
        Ok(stream)
    }

    /// Makes every later call fail, since `error` may have left any array wrong.
    pub(super) fn lose(self, error: &Error) {
        self.0.lost.get_or_init(|| error.to_string());
    }

    fn check_not_lost(self) -> Result<()> {
        let Some(reason) = self.0.lost.get().cloned() else { return Ok(()) };
        Err(Error::Driver { device: self.to_string(), call: "earlier work", reason })
    }
}

impl Stream {
    pub(crate) fn device(self) -> Device {
        self.device
    }

    pub(super) fn backend(self) -> &'static dyn Backend {
        &*self.device.0.backend
    }

    /// Waits for the work queued so far. If it failed, so does every later call on the device.
    pub(crate) fn synchronize(self) -> Result<()> {
        self.backend().synchronize(self.handle).inspect_err(|error| self.device.lose(error))?;
        // The driver may have reported the failure to an earlier wait, in a destructor.
        self.device.check_not_lost()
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
    /// Orders `stream` after the last write.
    pub(super) fn read(&mut self, stream: Stream) -> Result<()> {
        if !self.streams().any(|user| user == stream.handle) {
            self.writer.map_or(Ok(()), |writer| stream.after(writer))?;
            self.readers.push(stream.handle);
        }
        Ok(())
    }

    /// Orders `stream` after the last write and every read.
    pub(super) fn write(&mut self, stream: Stream) -> Result<()> {
        self.streams().try_for_each(|user| stream.after(user))?;
        self.writer = Some(stream.handle);
        self.readers.clear();
        Ok(())
    }

    /// Whether `stream` could write without waiting for another.
    pub(super) fn are_only(&self, stream: Stream) -> bool {
        self.streams().all(|user| user == stream.handle)
    }

    /// Waits until the memory is idle. Failed work is over too, and the next call reports it.
    pub(super) fn wait(&self, device: Device) {
        for handle in self.streams() {
            let _ = Stream { device, handle }.synchronize();
        }
    }

    fn streams(&self) -> impl Iterator<Item = Handle> {
        self.writer.iter().chain(&self.readers).copied()
    }
}
