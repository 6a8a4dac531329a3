//! A device that runs kernels as a GPU would, one thread at a time, and checks every step.
//!
//! A launch fails at the first access out of bounds or out of alignment, race in shared memory,
//! read of shared memory that nothing has written, or barrier or wave operation that only some
//! threads reach. Races in global memory go unseen, unless the shuffled order changes a result.

mod fiber;
mod global;
mod hooks;
mod schedule;
mod shared;
mod source;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::cpu::Cpu;
use super::cpu::kernel::{self, HostKernel, HostModule};
use crate::error::{Error, Result, SetupError};
use crate::runtime::backend::{Address, Backend, Direction, Grid, Handle, Space};
use crate::runtime::device::Device;
use crate::runtime::program::{Instance, ValueKind};
use crate::runtime::tuning::Properties;
use global::Arrays;
use schedule::Processor;

const SEED_VARIABLE: &str = "GPUSPARSE_SIMULATOR_SEED";
/// Unused bytes after each array, so that an access just outside one is not inside another.
const GAP_BYTES: usize = 1024;
/// Fills new memory: a NaN in both precisions, and far out of range as an index or offset.
const POISON: u32 = 0x7FFA_5A5A;

/// The simulator with waves of 32 or 64 lanes.
pub(in crate::runtime) fn device(wave_width: usize) -> Result<Device, SetupError> {
    static DEVICES: [LazyLock<Result<Device, SetupError>>; 2] = [
        LazyLock::new(|| open(32, include!(concat!(env!("OUT_DIR"), "/sim32_modules.rs")))),
        LazyLock::new(|| open(64, include!(concat!(env!("OUT_DIR"), "/sim64_modules.rs")))),
    ];
    DEVICES[usize::from(wave_width == 64)].clone()
}

fn open(wave_width: usize, modules: Vec<HostModule>) -> Result<Device, SetupError> {
    let name = format!("sim{wave_width}");
    let seed = std::env::var_os(SEED_VARIABLE).map_or(Ok(0), |seed| seed.to_string_lossy().parse());
    let seed = seed.map_err(|error| SetupError::Unavailable {
        device: name.clone(),
        reason: format!("{SEED_VARIABLE} is no seed: {error}"),
    })?;
    let (arrays, idle) = Default::default();
    let simulator = Simulator { name: name.clone(), wave_width, seed, modules, arrays, idle };
    let description = format!("simulator with waves of {wave_width} lanes (seed {seed})");
    Ok(Device::new(name, description, Box::new(simulator)))
}

struct Simulator {
    name: String,
    wave_width: usize,
    seed: u64,
    modules: Vec<HostModule>,
    arrays: Arrays,
    /// Kept between launches, since mapping the stacks takes longer than most kernels.
    idle: Mutex<Vec<Processor>>,
}

impl Backend for Simulator {
    fn is_gpu(&self) -> bool {
        false
    }

    fn properties(&self) -> Properties {
        let like_a_gpu = Properties {
            unit_shared_bytes: 64 << 10,
            wave_width: self.wave_width,
            ..Cpu.properties()
        };
        like_a_gpu.shrunk()
    }

    fn checks_bounds(&self) -> bool {
        true
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Option<Address>> {
        Ok(Cpu.allocate(space, bytes + GAP_BYTES)?.inspect(|&address| {
            for word in 0..bytes.div_ceil(size_of_val(&POISON)) {
                // SAFETY: the allocation is aligned, and the gap has room for the last word.
                unsafe { address.pointer::<u32>().add(word).write(POISON) };
            }
            self.admit(address, bytes);
        }))
    }

    unsafe fn free(&self, space: Space, address: Address, bytes: usize) {
        self.dismiss(address, bytes);
        // SAFETY: `allocate` took this much from the CPU.
        unsafe { Cpu.free(space, address, bytes + GAP_BYTES) }
    }

    fn admit(&self, address: Address, bytes: usize) {
        self.arrays.insert(span(address, bytes));
    }

    fn dismiss(&self, address: Address, bytes: usize) {
        self.arrays.remove(&span(address, bytes));
    }

    fn create_stream(&self) -> Result<Handle> {
        Cpu.create_stream()
    }

    fn synchronize(&self, stream: Handle) -> Result<()> {
        Cpu.synchronize(stream)
    }

    fn order(&self, stream: Handle, earlier: Handle) -> Result<()> {
        Cpu.order(stream, earlier)
    }

    unsafe fn copy(
        &self,
        stream: Handle,
        direction: Direction,
        to: Address,
        from: Address,
        bytes: usize,
    ) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { Cpu.copy(stream, direction, to, from, bytes) }
    }

    unsafe fn zero(&self, stream: Handle, address: Address, bytes: usize) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { Cpu.zero(stream, address, bytes) }
    }

    fn load(&self, instance: &Instance) -> Result<Vec<Handle>> {
        kernel::find(&self.modules, instance)
    }

    /// Reports a fault at once and not in `synchronize`, so that the device stays usable.
    unsafe fn launch(&self, _: Handle, grid: &Grid<'_>) -> Result<()> {
        let mut processor = self.idle.lock().pop().unwrap_or_default();
        // SAFETY: the kernel came from `load`, and the caller vouches for the arguments.
        let outcome = unsafe { processor.run(self, grid) };
        self.idle.lock().push(processor);
        outcome.map_err(|reason| Error::Driver {
            device: self.name.clone(),
            call: grid.name,
            reason,
        })
    }
}

fn span(address: Address, bytes: usize) -> Range<usize> {
    address.0..address.0.saturating_add(bytes)
}
