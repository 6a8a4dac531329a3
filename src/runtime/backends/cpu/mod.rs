//! The CPU as a device. A group is one thread, groups run on rayon, and calls return when done.

pub(super) mod kernel;

use std::sync::LazyLock;

use rayon::prelude::*;

use crate::error::Result;
use crate::runtime::backend::{Address, Backend, Direction, Grid, Handle, Space};
use crate::runtime::host_memory;
use crate::runtime::program::{Instance, ValueKind};
use crate::runtime::tuning::Properties;
use kernel::{Call, HostKernel, HostModule};

pub(super) static MODULES: LazyLock<Vec<HostModule>> =
    LazyLock::new(|| include!(concat!(env!("OUT_DIR"), "/cpu_modules.rs")));

/// Groups per rayon task, which is about 10 microseconds of work. Fewer run on the caller.
const TASK_GROUPS: usize = 16;

/// The unit of allocation, for its alignment.
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "only kernels read it")] [u8; 64]);

/// A core reaches no more of a shared cache quickly.
const LARGEST_CACHE_BYTES: usize = 32 << 20;

pub(in crate::runtime) struct Cpu;

impl Backend for Cpu {
    fn is_gpu(&self) -> bool {
        false
    }

    /// The cores are not counted, so that no result depends on how many rayon has.
    fn properties(&self) -> Properties {
        Properties {
            cache_bytes: cache_bytes().unwrap_or(usize::MAX).min(LARGEST_CACHE_BYTES),
            compute_units: 64,
            unit_threads: 1024,
            wave_width: 1,
            specialises: false,
        }
    }

    fn allocate(&self, _: Space, bytes: usize) -> Result<Option<Address>> {
        let lines = host_memory::reserve::<CacheLine>(bytes.div_ceil(size_of::<CacheLine>()));
        Ok(lines.ok().map(|lines| Address::of(std::mem::ManuallyDrop::new(lines).as_mut_ptr())))
    }

    unsafe fn free(&self, _: Space, address: Address, bytes: usize) {
        let lines = bytes.div_ceil(size_of::<CacheLine>());
        // SAFETY: `allocate` leaked a vector of exactly this capacity.
        drop(unsafe { Vec::<CacheLine>::from_raw_parts(address.pointer(), 0, lines) });
    }

    fn create_stream(&self) -> Result<Handle> {
        Ok(Handle::NULL)
    }

    fn synchronize(&self, _: Handle) -> Result<()> {
        Ok(())
    }

    fn order(&self, _: Handle, _: Handle) -> Result<()> {
        Ok(())
    }

    unsafe fn copy(
        &self,
        _: Handle,
        _: Direction,
        to: Address,
        from: Address,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: the caller's conditions are this function's.
        unsafe { to.pointer::<u8>().copy_from_nonoverlapping(from.pointer(), bytes) };
        Ok(())
    }

    unsafe fn zero(&self, _: Handle, address: Address, bytes: usize) -> Result<()> {
        // SAFETY: the caller's conditions are this function's.
        unsafe { address.pointer::<u8>().write_bytes(0, bytes) };
        Ok(())
    }

    fn load(&self, instance: &Instance) -> Result<Vec<Handle>> {
        kernel::find(&MODULES, instance)
    }

    unsafe fn launch(&self, _: Handle, grid: &Grid<'_>) -> Result<()> {
        // SAFETY: the kernel came from `load`.
        let call = unsafe { Call::new(grid) };
        let groups = grid.groups;
        (0..groups).into_par_iter().with_min_len(TASK_GROUPS).for_each(|group| {
            // SAFETY: the caller vouches for the arguments, and groups may run in any order.
            unsafe { call.run(group) }
        });
        Ok(())
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn cache_bytes() -> Option<usize> {
    // SAFETY: `sysconf` has no conditions.
    let bytes = unsafe { libc::sysconf(libc::_SC_LEVEL3_CACHE_SIZE) };
    (bytes > 0).then_some(bytes as usize)
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn cache_bytes() -> Option<usize> {
    None
}
