//! The implicit streams of each thread. One that exits hands its own to the next new thread.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;

use super::backend::{Backend, Handle};
use super::device::Device;
use super::queue::Queue;
use super::tuning::Tuning;
use crate::error::Result;

/// Where a thread queues its work on a device.
#[derive(Clone, Copy)]
pub(crate) struct Stream {
    pub(super) device: Device,
    pub(super) queue: Queue,
}

/// A thread's hold on a stream.
struct Lease {
    stream: Stream,
    is_second: bool,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.stream.device.0.idle_streams.lock().push(self.stream.queue.handle);
    }
}

thread_local! {
    static LEASES: RefCell<Vec<Lease>> = const { RefCell::new(Vec::new()) };
    static HOST_TURNS: Cell<u64> = const { Cell::new(0) };
}

impl Device {
    /// Waits for the work that the calling thread has queued on this device.
    ///
    /// Results never need this. It is for timing, and for handing raw pointers on.
    ///
    /// # Errors
    /// [`Error::Driver`](crate::Error::Driver) if that work failed.
    pub fn synchronize(&self) -> Result<()> {
        self.stream()?.synchronize()
    }

    /// The calling thread's stream, as a `hipStream_t` or `CUstream`; null on the CPU.
    ///
    /// Work that is queued on it runs in order with this thread's calls. It is non-blocking, and
    /// on NVIDIA it belongs to the device's primary context. Do not destroy it.
    ///
    /// # Errors
    /// [`Error::Driver`](crate::Error::Driver) if the stream cannot be created.
    pub fn stream_handle(&self) -> Result<*mut c_void> {
        Ok(self.stream()?.lend().0)
    }

    /// Makes the calling thread's later calls wait for the work that is on `stream` now.
    ///
    /// # Safety
    /// `stream` is null, for the default stream, or a live stream of this device.
    ///
    /// # Errors
    /// [`Error::Driver`](crate::Error::Driver) if the driver refuses.
    pub unsafe fn wait_for_stream(&self, stream: *mut c_void) -> Result<()> {
        self.stream()?.queue.after(Handle(stream))
    }

    /// The calling thread's stream.
    pub(crate) fn stream(self) -> Result<Stream> {
        self.lease(false)
    }

    fn lease(self, is_second: bool) -> Result<Stream> {
        self.0.connection.check_not_lost()?;
        let is_wanted =
            |lease: &&Lease| lease.stream.device == self && lease.is_second == is_second;
        let held =
            LEASES.try_with(|leases| leases.borrow().iter().find(is_wanted).map(|it| it.stream));
        if let Ok(Some(stream)) = held {
            return Ok(stream);
        }
        let idle = self.0.idle_streams.lock().pop();
        let handle = idle.map_or_else(|| self.backend().create_stream(), Ok)?;
        let stream =
            Stream { device: self, queue: Queue { connection: &self.0.connection, handle } };
        // In a thread-local's destructor the lease ends at once. Sharing a stream is harmless.
        let lease = Lease { stream, is_second };
        let _ = LEASES.try_with(|leases| leases.borrow_mut().push(lease));
        Ok(stream)
    }
}

impl Stream {
    pub(crate) fn device(self) -> Device {
        self.device
    }

    pub(crate) fn tuning(self) -> &'static Tuning {
        self.device.tuning()
    }

    pub(super) fn backend(self) -> &'static dyn Backend {
        self.queue.backend()
    }

    /// This thread's other stream, for work that should overlap with this one's. Each waits for the
    /// other only where they use the same buffer.
    pub(crate) fn second(self) -> Result<Self> {
        self.device.lease(true)
    }

    /// Waits for the work queued so far. If it failed, so does every later call on the device.
    pub(crate) fn synchronize(self) -> Result<()> {
        self.involve_host();
        self.queue.synchronize()
    }

    fn lend(self) -> Handle {
        self.involve_host();
        self.queue.handle
    }

    /// Notes that the host reads, writes or waits between two pieces of work, which no replay could
    /// repeat.
    pub(super) fn involve_host(self) {
        HOST_TURNS.set(HOST_TURNS.get() + 1);
    }

    /// How often this thread has involved the host.
    pub(super) fn host_turns(self) -> u64 {
        HOST_TURNS.get()
    }
}
