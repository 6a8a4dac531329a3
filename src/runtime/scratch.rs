//! Working memory that a repeated operation keeps between its calls.

use parking_lot::Mutex;

use super::backend::Address;
use super::buffer::Buffer;
use super::launch::Argument;
use super::stream::Stream;
use crate::Result;

/// A call that finds the memory too small, or taken by another thread, allocates its own.
#[derive(Default)]
pub(crate) struct Scratch(Mutex<Option<Buffer<u8>>>);

pub(crate) struct ScratchLease<'a> {
    home: &'a Scratch,
    memory: Option<Buffer<u8>>,
}

impl Scratch {
    /// Room for `count` runs of `run_bytes` bytes.
    pub(crate) fn lease(
        &self,
        stream: Stream,
        count: usize,
        run_bytes: usize,
    ) -> Result<ScratchLease<'_>> {
        let kept = self.0.lock().take();
        let kept = kept.filter(|memory| memory.len() >= count.saturating_mul(run_bytes));
        let memory = kept.map_or_else(|| Buffer::grid(stream, count, run_bytes), Ok)?;
        Ok(ScratchLease { home: self, memory: Some(memory) })
    }
}

impl Drop for ScratchLease<'_> {
    fn drop(&mut self) {
        std::mem::swap(&mut *self.home.0.lock(), &mut self.memory);
    }
}

impl Argument for &mut ScratchLease<'_> {
    type Raw = Address;

    fn bind(self, stream: Stream) -> Result<Address> {
        self.memory.as_mut().bind(stream)
    }
}
