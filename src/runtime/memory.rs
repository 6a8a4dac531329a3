//! A piece of device memory, and the streams that use it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::backend::Address;
use super::device::Device;
use super::pool::Allocation;
use super::queue::Users;
use super::stream::Stream;
use crate::error::{Error, Result};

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
    /// Whether a write was queued since the last [`change`](Self::change) began.
    is_written: AtomicBool,
    /// Whether a change stopped halfway.
    is_spoilt: AtomicBool,
}

enum Origin {
    Pool { capacity: usize },
    Caller { owner: Owner },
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
        Ok(Self::new(device, address, bytes, users, Origin::Pool { capacity }))
    }

    pub(super) fn borrowed(device: Device, address: Address, bytes: usize, owner: Owner) -> Self {
        device.backend().admit(address, bytes);
        Self::new(device, address, bytes, Users::default(), Origin::Caller { owner })
    }

    fn new(device: Device, address: Address, bytes: usize, users: Users, origin: Origin) -> Self {
        let (is_written, is_spoilt) = Default::default();
        Self { device, address, bytes, users: users.into(), origin, is_written, is_spoilt }
    }

    /// Runs `change`, which replaces every element unless it `reads` them. The driver may refuse
    /// one launch after another has written, which spoils the memory until it is overwritten.
    pub(super) fn change(&self, reads: bool, change: impl FnOnce() -> Result<()>) -> Result<()> {
        let was_spoilt = self.is_spoilt.load(Relaxed);
        self.is_spoilt.store(was_spoilt && reads, Relaxed);
        self.is_written.store(false, Relaxed);
        change().inspect_err(|error| {
            let is_halfway = matches!(error, Error::Driver { .. }) && self.is_written.load(Relaxed);
            self.is_spoilt.store(was_spoilt || is_halfway, Relaxed);
        })
    }

    /// Notes that work which has claimed the memory is now queued.
    pub(super) fn note(&self, access: Access) {
        if access == Access::Write {
            self.is_written.store(true, Relaxed);
        }
    }

    /// Orders the work that is queued on `stream` next after other streams' work on this memory.
    pub(super) fn claim(&self, stream: Stream, access: Access) -> Result<()> {
        stream.device.check_same(self.device)?;
        if self.is_spoilt.load(Relaxed) {
            return Err(Error::Driver {
                device: self.device.to_string(),
                call: "an earlier change to this array",
                reason: "it stopped halfway, so the array must be overwritten".into(),
            });
        }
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
        match std::mem::replace(&mut self.origin, Origin::Pool { capacity: 0 }) {
            Origin::Pool { capacity: 0 } => {}
            Origin::Pool { capacity } => {
                device.0.pool.put_back(connection, Allocation { address, capacity, users }, bytes);
            }
            // The owner may free the memory as soon as it is dropped.
            Origin::Caller { owner } => connection.once_idle(users, move || {
                device.backend().dismiss(address, bytes);
                drop(owner);
            }),
        }
    }
}
