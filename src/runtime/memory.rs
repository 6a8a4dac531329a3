//! A piece of device memory, and the streams that use it.

use std::sync::Arc;

use parking_lot::Mutex;

use super::backend::Address;
use super::device::Device;
use super::pool::Allocation;
use super::queue::Users;
use super::stream::Stream;
use crate::error::Result;

/// Whatever keeps a caller's device memory alive.
pub(crate) type Owner = Arc<dyn Send + Sync>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    Read,
    Write,
}

pub(super) struct Memory {
    pub(super) device: Device,
    pub(super) address: Address,
    pub(super) bytes: usize,
    users: Mutex<Users>,
    origin: Origin,
}

enum Origin {
    Pool { capacity: usize },
    Caller { _owner: Owner },
}

impl Memory {
    pub(super) fn allocate(stream: Stream, bytes: u128) -> Result<Self> {
        let device = stream.device;
        let fitting = isize::try_from(bytes).map_err(|_| device.0.connection.out_of_memory(bytes));
        let bytes = fitting? as usize;
        let Allocation { address, capacity, users } = match bytes {
            0 => Allocation { address: Address::default(), capacity: 0, users: Users::default() },
            _ => device.0.pool.take(stream.queue, bytes)?,
        };
        Ok(Self { device, address, bytes, users: users.into(), origin: Origin::Pool { capacity } })
    }

    pub(super) fn borrowed(device: Device, address: Address, bytes: usize, owner: Owner) -> Self {
        device.backend().admit(address, bytes);
        let origin = Origin::Caller { _owner: owner };
        Self { device, address, bytes, users: Mutex::default(), origin }
    }

    /// Orders the work that is queued on `stream` next after other streams' work on this memory.
    pub(super) fn claim(&self, stream: Stream, access: Access) -> Result<()> {
        stream.device.check_same(self.device)?;
        match access {
            Access::Read => self.users.lock().read(stream.queue),
            Access::Write => self.users.lock().write(stream.queue),
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let Self { device, address, bytes, .. } = *self;
        let (users, connection) = (std::mem::take(self.users.get_mut()), &device.0.connection);
        match self.origin {
            Origin::Pool { capacity: 0 } => {}
            Origin::Pool { capacity } => {
                device.0.pool.put_back(connection, Allocation { address, capacity, users }, bytes);
            }
            // The owner may free the memory as soon as it is dropped.
            Origin::Caller { .. } => {
                users.wait(connection);
                device.backend().dismiss(address, bytes);
            }
        }
    }
}
