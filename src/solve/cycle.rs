//! One *cycle* of a method: from a residual, until the device says that it has stopped.

use super::passes::{Journal, Passes};
use super::system::System;
use crate::error::Result;
use crate::formats::DeviceVector;
use crate::kernels::solve::pass::{Control, GOES_ON, JOURNAL_ITERATIONS, Progress};
use crate::runtime::Replay;
use crate::scalar::Scalar;

/// The vectors of a method that solves `A x = r` from `x = 0`.
pub(super) trait Iteration<T>: Sized {
    /// Queues the same work each time, and never waits.
    fn iterate(&mut self, system: System<'_, T>, passes: &mut Passes) -> Result<()>;

    fn solution(&mut self, system: System<'_, T>, passes: &mut Passes) -> Result<DeviceVector<T>>;

    /// Before it must restart.
    fn most_iterations(&self) -> usize {
        usize::MAX
    }
}

impl Progress {
    pub(super) fn stop(self) -> usize {
        self.stop as usize
    }
}

/// A replayed round. An even number brings the passes' pairs back into their order.
const ROUND_ITERATIONS: usize = 2;
/// The host waits after so many iterations at most.
const LONGEST_BATCH: usize = JOURNAL_ITERATIONS - 2 * ROUND_ITERATIONS;

/// Iterates until the method stops, or `note`, which gets the progress of each iteration, returns
/// false. Returns the last progress and the solution.
pub(super) fn run<T: Scalar, I: Iteration<T>>(
    system: System<'_, T>,
    state: (I, Passes),
    control: Control,
    waits_for_each: bool,
    mut note: impl FnMut(Progress) -> bool,
) -> Result<(Progress, DeviceVector<T>)> {
    let (stream, mut seen) = (system.stream, control.progress);
    let most = state.0.most_iterations().min(control.limit as usize);
    let queues_ahead = !waits_for_each && system.ranks.is_alone() && stream.tuning().queues_ahead;
    let replays = queues_ahead && system.is_repeatable();
    let iterations = if replays { ROUND_ITERATIONS } else { 1 };
    let round = |(method, passes): &mut (I, Passes)| {
        (0..iterations).try_for_each(|_| method.iterate(system, passes))
    };
    // SAFETY: only repeatable maps are replayed, and a round leaves each buffer in its place. A
    // pass says that all is done only if none of its groups has work.
    let mut replay = unsafe { Replay::new(state, round, |(_, passes)| &passes.is_done) };

    let (mut goes_on, mut earlier) = (true, seen);
    while goes_on && seen.stop() == GOES_ON {
        let batch = if queues_ahead {
            batch_after([earlier, seen], control.goal, replays).min(most - seen.iteration as usize)
        } else {
            1
        };
        for _ in 0..batch.div_ceil(iterations) {
            if replays { replay.run(stream) } else { round(replay.state()) }?;
        }
        earlier = seen;
        let journal: Journal = replay.get(stream, |(_, passes)| &passes.journal)?;
        let at = |iteration: u32| {
            Some(journal[iteration as usize % JOURNAL_ITERATIONS])
                .filter(|it| it.iteration == iteration)
        };
        // A method can also stop within an iteration.
        seen = at(seen.iteration).unwrap_or(seen);
        while let Some(next) = at(seen.iteration + 1) {
            (seen, goes_on) = (next, note(next) && goes_on);
        }
        goes_on = if waits_for_each { system.ranks.all(goes_on)? } else { goes_on };
    }
    let (method, passes) = replay.state();
    Ok((seen, method.solution(system, passes)?))
}

/// How many iterations to queue next, by the rate since the `earlier` wait. Those past the end cost
/// little in a replay, and otherwise their products.
fn batch_after([earlier, seen]: [Progress; 2], goal: f64, replays: bool) -> usize {
    let made = f64::from(seen.iteration);
    let rate =
        (earlier.residual / seen.residual).ln() / f64::from(seen.iteration - earlier.iteration);
    let expected = if rate > 0.0 { (seen.residual / goal).ln() / rate } else { f64::INFINITY };
    // The first few say little of the rest.
    let batch = if replays { expected.min(4.0 * made) } else { (expected / 2.0).min(made) };
    (batch.ceil() as usize).clamp(1, LONGEST_BATCH)
}
