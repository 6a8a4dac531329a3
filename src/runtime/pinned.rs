//! Pinned host memory, which is slow to allocate and so is reused.

use parking_lot::Mutex;

use super::backend::{Address, Backend, Space};
use super::queue::{Queue, Users};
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
                let address = queue.connection.allocate(Space::Pinned, bytes)?;
                address.ok_or(Error::OutOfMemory { device: "host".into(), bytes: bytes as u128 })?
            }
        };
        Ok(Pinned { pool: self, queue, address, bytes, is_busy: false })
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
    /// Whether queued work may still touch it.
    is_busy: bool,
}

impl Pinned<'_> {
    /// Queues work on this memory and waits for it, also where queueing failed halfway.
    pub(super) fn run(&mut self, queue: impl FnOnce(Address) -> Result<()>) -> Result<()> {
        self.run_until(queue, || false)
    }

    /// Like [`run`](Self::run), but does not wait if `is_done` shows that the work will not touch
    /// this memory again.
    pub(super) fn run_until(
        &mut self,
        queue: impl FnOnce(Address) -> Result<()>,
        is_done: impl FnOnce() -> bool,
    ) -> Result<()> {
        self.is_busy = true;
        let queued = queue(self.address);
        if queued.is_err() || !is_done() {
            self.queue.synchronize()?;
        }
        self.is_busy = false;
        queued
    }
}

impl Drop for Pinned<'_> {
    fn drop(&mut self) {
        let Self { pool, queue, address, bytes, is_busy } = *self;
        if is_busy {
            // SAFETY: the pool allocated it, and does not get it back.
            unsafe { queue.connection.free(Space::Pinned, address, bytes, Users::of(queue)) }
        } else {
            pool.idle.lock().push((address, bytes));
        }
    }
}
