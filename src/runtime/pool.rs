//! Keeps freed device memory for reuse, since the drivers' calls cost more than most kernels.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::backend::{Address, Backend, Space};
use super::device::Device;
use super::stream::{Stream, Users};
use crate::Result;

/// The device memory that this crate holds, in bytes. See [`Device::memory`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// What live matrices, vectors and running calls have asked for.
    pub in_use: usize,
    /// What is kept for reuse, until [`Device::trim`] or until memory runs out.
    pub cached: usize,
    /// The most that was in use at once, since [`Device::reset_peak_memory`].
    pub peak: usize,
}

/// Requests are rounded up to this, so that similar small ones share allocations.
const GRAIN: usize = 512;
/// An allocation serves requests up to this part smaller than itself.
const TOLERATED_WASTE: usize = 4;
/// The cache may always hold this much. Beyond, it holds no more than was ever in use at once.
const FREE_CACHE_BYTES: usize = 16 << 20;

/// One allocation of the driver's.
pub(super) struct Allocation {
    pub(super) address: Address,
    pub(super) capacity: usize,
    pub(super) users: Users,
}

impl Allocation {
    fn free(self, device: Device) {
        self.users.wait(device);
        // SAFETY: the pool allocated it, and its users have finished.
        unsafe { device.0.backend.free(Space::Device, self.address, self.capacity) }
    }
}

pub(super) struct Pool {
    /// Off, each buffer is an allocation of its exact size, as memory checkers need.
    reuses: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By capacity, then by the time of release.
    idle: BTreeMap<(usize, u64), Allocation>,
    clock: u64,
    usage: MemoryUsage,
    most_in_use: usize,
}

impl Pool {
    pub(super) fn new(backend: &dyn Backend) -> Self {
        let is_off = std::env::var_os("GPUSPARSE_POOL").is_some_and(|setting| setting == "off");
        Self { reuses: !is_off && !backend.checks_bounds(), state: Mutex::default() }
    }

    /// At least `bytes` bytes, which is from 1 to `isize::MAX`.
    pub(super) fn take(&self, stream: Stream, bytes: usize) -> Result<Allocation> {
        let capacity = if self.reuses { bytes.next_multiple_of(GRAIN) } else { bytes };
        let reused = self.state.lock().reuse(stream, capacity);
        let allocation = match reused {
            Some(allocation) => allocation,
            None => {
                let address = self.allocate(stream.device, capacity)?;
                let address = address.ok_or_else(|| stream.device.out_of_memory(bytes as u128))?;
                Allocation { address, capacity, users: Users::default() }
            }
        };
        let State { usage, most_in_use, .. } = &mut *self.state.lock();
        usage.in_use += bytes;
        usage.peak = usage.peak.max(usage.in_use);
        *most_in_use = usage.in_use.max(*most_in_use);
        Ok(allocation)
    }

    /// Takes back what `take` gave for `bytes`. Work on it may still be queued.
    pub(super) fn put_back(&self, device: Device, allocation: Allocation, bytes: usize) {
        let mut state = self.state.lock();
        state.usage.in_use -= bytes;
        if self.reuses {
            state.clock += 1;
            state.usage.cached += allocation.capacity;
            let key = (allocation.capacity, state.clock);
            state.idle.insert(key, allocation);
        } else {
            drop(state);
            allocation.free(device);
        }
    }

    fn allocate(&self, device: Device, capacity: usize) -> Result<Option<Address>> {
        let budget = self.state.lock().most_in_use + FREE_CACHE_BYTES;
        self.shrink_to(device, budget);
        if let Some(address) = device.0.backend.allocate(Space::Device, capacity)? {
            return Ok(Some(address));
        }
        self.shrink_to(device, 0);
        device.0.backend.allocate(Space::Device, capacity)
    }

    pub(super) fn trim(&self, device: Device) {
        self.shrink_to(device, 0);
        let mut state = self.state.lock();
        state.most_in_use = state.usage.in_use;
    }

    fn shrink_to(&self, device: Device, cached: usize) {
        let evicted = self.state.lock().evict_oldest(cached);
        evicted.into_iter().for_each(|allocation| allocation.free(device));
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
    /// The smallest fit that makes `stream` wait for no other, else the smallest fit.
    fn reuse(&mut self, stream: Stream, capacity: usize) -> Option<Allocation> {
        let fits =
            self.idle.range((capacity, 0)..=(capacity + capacity / TOLERATED_WASTE, u64::MAX));
        let own = fits.clone().find(|(_, allocation)| allocation.users.are_only(stream));
        let key = *own.or(fits.clone().next())?.0;
        self.remove(key)
    }

    fn evict_oldest(&mut self, cached: usize) -> Vec<Allocation> {
        let mut evicted = Vec::new();
        if self.usage.cached > cached {
            let mut keys: Vec<(usize, u64)> = self.idle.keys().copied().collect();
            keys.sort_by_key(|&(_, released)| released);
            for key in keys {
                if self.usage.cached > cached {
                    evicted.extend(self.remove(key));
                }
            }
        }
        evicted
    }

    fn remove(&mut self, key: (usize, u64)) -> Option<Allocation> {
        self.usage.cached -= key.0;
        self.idle.remove(&key)
    }
}
