//! One piece of work for a device. It keeps its memory alive, so it may be queued later, or again.

use std::cell::RefCell;

use super::arguments::Uses;
use super::backend::{Address, Direction, Grid, Handle, Parameters};
use super::device::Device;
use super::modules::Module;
use super::stream::Stream;
use crate::error::Result;

pub(super) struct Step {
    pub(super) work: Work,
    pub(super) uses: Uses,
}

#[expect(clippy::large_enum_variant, reason = "most work is a kernel, which should not allocate")]
pub(super) enum Work {
    Kernel { module: &'static Module, position: usize, groups: usize, parameters: Parameters },
    Copy { to: Address, from: Address, bytes: usize },
    Zero { address: Address, bytes: usize },
}

/// Steps, each with the stream that it ran on.
pub(super) type Recorded = Vec<(Handle, Step)>;

thread_local! {
    static RECORDED: RefCell<Option<Recorded>> = const { RefCell::new(None) };
}

impl Step {
    /// Queues the work, after that of other streams on the same memory.
    ///
    /// # Safety
    /// `uses` names all the memory of the work, whose own conditions hold.
    pub(super) unsafe fn submit(self, stream: Stream) -> Result<()> {
        self.uses.iter().try_for_each(|(memory, access)| memory.claim(stream, *access))?;
        // SAFETY: passed on to the caller. The pool waits for claimed memory before it frees any.
        unsafe { self.work.queue(stream.device, stream.queue.handle, Address::default()) }?;
        self.uses.iter().for_each(|(memory, access)| memory.note(*access));
        let _ = RECORDED.try_with(|recorded| {
            recorded.borrow_mut().iter_mut().zip([self]).for_each(|(steps, step)| {
                steps.push((stream.queue.handle, step));
            });
        });
        Ok(())
    }
}

impl Work {
    /// A kernel does nothing if `skip` points to a word that is set.
    ///
    /// # Safety
    /// The work's conditions hold, and `stream` has claimed its memory.
    pub(super) unsafe fn queue(&self, device: Device, stream: Handle, skip: Address) -> Result<()> {
        let backend = device.backend();
        match *self {
            Self::Kernel { module, position, groups, ref parameters } => {
                let (program, kernel) =
                    (module.instance.program, device.kernels(module)?[position]);
                let (name, group_threads) = (program.kernels[position], program.group_threads);
                log::trace!("{name} on {groups} groups of {device}");
                let grid = Grid { kernel, name, groups, group_threads, parameters, skip };
                // SAFETY: the kernel is this device's, and the caller vouches for the arguments.
                unsafe { backend.launch(stream, &grid) }
            }
            // SAFETY: passed on to the caller.
            Self::Copy { to, from, bytes } => unsafe {
                backend.copy(stream, Direction::OnDevice, to, from, bytes)
            },
            // SAFETY: passed on to the caller.
            Self::Zero { address, bytes } => unsafe { backend.zero(stream, address, bytes) },
        }
    }
}

/// Whether this thread is inside [`record`], or is too near its end to start one.
pub(super) fn is_recording() -> bool {
    RECORDED.try_with(|recorded| recorded.borrow().is_some()).unwrap_or(true)
}

/// Runs `work`, and returns the steps that this thread submits meanwhile.
pub(super) fn record(work: impl FnOnce() -> Result<()>) -> Result<Recorded> {
    /// Also ends the recording if `work` panics.
    struct Recorder;
    impl Drop for Recorder {
        fn drop(&mut self) {
            RECORDED.take();
        }
    }
    let _recorder = Recorder;
    RECORDED.set(Some(Vec::new()));
    work().map(|()| RECORDED.take().unwrap_or_default())
}
