//! Keeps freed device memory for reuse, since the drivers' calls cost more than most kernels.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::{Mutex, MutexGuard};

use super::backend::{Address, Backend, Handle, Space};
use super::queue::{Connection, Queue, Users};
use crate::error::Result;

/// The device memory that this crate holds, in bytes. See
/// [`Device::memory`](crate::Device::memory).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// What live matrices, vectors and running calls have asked for.
    pub in_use: usize,
    /// What is kept for reuse, until [`Device::trim`](crate::Device::trim) or until memory runs
    /// out. It is at most 16 MiB more than was ever in use at once.
    pub cached: usize,
    /// The most that was in use at once, since
    /// [`Device::reset_peak_memory`](crate::Device::reset_peak_memory).
    pub peak: usize,
}

/// Requests are rounded up to this, so that similar small ones share allocations.
const GRAIN: usize = 512;
/// An allocation serves requests up to this part smaller than itself.
const TOLERATED_WASTE: usize = 4;
/// The cache may hold this much more than was ever in use at once.
const FREE_CACHE_BYTES: usize = 16 << 20;

/// One allocation of the driver's.
pub(super) struct Allocation {
    pub(super) address: Address,
    pub(super) capacity: usize,
    pub(super) users: Users,
}

impl Allocation {
    fn free(self, connection: &'static Connection) {
        // SAFETY: the pool allocated it, and has given it up.
        unsafe { connection.free(Space::Device, self.address, self.capacity, self.users) }
    }
}

pub(super) struct Pool {
    /// Off, each buffer is an allocation of its exact size, as memory checkers need.
    reuses: bool,
    state: Mutex<State>,
}

/// Counts releases.
type Time = u64;

#[derive(Default)]
struct State {
    idle: BTreeMap<Time, Allocation>,
    /// Each idle allocation by capacity: under `None`, and under its stream if it has only one.
    by_size: BTreeSet<(Option<Handle>, usize, Time)>,
    clock: Time,
    usage: MemoryUsage,
    most_in_use: usize,
}

impl Pool {
    pub(super) fn new(backend: &dyn Backend) -> Self {
        let is_off = std::env::var_os("GPUSPARSE_POOL").is_some_and(|setting| setting == "off");
        Self { reuses: !is_off && !backend.checks_bounds(), state: Mutex::default() }
    }

    /// At least `bytes` bytes, which is from 1 to `isize::MAX`.
    pub(super) fn take(&self, queue: Queue, bytes: usize) -> Result<Allocation> {
        let capacity = if self.reuses { bytes.next_multiple_of(GRAIN) } else { bytes };
        let mut state = self.state.lock();
        let allocation = match state.reuse(queue.handle, capacity) {
            Some(allocation) => allocation,
            None => {
                let address =
                    MutexGuard::unlocked(&mut state, || self.allocate(queue.connection, capacity))?;
                let address =
                    address.ok_or_else(|| queue.connection.out_of_memory(bytes as u128))?;
                Allocation { address, capacity, users: Users::default() }
            }
        };
        let State { usage, most_in_use, .. } = &mut *state;
        usage.in_use += bytes;
        usage.peak = usage.peak.max(usage.in_use);
        *most_in_use = usage.in_use.max(*most_in_use);
        Ok(allocation)
    }

    /// Takes back what `take` gave for `bytes`. Work on it may still be queued.
    pub(super) fn put_back(
        &self,
        connection: &'static Connection,
        allocation: Allocation,
        bytes: usize,
    ) {
        let mut state = self.state.lock();
        state.usage.in_use -= bytes;
        state.keep(allocation);
        let bound = if self.reuses { state.most_in_use + FREE_CACHE_BYTES } else { 0 };
        let evicted = state.evict_oldest(bound);
        drop(state);
        evicted.into_iter().for_each(|allocation| allocation.free(connection));
    }

    fn allocate(
        &self,
        connection: &'static Connection,
        capacity: usize,
    ) -> Result<Option<Address>> {
        if let Some(address) = connection.allocate(Space::Device, capacity)? {
            return Ok(Some(address));
        }
        self.empty(connection);
        connection.allocate(Space::Device, capacity)
    }

    pub(super) fn trim(&self, connection: &'static Connection) {
        self.empty(connection);
        let mut state = self.state.lock();
        state.most_in_use = state.usage.in_use;
    }

    fn empty(&self, connection: &'static Connection) {
        let evicted = self.state.lock().evict_oldest(0);
        evicted.into_iter().for_each(|allocation| allocation.free(connection));
    }

    pub(super) fn usage(&self) -> MemoryUsage {
        self.state.lock().usage
    }

    pub(super) fn reset_peak(&self) {
        let usage = &mut self.state.lock().usage;
        usage.peak = usage.in_use;
    }
}

impl State {
    fn keep(&mut self, allocation: Allocation) {
        self.clock += 1;
        self.usage.cached += allocation.capacity;
        for stream in [None, allocation.users.only()] {
            self.by_size.insert((stream, allocation.capacity, self.clock));
        }
        self.idle.insert(self.clock, allocation);
    }

    /// The smallest fit that makes `stream` wait for no other, else the smallest fit.
    fn reuse(&mut self, stream: Handle, capacity: usize) -> Option<Allocation> {
        let largest = capacity + capacity / TOLERATED_WASTE;
        let fit = |stream| {
            self.by_size.range((stream, capacity, 0)..=(stream, largest, Time::MAX)).next()
        };
        let &(_, _, released) = fit(Some(stream)).or_else(|| fit(None))?;
        self.remove(released)
    }

    fn evict_oldest(&mut self, most_cached: usize) -> Vec<Allocation> {
        let mut evicted = Vec::new();
        while let Some(&oldest) =
            self.idle.keys().next().filter(|_| self.usage.cached > most_cached)
        {
            evicted.extend(self.remove(oldest));
        }
        evicted
    }

    fn remove(&mut self, released: Time) -> Option<Allocation> {
        let allocation = self.idle.remove(&released)?;
        self.usage.cached -= allocation.capacity;
        for stream in [None, allocation.users.only()] {
            self.by_size.remove(&(stream, allocation.capacity, released));
        }
        Some(allocation)
    }
}
