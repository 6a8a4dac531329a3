//! Working memory that a repeated operation keeps between its calls, as long as it is small.

use std::sync::Arc;

use bytemuck::Pod;
use parking_lot::Mutex;

use super::buffer::Buffer;
use super::memory::Memory;
use super::stream::Stream;
use crate::error::Result;

/// Scratch is kept up to this part of the matrix that it serves, or up to a page.
const KEPT_PART: usize = 100;
const PAGE_BYTES: usize = 4096;

#[derive(Default)]
pub(crate) struct Scratch(Mutex<Option<Arc<Memory>>>);

impl Scratch {
    /// Like [`Buffer::grid`], for a matrix of `matrix_bytes`. A call that finds the kept memory too
    /// small, or still held by another call, takes its own from the pool.
    pub(crate) fn grid<T: Pod>(
        &self,
        stream: Stream,
        (count, run): (usize, usize),
        matrix_bytes: usize,
    ) -> Result<Buffer<T>> {
        let bytes = count.saturating_mul(run).saturating_mul(size_of::<T>());
        if bytes == 0 || bytes > PAGE_BYTES.max(matrix_bytes / KEPT_PART) {
            return Buffer::grid(stream, count, run);
        }
        // Not locked meanwhile: an allocation on the CPU may run another rayon task that comes
        // here.
        let mut kept = self.0.lock().take();
        let is_free = kept.as_mut().and_then(Arc::get_mut).is_some_and(|it| it.bytes >= bytes);
        let memory = match kept {
            Some(memory) if is_free => memory,
            _ => Memory::allocate(stream, bytes as u128)?.into(),
        };
        *self.0.lock() = Some(Arc::clone(&memory));
        Ok(Buffer::in_memory(memory, count * run))
    }
}
