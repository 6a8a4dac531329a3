//! The order in which threads run.
//!
//! Groups run one after another. Within one, each wave runs alone to the next barrier, and within
//! that, each lane to the next wave operation. All three orders are shuffled.

use std::cell::{Cell, RefCell};

use corosensei::stack::DefaultStack;
use fastrand::Rng;

use super::Simulator;
use super::fiber::{Fiber, Group, MOST_LANES, Stop};
use super::global::GlobalMemory;
use super::shared::SharedMemory;
use crate::runtime::backend::Grid;
use crate::runtime::backends::cpu::kernel::Call;

const STACK_BYTES: usize = 128 << 10;

/// What it takes to run one launch at a time.
#[derive(Default)]
pub(super) struct Processor {
    stacks: Vec<DefaultStack>,
    shared: SharedMemory,
}

impl Processor {
    /// Runs a launch to its end, or to its first fault.
    ///
    /// # Safety
    /// The kernel is one of the simulator's, and nothing else writes the arrays that it uses.
    pub(super) unsafe fn run(
        &mut self,
        simulator: &Simulator,
        grid: &Grid<'_>,
    ) -> Result<(), String> {
        let (threads, wave_width) = (grid.group_threads as usize, simulator.wave_width);
        while self.stacks.len() < threads {
            let stack = DefaultStack::new(STACK_BYTES);
            self.stacks.push(stack.map_err(|error| format!("no stack for a thread: {error}"))?);
        }
        let group = Group {
            // SAFETY: passed on to the caller.
            call: unsafe { Call::new(grid) },
            index: Cell::default(),
            wave_width,
            global: GlobalMemory::new(&simulator.arrays),
            arena: self.shared.start_kernel(),
            shared: RefCell::new(&mut self.shared),
            offered: [const { Cell::new(0) }; MOST_LANES],
            shuffled: [const { Cell::new(0) }; MOST_LANES],
            votes: Cell::default(),
            fault: Cell::default(),
        };
        let stacks = self.stacks[..threads].iter_mut().enumerate();
        // SAFETY: the grid outlives the fibers.
        let fibers = stacks.map(|(index, stack)| unsafe { Fiber::new(&group, index, stack) });
        let mut schedule = Schedule {
            group: &group,
            fibers: fibers.collect(),
            random: Rng::with_seed(simulator.seed),
        };
        schedule.shuffled(grid.groups).into_iter().try_for_each(|index| {
            schedule.run_group(index).map_err(|problem| format!("group {index}, {problem}"))
        })
    }
}

struct Schedule<'a> {
    group: &'a Group<'a>,
    fibers: Vec<Fiber<'a>>,
    random: Rng,
}

impl Schedule<'_> {
    fn shuffled(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..count).collect();
        self.random.shuffle(&mut order);
        order
    }

    fn run_group(&mut self, index: usize) -> Result<(), String> {
        let Group { shared, wave_width, .. } = self.group;
        self.group.index.set(index);
        shared.borrow_mut().clock.start_group();
        loop {
            let (waves, lanes) =
                (self.shuffled(self.fibers.len() / wave_width), self.shuffled(*wave_width));
            if meet("wave", waves, |wave| self.run_wave(wave, &lanes))? == Stop::End {
                return Ok(());
            }
            shared.borrow_mut().clock.pass_barrier();
        }
    }

    /// Runs a wave to the next barrier, or to the kernel's end.
    fn run_wave(&mut self, wave: usize, lanes: &[usize]) -> Result<Stop, String> {
        let Group { shared, offered, shuffled, votes, fault, wave_width, .. } = self.group;
        let offered = &offered[..*wave_width];
        shared.borrow_mut().clock.start_wave();
        loop {
            let threads = lanes.iter().map(|lane| wave * wave_width + lane);
            let stop = meet("thread", threads, |thread| match self.fibers[thread].resume() {
                Stop::Fault => Err(format!("thread {thread}: {}", fault.take())),
                stop => Ok(stop),
            })?;
            match stop {
                Stop::WaveBarrier(_) => shared.borrow_mut().clock.pass_wave_barrier(),
                Stop::Vote(_) => {
                    votes
                        .set(offered.iter().rfold(0, |bits, yes| bits << 1 | u64::from(yes.get())));
                }
                Stop::Shuffle(_) => {
                    shuffled.iter().zip(offered).for_each(|(to, from)| to.set(from.get()));
                }
                _ => return Ok(stop),
            }
        }
    }
}

/// Runs each of `members`, which must all stop at the same place.
#[inline]
fn meet(
    noun: &str,
    members: impl IntoIterator<Item = usize>,
    mut run: impl FnMut(usize) -> Result<Stop, String>,
) -> Result<Stop, String> {
    let mut members = members.into_iter();
    let first = members.next().expect("groups and waves are not empty");
    let place = run(first)?;
    for member in members {
        let stop = run(member)?;
        if stop != place {
            return Err(format!(
                "{noun}s diverge: {noun} {first} reaches {place}, but {noun} {member} {stop}"
            ));
        }
    }
    Ok(place)
}
