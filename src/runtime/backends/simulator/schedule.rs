//! The order in which groups run.
//!
//! They start in a shuffled order, a few are in flight, and those take turns at random. As on a
//! GPU, a group that waits keeps its place, so a wait for a group that has not started may never
//! end.

use corosensei::stack::DefaultStack;
use fastrand::Rng;

use super::global::{Arrays, span};
use super::group::{Group, Launch};
use super::shared::ARENA_BYTES;
use super::turn::{Resident, Turn, shuffled};
use crate::runtime::backend::{Address, Grid};
use crate::runtime::backends::cpu::kernel::Call;

const STACK_BYTES: usize = 128 << 10;
/// The room for groups starts at 1, as on a CPU with one core, and changes at random up to this.
const MOST_IN_FLIGHT: usize = 4;
/// It changes when a group ends, or after so many turns without a pause. So long-lived groups get
/// company, but waiting ones do not.
const STEADY_TURNS: usize = 8;

/// What it takes to run one launch at a time.
#[derive(Default)]
pub(super) struct Processor {
    stacks: Vec<DefaultStack>,
    /// Words of 16 bytes, for their alignment.
    arenas: Vec<u128>,
}

impl Processor {
    /// Runs a launch to its end, or to its first fault.
    ///
    /// # Safety
    /// The kernel is one of the simulator's, and nothing else writes the arrays that it uses.
    pub(super) unsafe fn run(
        &mut self,
        grid: &Grid<'_>,
        arrays: &Arrays,
        wave_width: usize,
        seed: u64,
    ) -> Result<(), String> {
        let (threads, places) = (grid.group_threads as usize, grid.groups.min(MOST_IN_FLIGHT));
        while self.stacks.len() < places * threads {
            let stack = DefaultStack::new(STACK_BYTES);
            self.stacks.push(stack.map_err(|error| format!("no stack for a thread: {error}"))?);
        }
        self.arenas.resize(MOST_IN_FLIGHT * ARENA_BYTES / size_of::<u128>(), 0);
        let arenas = Address::of(self.arenas.as_mut_ptr());
        let arena = |place| span(arenas.plus(place * ARENA_BYTES), ARENA_BYTES);

        // SAFETY: passed on to the caller.
        let launch = Launch::new(unsafe { Call::new(grid) }, wave_width, arrays);
        let groups: Vec<_> =
            (0..places).map(|at| Group::new(&launch, threads, arena(at))).collect();
        let residents = groups.iter().zip(self.stacks.chunks_mut(threads));
        // SAFETY: the grid outlives the residents.
        let residents = residents.map(|(group, stacks)| unsafe { Resident::new(group, stacks) });
        // Launches of different sizes get different orders.
        let random = &mut Rng::with_seed(seed ^ (grid.groups as u64) << 32);
        run_groups(grid.groups, residents.collect(), random)
    }
}

fn run_groups(groups: usize, mut free: Vec<Resident<'_>>, random: &mut Rng) -> Result<(), String> {
    let (mut unstarted, mut running) = (shuffled(groups, random), Vec::new());
    let (mut room, mut busy_turns) = (1, 0);
    loop {
        while running.len() < room
            && let Some(index) = unstarted.pop()
        {
            let resident = free.pop().expect("there is a resident for each group in flight");
            resident.group.start(index);
            running.push(resident);
        }
        let Some(at) = random.choice(0..running.len()) else { return Ok(()) };
        let index = running[at].group.index.get();
        let turn = running[at].take_turn(random);
        match turn.map_err(|problem| format!("group {index}, {problem}"))? {
            Turn::Paused if running.iter().all(Resident::is_stuck) => break,
            Turn::Paused => continue,
            Turn::Busy if busy_turns < STEADY_TURNS => {
                busy_turns += 1;
                continue;
            }
            Turn::Busy => {}
            Turn::Last => free.push(running.swap_remove(at)),
        }
        (room, busy_turns) = (random.usize(1..=MOST_IN_FLIGHT), 0);
    }
    let waits: Vec<String> = running.iter().map(Resident::describe_wait).collect();
    let (left, waits) = (unstarted.len(), waits.join("; "));
    Err(format!("endless wait, while {left} of {groups} groups have not started: {waits}"))
}
