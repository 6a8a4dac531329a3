//! Pinned host memory, which is slow to allocate and so is reused.

use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Pod;
use parking_lot::Mutex;

use super::backend::{Address, Space};
use super::device::Device;
use super::launch::by_value;
use super::stream::Stream;
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct PinnedPool {
    idle: Mutex<Vec<(Address, usize)>>,
}

impl PinnedPool {
    pub(super) fn trim(&self, device: Device) {
        let idle = std::mem::take(&mut *self.idle.lock());
        for (address, bytes) in idle {
            // SAFETY: memory comes back only after the last access of the work that used it.
            unsafe { device.0.backend.free(Space::Pinned, address, bytes) }
        }
    }
}

/// Pinned memory, checked out of the pool.
pub(super) struct Pinned {
    stream: Stream,
    address: Address,
    bytes: usize,
}

impl Pinned {
    pub(super) fn take(stream: Stream, bytes: usize) -> Result<Self> {
        let mut idle = stream.device.0.pinned.idle.lock();
        let address = match idle.iter().rposition(|&(_, size)| size == bytes) {
            Some(position) => idle.swap_remove(position).0,
            None => {
                drop(idle);
                let address = stream.backend().allocate(Space::Pinned, bytes)?;
                address.ok_or(Error::OutOfMemory { device: "host".into(), bytes: bytes as u128 })?
            }
        };
        Ok(Self { stream, address, bytes })
    }

    /// The memory as the host sees it.
    pub(super) fn pointer<T>(&self) -> *mut T {
        self.address.pointer()
    }

    /// Queues work on this memory and waits for it, also where queueing failed halfway.
    pub(super) fn run(&mut self, queue: impl FnOnce(Address) -> Result<()>) -> Result<()> {
        let queued = queue(self.address);
        self.stream.synchronize().and(queued)
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.stream.device.0.pinned.idle.lock().push((self.address, self.bytes));
    }
}

/// Host memory that a kernel writes a small result to, which saves a copy. The default is null.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub(crate) struct Mailbox(Address);

by_value!(Mailbox);

impl Mailbox {
    /// How many counts fit.
    pub(crate) const COUNTS: usize = 1024;
}

const MAILBOX_BYTES: usize = Mailbox::COUNTS * size_of::<usize>();

impl Stream {
    /// Waits for the sum of `len` counts, each of which a kernel of `queue` stores once, as a whole.
    /// The kernels may still be running when this returns.
    pub(crate) fn receive_sum(
        self,
        len: usize,
        queue: impl FnOnce(Mailbox) -> Result<()>,
    ) -> Result<usize> {
        const NONE: usize = usize::MAX;
        let pinned = Pinned::take(self, MAILBOX_BYTES)?;
        assert!(len <= Mailbox::COUNTS);
        // SAFETY: the memory is large enough, aligned and idle, and outlives the reference.
        let counts = unsafe {
            pinned.pointer::<usize>().write_bytes(NONE as u8, len);
            std::slice::from_raw_parts(pinned.pointer::<AtomicUsize>(), len)
        };
        let queued = queue(Mailbox(pinned.address));
        let counts = || counts.iter().rev().map(|count| count.load(Ordering::Acquire));
        if queued.is_err() || !self.backend().watch(&|| counts().all(|count| count != NONE)) {
            self.synchronize().and(queued)?;
        }
        Ok(counts().sum())
    }

    /// Waits for the result that `queue`'s kernel leaves in the mailbox; 0 if it leaves none.
    pub(crate) fn receive<T: Pod>(self, queue: impl FnOnce(Mailbox) -> Result<()>) -> Result<T> {
        const { assert!(size_of::<T>() <= MAILBOX_BYTES) };
        let mut pinned = Pinned::take(self, MAILBOX_BYTES)?;
        // SAFETY: the memory is large enough, aligned, and idle.
        unsafe { pinned.pointer::<T>().write(T::zeroed()) };
        pinned.run(|address| queue(Mailbox(address)))?;
        // SAFETY: as above.
        Ok(unsafe { pinned.pointer::<T>().read() })
    }
}
