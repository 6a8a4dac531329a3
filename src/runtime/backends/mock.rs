//! A stand-in for a GPU, for this crate's own tests.
//!
//! It runs the CPU's kernels, but takes a GPU's paths: pinned transfers, specialised launches and
//! the kernel cache. Its streams run work only when something waits for it, so a missing order
//! between two streams gives a wrong result every time. Any of its calls can be made to fail.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::ptr;

use parking_lot::Mutex;

use super::cpu::Cpu;
use super::cpu::kernel::Call;
use super::gpu::cache;
use crate::error::{Error, Result};
use crate::runtime::backend::{Address, Backend, Direction, Grid, Handle, Space};
use crate::runtime::device::Device;
use crate::runtime::program::Instance;
use crate::runtime::tuning::Properties;

/// What memory holds before its first write and after it is freed.
const POISON: u8 = 0x5a;

/// A new mock device, and the controls for it.
#[derive(Clone, Copy)]
pub struct Mock {
    pub device: Device,
    state: &'static Mutex<State>,
}

/// A way for the device to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// An allocation or the loading of kernels finds no memory, and neither does any later one.
    Full,
    /// A launch, copy or wait is refused.
    Refused,
    /// Queued work fails, and no more runs. Only the first wait reports it.
    Lost,
}

/// What the device has handed out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ledger {
    pub device_bytes: usize,
    pub pinned_bytes: usize,
    /// The size of the last allocation that failed.
    pub denied_bytes: usize,
}

impl Mock {
    pub fn create() -> Self {
        let state = Box::leak(Box::default());
        let device = Device::new("mock".into(), "stand-in for a GPU".into(), Box::new(Lazy(state)));
        Self { device, state }
    }

    /// Makes `fault` strike after it has let `spared` calls pass.
    pub fn inject(self, fault: Fault, spared: usize) {
        self.state.lock().planned = Some((fault, spared));
    }

    /// Ends the injection, and tells whether the fault struck.
    pub fn disarm(self) -> bool {
        let mut state = self.state.lock();
        state.planned = None;
        std::mem::take(&mut state.has_struck)
    }

    pub fn ledger(self) -> Ledger {
        self.state.lock().ledger
    }
}

#[derive(Default)]
struct State {
    queues: Vec<Queue>,
    ledger: Ledger,
    planned: Option<(Fault, usize)>,
    has_struck: bool,
    is_lost: bool,
    has_reported_loss: bool,
}

#[derive(Default)]
struct Queue {
    pending: VecDeque<Work>,
    queued: usize,
}

enum Work {
    Run(Box<dyn FnOnce()>),
    /// Waits until a queue has done that many pieces of work.
    After(usize, usize),
    Fail,
}

// SAFETY: work holds only device addresses and its own copies of arguments.
unsafe impl Send for Work {}

impl State {
    fn strikes(&mut self, fault: Fault) -> bool {
        let Some((_, spared)) = self.planned.as_mut().filter(|plan| plan.0 == fault) else {
            return false;
        };
        if *spared > 0 {
            *spared -= 1;
            return false;
        }
        self.has_struck = true;
        self.planned.take_if(|_| fault != Fault::Full);
        true
    }

    fn push(&mut self, stream: Handle, work: Work) -> Result<()> {
        if self.strikes(Fault::Refused) {
            return Err(injected("queueing"));
        }
        let work = if self.strikes(Fault::Lost) { Work::Fail } else { work };
        let queue = &mut self.queues[queue_of(stream)];
        queue.pending.push_back(work);
        queue.queued += 1;
        Ok(())
    }

    fn run_until(&mut self, queue: usize, done: usize) {
        while self.queues[queue].queued - self.queues[queue].pending.len() < done {
            match self.queues[queue].pending.pop_front() {
                Some(Work::Run(work)) if !self.is_lost => work(),
                Some(Work::After(other, done)) => self.run_until(other, done),
                _ => self.is_lost = true,
            }
        }
    }

    fn held(&mut self, space: Space) -> &mut usize {
        match space {
            Space::Device => &mut self.ledger.device_bytes,
            Space::Pinned => &mut self.ledger.pinned_bytes,
        }
    }
}

/// Handles count from 1, since null is the default stream.
fn queue_of(stream: Handle) -> usize {
    stream.0.addr() - 1
}

fn injected(call: &'static str) -> Error {
    Error::Driver { device: "mock".into(), call, reason: "injected fault".into() }
}

struct Lazy(&'static Mutex<State>);

impl Lazy {
    fn queue(&self, stream: Handle, work: impl FnOnce() + 'static) -> Result<()> {
        self.0.lock().push(stream, Work::Run(Box::new(work)))
    }
}

impl Backend for Lazy {
    fn is_gpu(&self) -> bool {
        true
    }

    /// Those of an H100.
    fn properties(&self) -> Properties {
        Properties {
            cache_bytes: 50 << 20,
            compute_units: 132,
            unit_threads: 2048,
            unit_shared_bytes: 228 << 10,
            wave_width: 32,
            specialises: true,
        }
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Option<Address>> {
        let is_full = self.0.lock().strikes(Fault::Full);
        let Some(address) = (if is_full { None } else { Cpu.allocate(space, bytes)? }) else {
            self.0.lock().ledger.denied_bytes = bytes;
            return Ok(None);
        };
        // SAFETY: the memory is new.
        unsafe { address.pointer::<u8>().write_bytes(POISON, bytes) };
        *self.0.lock().held(space) += bytes;
        Ok(Some(address))
    }

    unsafe fn free(&self, space: Space, address: Address, bytes: usize) {
        *self.0.lock().held(space) -= bytes;
        // SAFETY: passed on to the caller.
        unsafe {
            std::hint::black_box(address.pointer::<u8>()).write_bytes(POISON, bytes);
            Cpu.free(space, address, bytes);
        }
    }

    fn create_stream(&self) -> Result<Handle> {
        let mut state = self.0.lock();
        state.queues.push(Queue::default());
        Ok(Handle(ptr::without_provenance_mut(state.queues.len())))
    }

    fn synchronize(&self, stream: Handle) -> Result<()> {
        let mut state = self.0.lock();
        let queued = state.queues[queue_of(stream)].queued;
        state.run_until(queue_of(stream), queued);
        if state.is_lost && !std::mem::replace(&mut state.has_reported_loss, true) {
            return Err(injected("queued work"));
        }
        Ok(())
    }

    fn order(&self, stream: Handle, earlier: Handle) -> Result<()> {
        if earlier == Handle::NULL {
            return Ok(());
        }
        let mut state = self.0.lock();
        let queued = state.queues[queue_of(earlier)].queued;
        state.push(stream, Work::After(queue_of(earlier), queued))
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
        self.queue(stream, move || drop(unsafe { Cpu.copy(stream, direction, to, from, bytes) }))
    }

    unsafe fn zero(&self, stream: Handle, address: Address, bytes: usize) -> Result<()> {
        // SAFETY: passed on to the caller.
        self.queue(stream, move || drop(unsafe { Cpu.zero(stream, address, bytes) }))
    }

    /// The source stands in for machine code, and goes only to a cache that a test has named.
    fn load(&self, instance: &Instance) -> Result<Vec<Handle>> {
        let (name, source) = (instance.program.name, instance.program.source);
        if self.0.lock().strikes(Fault::Full) {
            self.0.lock().ledger.denied_bytes = source.len();
            return Err(Error::OutOfMemory { device: "mock".into(), bytes: source.len() as u128 });
        }
        let folder = std::env::var_os("GPUSPARSE_CACHE_DIR").map(PathBuf::from);
        let code = cache::get_or_compile(folder.as_deref(), name, &[source], || Ok(source.into()))?;
        assert!(code == source.as_bytes(), "the cache changed the code of `{name}`");
        Cpu.load(instance)
    }

    unsafe fn launch(&self, stream: Handle, grid: &Grid<'_>) -> Result<()> {
        let Grid { kernel, name, groups, group_threads, skip, .. } = *grid;
        let parameters = grid.parameters.clone();
        // SAFETY: the kernel came from `load`, and the caller vouches for the arguments.
        self.queue(stream, move || unsafe {
            if skip.pointer::<u32>().as_ref().is_none_or(|&flag| flag == 0) {
                let parameters = &parameters;
                let call =
                    Call::new(&Grid { kernel, name, groups, group_threads, parameters, skip });
                // Work runs under the lock, so it must not wait on rayon.
                (0..groups).for_each(|group| call.run(group));
            }
        })
    }
}
