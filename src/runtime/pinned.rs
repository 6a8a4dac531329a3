//! Pinned host memory, which is slow to allocate and so is reused.

use parking_lot::Mutex;

use super::backend::{Address, Backend, Space};
use super::queue::Queue;
use crate::error::{Error, Result};

#[derive(Default)]
pub(super) struct PinnedPool {
    idle: Mutex<Vec<(Address, usize)>>,
}

impl PinnedPool {
    pub(super) fn take(&self, queue: Queue, bytes: usize) -> Result<Pinned<'_>> {
        let mut idle = self.idle.lock();
        let address = match idle.iter().rposition(|&(_, size)| size == bytes) {
            Some(position) => idle.swap_remove(position).0,
            None => {
                drop(idle);
                let address = queue.backend().allocate(Space::Pinned, bytes)?;
                address.ok_or(Error::OutOfMemory { device: "host".into(), bytes: bytes as u128 })?
            }
        };
        Ok(Pinned { pool: self, queue, address, bytes })
    }

    pub(super) fn trim(&self, backend: &dyn Backend) {
        let idle = std::mem::take(&mut *self.idle.lock());
        for (address, bytes) in idle {
            // SAFETY: memory comes back only after the last access of the work that used it.
            unsafe { backend.free(Space::Pinned, address, bytes) }
        }
    }
}

/// Pinned memory, checked out of the pool. The host and the device reach it at one address.
pub(super) struct Pinned<'a> {
    pool: &'a PinnedPool,
    queue: Queue,
    pub(super) address: Address,
    bytes: usize,
}

impl Pinned<'_> {
    /// Queues work on this memory and waits for it, also where queueing failed halfway.
    pub(super) fn run(&mut self, queue: impl FnOnce(Address) -> Result<()>) -> Result<()> {
        let queued = queue(self.address);
        self.queue.synchronize().and(queued)
    }
}

impl Drop for Pinned<'_> {
    fn drop(&mut self) {
        self.pool.idle.lock().push((self.address, self.bytes));
    }
}
