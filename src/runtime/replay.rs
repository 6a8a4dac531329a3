//! Repeating a sequence of launches without running its Rust code again.

use std::cmp::Reverse;
use std::sync::Arc;

use super::arguments::Uses;
use super::backend::{Address, Graph, Handle};
use super::memory::Access;
use super::step::{self, Work};
use super::stream::Stream;
use super::variable::Variable;
use super::view::View;
use crate::error::Result;

/// A round of work that is the same each time, such as an iteration of a solver.
///
/// The first run is plain, so that matrices can derive what they need. The second is recorded, and
/// later ones repeat its launches, as a graph where the device has those. A round that involves the
/// host, or a second stream, always runs plainly.
///
/// The replay owns the state, and a round can write nothing else. Handing the state out ends the
/// recording, so a replay never writes into a clone.
pub(crate) struct Replay<State, Round> {
    state: State,
    round: Round,
    /// Once this is not 0, replayed kernels do nothing. Copies and plain runs go on.
    done: fn(&State) -> &Variable<u32>,
    stage: Stage,
}

enum Stage {
    New,
    Warm,
    Recorded(Box<Recording>),
    Plain,
}

struct Recording {
    work: Vec<Work>,
    /// Each piece of memory once.
    uses: Uses,
    done: Address,
    graph: Option<Box<dyn Graph>>,
}

impl<State, Round: Fn(&mut State) -> Result<()>> Replay<State, Round> {
    /// # Safety
    /// `round` queues the same work each time, and writes the same buffers of the state. A kernel
    /// sets `done` only after all of its groups have started.
    pub(crate) unsafe fn new(
        state: State,
        round: Round,
        done: fn(&State) -> &Variable<u32>,
    ) -> Self {
        Self { state, round, done, stage: Stage::New }
    }

    pub(crate) fn run(&mut self, stream: Stream) -> Result<()> {
        // Launches on the host cost nothing, and an outer recording must see every step.
        if !stream.device.is_gpu() || step::is_recording() {
            return (self.round)(&mut self.state);
        }
        match &self.stage {
            Stage::New => (self.round)(&mut self.state).map(|()| self.stage = Stage::Warm),
            Stage::Warm => self.record(stream).map(|stage| self.stage = stage),
            Stage::Recorded(recording) => recording.repeat(stream),
            Stage::Plain => (self.round)(&mut self.state),
        }
    }

    /// Waits for a variable of the state.
    pub(crate) fn get<T: bytemuck::Pod + Send + Sync>(
        &self,
        stream: Stream,
        variable: fn(&State) -> &Variable<T>,
    ) -> Result<T> {
        variable(&self.state).get(stream)
    }

    pub(crate) fn state(&mut self) -> &mut State {
        self.stage = Stage::New;
        &mut self.state
    }

    fn record(&mut self, stream: Stream) -> Result<Stage> {
        let host_turns = stream.host_turns();
        let steps = step::record(|| (self.round)(&mut self.state))?;
        let is_elsewhere = |(handle, _): &(Handle, _)| *handle != stream.queue.handle;
        if stream.host_turns() != host_turns || steps.iter().any(is_elsewhere) {
            return Ok(Stage::Plain);
        }
        let done = View::from((self.done)(&self.state));
        let (mut work, mut uses) = (Vec::new(), Uses::new());
        uses.extend(done.memory.map(|memory| (memory.clone(), Access::Read)));
        for (_, step) in steps {
            work.push(step.work);
            uses.extend(step.uses);
        }
        uses.sort_by_key(|(memory, access)| (Arc::as_ptr(memory), Reverse(*access)));
        uses.dedup_by_key(|(memory, _)| Arc::as_ptr(memory));
        let mut recording = Recording { work, uses, done: done.address, graph: None };
        // SAFETY: captured work does not run.
        recording.graph =
            stream.backend().capture(&|handle| unsafe { recording.queue(stream, handle) });
        Ok(Stage::Recorded(recording.into()))
    }
}

impl Recording {
    fn repeat(&self, stream: Stream) -> Result<()> {
        self.uses.iter().try_for_each(|(memory, access)| memory.claim(stream, *access))?;
        // SAFETY: the work has run before, on the same memory, which is alive and claimed.
        unsafe {
            match &self.graph {
                Some(graph) => graph.launch(stream.queue.handle),
                None => self.queue(stream, stream.queue.handle),
            }
        }
    }

    /// # Safety
    /// As [`Work::queue`].
    unsafe fn queue(&self, stream: Stream, handle: Handle) -> Result<()> {
        // SAFETY: passed on to the caller.
        self.work
            .iter()
            .try_for_each(|work| unsafe { work.queue(stream.device, handle, self.done) })
    }
}
