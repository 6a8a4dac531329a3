//! Host memory that a kernel writes a small result to, which saves a copy.

use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Pod;

use super::pinned::Pinned;
use super::stream::Stream;
use super::view::{View, ViewMut};
use crate::error::Result;

/// How many counts fit.
pub(crate) const MAILBOX_COUNTS: usize = 1024;
const MAILBOX_BYTES: usize = MAILBOX_COUNTS * size_of::<usize>();

impl Stream {
    /// The sum of [`receive_counts`](Self::receive_counts).
    pub(crate) fn receive_sum(
        self,
        len: usize,
        queue: impl FnOnce(ViewMut<'_, i64>) -> Result<()>,
    ) -> Result<usize> {
        self.receive_counts(len, queue, |counts| counts.sum())
    }

    /// Waits for `len` counts, each of which a kernel of `queue` posts once, and gives them to
    /// `read`. The kernels may still be running when this returns.
    pub(crate) fn receive_counts<R>(
        self,
        len: usize,
        queue: impl FnOnce(ViewMut<'_, i64>) -> Result<()>,
        read: impl FnOnce(&mut dyn Iterator<Item = usize>) -> R,
    ) -> Result<R> {
        const NONE: usize = usize::MAX;
        assert!(len <= MAILBOX_COUNTS);
        let mut pinned = self.mailbox()?;
        // SAFETY: the memory is large enough, aligned and idle, and outlives the reference.
        let counts = unsafe {
            pinned.address.pointer::<usize>().write_bytes(NONE as u8, len);
            std::slice::from_raw_parts(pinned.address.pointer::<AtomicUsize>(), len)
        };
        let counts = || counts.iter().map(|count| count.load(Ordering::Acquire));
        pinned.run_until(
            |address| queue(ViewMut(View::new(None, address, len))),
            || self.backend().watch(&|| counts().rev().all(|count| count != NONE)),
        )?;
        Ok(read(&mut counts()))
    }

    /// Waits for the result that `queue`'s kernel leaves in the mailbox; 0 if it leaves none.
    pub(crate) fn receive<T: Pod>(
        self,
        queue: impl FnOnce(ViewMut<'_, T>) -> Result<()>,
    ) -> Result<T> {
        const { assert!(size_of::<T>() <= MAILBOX_BYTES) };
        let mut pinned = self.mailbox()?;
        // SAFETY: the memory is large enough, aligned, and idle.
        unsafe { pinned.address.pointer::<T>().write(T::zeroed()) };
        pinned.run(|address| queue(ViewMut(View::new(None, address, 1))))?;
        // SAFETY: as above.
        Ok(unsafe { pinned.address.pointer::<T>().read() })
    }

    fn mailbox(self) -> Result<Pinned<'static>> {
        self.involve_host();
        self.device.0.pinned.take(self.queue, MAILBOX_BYTES)
    }
}
