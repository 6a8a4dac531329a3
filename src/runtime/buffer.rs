//! An array in device memory.

use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use parking_lot::Mutex;

use super::backend::{Address, Direction};
use super::device::Device;
use super::pool::Allocation;
use super::stream::{Stream, Users};
use crate::{Error, Result};

/// Whatever keeps a caller's device memory alive.
pub(crate) type Owner = Arc<dyn Send + Sync>;

/// An array in device memory. Reads and writes of it are ordered across streams as the borrows
/// `&` and `&mut` are ordered across threads.
pub(crate) struct Buffer<T> {
    memory: Memory,
    len: usize,
    element: PhantomData<T>,
}

struct Memory {
    device: Device,
    address: Address,
    users: Mutex<Users>,
    origin: Origin,
}

enum Origin {
    Pool { bytes: usize, capacity: usize },
    Caller { bytes: usize, _owner: Owner },
}

impl Memory {
    fn allocate(stream: Stream, bytes: u128) -> Result<Self> {
        let device = stream.device;
        let bytes = isize::try_from(bytes).map_err(|_| device.out_of_memory(bytes))? as usize;
        let (address, users, origin) = if bytes == 0 {
            (Address::default(), Users::default(), Origin::Pool { bytes, capacity: 0 })
        } else {
            let Allocation { address, capacity, users } = device.0.pool.take(stream, bytes)?;
            (address, users, Origin::Pool { bytes, capacity })
        };
        Ok(Self { device, address, users: Mutex::new(users), origin })
    }

    fn read(&self, stream: Stream) -> Result<Address> {
        stream.device.check_same(self.device)?;
        self.users.lock().read(stream)?;
        Ok(self.address)
    }

    fn write(&mut self, stream: Stream) -> Result<Address> {
        stream.device.check_same(self.device)?;
        self.users.get_mut().write(stream)?;
        Ok(self.address)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let users = std::mem::take(self.users.get_mut());
        match self.origin {
            Origin::Pool { bytes: 0, .. } => {}
            Origin::Pool { bytes, capacity } => {
                let allocation = Allocation { address: self.address, capacity, users };
                self.device.0.pool.put_back(self.device, allocation, bytes);
            }
            // The owner may free the memory as soon as it is dropped.
            Origin::Caller { bytes, .. } => {
                users.wait(self.device);
                self.device.0.backend.dismiss(self.address, bytes);
            }
        }
    }
}

impl<T: Pod> Buffer<T> {
    /// An array whose elements must all be written before they are read.
    pub(crate) fn new(stream: Stream, len: usize) -> Result<Self> {
        Self::grid(stream, len, 1)
    }

    /// Like [`new`](Self::new), for `count` runs of `run` elements. The product cannot wrap.
    pub(crate) fn grid(stream: Stream, count: usize, run: usize) -> Result<Self> {
        let bytes = (count as u128 * run as u128).saturating_mul(size_of::<T>() as u128);
        let memory = Memory::allocate(stream, bytes)?;
        Ok(Self { memory, len: count * run, element: PhantomData })
    }

    pub(crate) fn zeroed(mut self, stream: Stream) -> Result<Self> {
        let address = self.write(stream)?;
        if self.len > 0 {
            // SAFETY: the range is this buffer's.
            unsafe { stream.backend().zero(stream.handle, address, self.bytes()) }?;
        }
        Ok(self)
    }

    /// Wraps a caller's memory, which is ready for the work that is queued on `stream` next.
    ///
    /// # Safety
    /// `address` is `len` aligned elements on the device, which live as long as `owner`, and which
    /// nothing else writes.
    pub(crate) unsafe fn borrowed(
        stream: Stream,
        address: Address,
        len: usize,
        owner: Owner,
    ) -> Result<Self> {
        let bytes = len * size_of::<T>();
        stream.backend().admit(address, bytes);
        let origin = Origin::Caller { bytes, _owner: owner };
        let mut memory = Memory { device: stream.device, address, users: Mutex::default(), origin };
        memory.write(stream)?;
        Ok(Self { memory, len, element: PhantomData })
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub(crate) fn device(&self) -> Device {
        self.memory.device
    }

    /// The address, for reading by the work that is queued on `stream` next.
    pub(crate) fn read(&self, stream: Stream) -> Result<Address> {
        self.memory.read(stream)
    }

    /// The address, for reading and writing by the work that is queued on `stream` next.
    pub(crate) fn write(&mut self, stream: Stream) -> Result<Address> {
        self.memory.write(stream)
    }

    pub(crate) fn duplicate(&self, stream: Stream) -> Result<Self> {
        let mut copy = Self::new(stream, self.len)?;
        copy.copy_from(stream, self)?;
        Ok(copy)
    }

    pub(crate) fn copy_from(&mut self, stream: Stream, source: &Self) -> Result<()> {
        assert_eq!(self.len, source.len);
        let (from, to) = (source.read(stream)?, self.write(stream)?);
        if self.len == 0 {
            return Ok(());
        }
        // SAFETY: two buffers of this size, which the borrows keep apart.
        unsafe { stream.backend().copy(stream.handle, Direction::OnDevice, to, from, self.bytes()) }
    }

    /// Changes a shared buffer. If others hold it too, `change` gets a new one, which takes its
    /// place on success. That is a copy if `change` `reads` the old elements.
    pub(crate) fn change(
        shared: &mut Arc<Self>,
        stream: Stream,
        reads: bool,
        change: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        stream.device.check_same(shared.device())?;
        if let Some(own) = Arc::get_mut(shared) {
            // The driver may refuse one launch of several, which leaves the buffer half changed.
            return change(own).inspect_err(|error| {
                if matches!(error, Error::Driver { .. }) {
                    stream.device.lose(error);
                }
            });
        }
        let mut own =
            if reads { shared.duplicate(stream)? } else { Self::new(stream, shared.len)? };
        change(&mut own)?;
        *shared = Arc::new(own);
        Ok(())
    }
}
