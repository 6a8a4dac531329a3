//! A device that runs kernels as a GPU would, one thread at a time, and checks every step.
//!
//! The [`compiler`] builds a program so that it calls the [`hooks`] at each access and each
//! collective. A [`thread`] checks those calls, against the bounds of [`global`] and [`shared`]
//! memory, for [`races`], and for [`waits`] that never end. The [`schedule`] decides who runs next.
//! `docs/simulator.md` lists what is caught.

mod compiler;
mod fiber;
mod global;
mod group;
mod hooks;
mod races;
mod schedule;
mod shared;
mod source;
#[cfg(test)]
mod tests;
mod thread;
mod turn;
mod waits;

use std::sync::LazyLock;

use parking_lot::Mutex;

use super::cpu::Cpu;
use crate::error::{Error, Result, SetupError};
use crate::runtime::backend::{Address, Backend, Direction, Grid, Handle, Space};
use crate::runtime::device::Device;
use crate::runtime::program::Instance;
use crate::runtime::tuning::Properties;
use compiler::Compiler;
use global::{Arrays, GAP_BYTES, span};
use schedule::Processor;

const SEED_VARIABLE: &str = "GPUSPARSE_SIMULATOR_SEED";
/// Launches that may run at once. Each maps thousands of stacks, and a process has few mappings.
const PROCESSORS: usize = 8;
/// Fills new memory: a NaN in both precisions, and far out of range as an index or offset.
const POISON: u32 = 0x7FFA_5A5A;

/// The simulator with waves of 32 or 64 lanes.
pub(in crate::runtime) fn device(wave_width: usize) -> Result<Device, SetupError> {
    static DEVICES: [LazyLock<Result<Device, SetupError>>; 2] =
        [LazyLock::new(|| open(32)), LazyLock::new(|| open(64))];
    DEVICES[usize::from(wave_width == 64)].clone()
}

fn open(wave_width: usize) -> Result<Device, SetupError> {
    let name = format!("sim{wave_width}");
    let unavailable = |reason| SetupError::Unavailable { device: name.clone(), reason };
    let seed = std::env::var_os(SEED_VARIABLE).map_or(Ok(0), |seed| seed.to_string_lossy().parse());
    let seed = seed.map_err(|error| unavailable(format!("{SEED_VARIABLE} is no seed: {error}")))?;
    let compiler = Compiler::find(wave_width).map_err(unavailable)?;
    let (arrays, processors) = Default::default();
    let simulator =
        Simulator { name: name.clone(), wave_width, seed, compiler, arrays, processors };
    let description = format!("simulator with waves of {wave_width} lanes (seed {seed})");
    Ok(Device::new(name, description, Box::new(simulator)))
}

struct Simulator {
    name: String,
    wave_width: usize,
    seed: u64,
    compiler: Compiler,
    arrays: Arrays,
    /// Kept between launches, since mapping the stacks takes longer than most kernels.
    processors: [Mutex<Processor>; PROCESSORS],
}

impl Backend for Simulator {
    fn is_gpu(&self) -> bool {
        false
    }

    fn properties(&self) -> Properties {
        let like_a_gpu =
            Properties { wave_width: self.wave_width, specialises: true, ..Cpu.properties() };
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
        self.compiler.load(instance)
    }

    /// Reports a fault at once and not in `synchronize`, so that the device stays usable.
    unsafe fn launch(&self, _: Handle, grid: &Grid<'_>) -> Result<()> {
        let idle = self.processors.iter().find_map(Mutex::try_lock);
        let mut processor = idle.unwrap_or_else(|| self.processors[0].lock());
        // SAFETY: the kernel came from `load`, and the caller vouches for the arguments.
        let outcome = unsafe { processor.run(grid, &self.arrays, self.wave_width, self.seed) };
        outcome.map_err(|reason| Error::Driver {
            device: self.name.clone(),
            call: grid.name,
            reason,
        })
    }
}
