//! Copies between host arrays and buffers.
//!
//! Each rayon thread takes one chunk at a time through its own piece of pinned memory, and converts
//! the elements as it moves them. While one thread waits for its copy, the others fill theirs.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::slice;

use bytemuck::Pod;
use rayon::prelude::*;

use super::backend::{Address, Direction};
use super::buffer::Buffer;
use super::host_memory;
use super::stream::Stream;
use crate::error::Result;

/// Large enough to hide a copy's latency, and one huge page of a new host array.
const CHUNK_BYTES: usize = 2 << 20;
/// A middling upload takes smaller chunks, so that the copies start before the last is filled.
const LEAST_CHUNK_BYTES: usize = 256 << 10;

impl<T: Pod + Send + Sync> Buffer<T> {
    pub(crate) fn upload(stream: Stream, host: &[T]) -> Result<Self> {
        Self::upload_map(stream, host, |element| element)
    }

    pub(crate) fn upload_map<H: Copy + Sync>(
        stream: Stream,
        host: &[H],
        convert: impl Fn(H) -> T + Sync,
    ) -> Result<Self> {
        let mut buffer = Self::new(stream, host.len())?;
        buffer.overwrite(stream, host, convert)?;
        Ok(buffer)
    }

    /// Replaces every element.
    pub(crate) fn overwrite<H: Copy + Sync>(
        &mut self,
        stream: Stream,
        host: &[H],
        convert: impl Fn(H) -> T + Sync,
    ) -> Result<()> {
        assert_eq!(host.len(), self.len());
        let address = self.write(stream)?;
        let share = size_of::<T>() * host.len() / (2 * rayon::current_num_threads());
        let chunk = share.clamp(LEAST_CHUNK_BYTES, CHUNK_BYTES) / size_of::<T>();
        host.par_chunks(chunk).enumerate().try_for_each(|(index, host)| {
            let to = address.plus(index * chunk * size_of::<T>());
            // SAFETY: `to` has room for this chunk, and the closure writes all of it.
            unsafe {
                send(stream, to, host.len(), |staged| {
                    for (to, &from) in staged.iter_mut().zip(host) {
                        to.write(convert(from));
                    }
                })
            }
        })
    }

    pub(crate) fn to_vec(&self, stream: Stream) -> Result<Vec<T>> {
        self.to_vec_map(stream, |element| element)
    }

    pub(crate) fn to_vec_map<H: Send>(
        &self,
        stream: Stream,
        convert: impl Fn(T) -> H + Sync,
    ) -> Result<Vec<H>> {
        self.range_to_vec(stream, 0..self.len(), convert)
    }

    pub(crate) fn get(&self, stream: Stream, index: usize) -> Result<T> {
        Ok(self.range_to_vec(stream, index..index + 1, |element| element)?[0])
    }

    pub(crate) fn download(&self, stream: Stream, host: &mut [T]) -> Result<()> {
        assert_eq!(host.len(), self.len());
        self.fetch_into(stream, 0, host, |element| element)
    }

    pub(crate) fn range_to_vec<H: Send>(
        &self,
        stream: Stream,
        range: Range<usize>,
        convert: impl Fn(T) -> H + Sync,
    ) -> Result<Vec<H>> {
        let mut host = host_memory::reserve(range.len())?;
        let spare = &mut host.spare_capacity_mut()[..range.len()];
        self.fetch_into(stream, range.start, spare, |element| MaybeUninit::new(convert(element)))?;
        // SAFETY: `fetch_into` wrote every element.
        unsafe { host.set_len(range.len()) };
        Ok(host)
    }

    fn fetch_into<H: Send>(
        &self,
        stream: Stream,
        first: usize,
        host: &mut [H],
        convert: impl Fn(T) -> H + Sync,
    ) -> Result<()> {
        assert!(first + host.len() <= self.len());
        let address = self.read(stream)?;
        let chunk = CHUNK_BYTES / size_of::<T>();
        host.par_chunks_mut(chunk).enumerate().try_for_each(|(index, host)| {
            let from = address.plus((first + index * chunk) * size_of::<T>());
            // SAFETY: the chunk is inside this buffer.
            unsafe {
                fetch(stream, from, host.len(), |staged| {
                    for (to, &from) in host.iter_mut().zip(staged) {
                        *to = convert(from);
                    }
                })
            }
        })
    }
}

/// # Safety
/// `to` is device memory for `len` elements, at most a chunk, that nothing else uses.
unsafe fn send<T>(
    stream: Stream,
    to: Address,
    len: usize,
    fill: impl FnOnce(&mut [MaybeUninit<T>]),
) -> Result<()> {
    let backend = stream.backend();
    if !backend.is_gpu() {
        // SAFETY: the device's memory is the host's, and its work is done when queued.
        fill(unsafe { slice::from_raw_parts_mut(to.pointer(), len) });
        return Ok(());
    }
    let mut pinned = stream.device.0.pinned.take(stream.queue, CHUNK_BYTES)?;
    // SAFETY: the pinned memory holds a chunk, and is idle.
    fill(unsafe { slice::from_raw_parts_mut(pinned.address.pointer(), len) });
    let bytes = len * size_of::<T>();
    // SAFETY: both ranges hold `bytes`, and `run` waits for the copy.
    pinned.run(|from| unsafe {
        backend.copy(stream.queue.handle, Direction::ToDevice, to, from, bytes)
    })
}

/// # Safety
/// `from` is `len` elements of device memory, at most a chunk, that nothing writes.
unsafe fn fetch<T>(
    stream: Stream,
    from: Address,
    len: usize,
    drain: impl FnOnce(&[T]),
) -> Result<()> {
    let backend = stream.backend();
    if !backend.is_gpu() {
        stream.queue.synchronize()?;
        // SAFETY: the device's memory is the host's, and its work is done.
        drain(unsafe { slice::from_raw_parts(from.pointer(), len) });
        return Ok(());
    }
    let mut pinned = stream.device.0.pinned.take(stream.queue, CHUNK_BYTES)?;
    let bytes = len * size_of::<T>();
    // SAFETY: both ranges hold `bytes`, and `run` waits for the copy.
    pinned.run(|to| unsafe {
        backend.copy(stream.queue.handle, Direction::ToHost, to, from, bytes)
    })?;
    // SAFETY: the copy has filled that much.
    drain(unsafe { slice::from_raw_parts(pinned.address.pointer(), len) });
    Ok(())
}
