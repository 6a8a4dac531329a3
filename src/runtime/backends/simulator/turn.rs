//! The order in which the threads of one group run.
//!
//! In a group's *turn*, each wave runs alone until it reaches a barrier, pauses or is about to
//! publish. Within that, each lane runs alone to the next wave operation. Both orders are shuffled.

use corosensei::stack::DefaultStack;
use fastrand::Rng;

use super::fiber::Fiber;
use super::group::Group;
use super::thread::Stop;

/// Which lanes of a wave run next: those in the highest state. So lanes that wait hold up the rest
/// of their wave, as they do on a GPU whose lanes share one program counter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Meeting,
    Publishing,
    Waiting,
}

impl State {
    #[inline]
    fn at(stop: &Stop) -> Self {
        match stop {
            Stop::Pause(_) => Self::Waiting,
            Stop::Publish(_) => Self::Publishing,
            _ => Self::Meeting,
        }
    }
}

/// How a group's turn went.
pub(super) enum Turn {
    Busy,
    /// Some thread waits.
    Paused,
    Last,
}

/// A group in flight.
pub(super) struct Resident<'a> {
    pub(super) group: &'a Group<'a>,
    waves: Vec<Wave<'a>>,
    /// The last thread that paused, and where.
    pause: (usize, Stop),
}

impl<'a> Resident<'a> {
    /// # Safety
    /// As for [`Fiber::new`].
    pub(super) unsafe fn new(group: &'a Group<'a>, stacks: &'a mut [DefaultStack]) -> Self {
        let width = group.launch.wave_width;
        let wave = |(index, stacks): (usize, &'a mut [DefaultStack])| {
            let threads = (index * width..).zip(stacks);
            // SAFETY: passed on to the caller.
            let fibers = threads.map(|(thread, stack)| unsafe { Fiber::new(group, thread, stack) });
            let (fibers, stops) = (fibers.collect(), vec![Stop::End; width]);
            Wave { index, fibers, stops, state: State::Meeting, has_arrived: false }
        };
        let waves = stacks.chunks_mut(width).enumerate().map(wave).collect();
        Self { group, waves, pause: (0, Stop::End) }
    }

    pub(super) fn take_turn(&mut self, random: &mut Rng) -> Result<Turn, String> {
        let Group { launch, clock, waits, .. } = self.group;
        let lanes = shuffled(launch.wave_width, random);
        for index in shuffled(self.waves.len(), random) {
            self.waves[index].run(self.group, &lanes)?;
        }
        if let Some(pause) = self.waves.iter().find_map(|wave| wave.thread_in(State::Waiting)) {
            self.pause = pause;
            waits.note_paused_turn(&launch.progress);
            return Ok(Turn::Paused);
        }
        if !self.waves.iter().all(|wave| wave.has_arrived) {
            return Ok(Turn::Busy);
        }
        let place = meet("wave", self.waves.iter().map(|wave| &wave.stops[0]), 0)?;
        self.waves.iter_mut().for_each(|wave| wave.has_arrived = false);
        if place == Stop::End {
            launch.progress.advance();
            return Ok(Turn::Last);
        }
        clock.pass_barrier();
        Ok(Turn::Busy)
    }

    pub(super) fn is_stuck(&self) -> bool {
        self.group.waits.is_stuck(&self.group.launch.progress)
    }

    pub(super) fn describe_wait(&self) -> String {
        let held_up = self.waves.iter().find_map(|wave| {
            Some((wave.thread_in(State::Waiting)?, wave.thread_in(State::Publishing)?))
        });
        let (thread, pause) = held_up.map_or(self.pause, |(waiting, _)| waiting);
        let consequence = held_up.map_or(String::new(), |(_, (other, publish))| {
            format!(", and keeps thread {other} of its own wave from {publish}")
        });
        format!("group {}, thread {thread} repeats {pause}{consequence}", self.group.index.get())
    }
}

struct Wave<'a> {
    index: usize,
    /// By lane, as are the `stops`.
    fibers: Vec<Fiber<'a>>,
    stops: Vec<Stop>,
    /// The highest of any lane.
    state: State,
    /// At a barrier that the group has yet to pass, or at the kernel's end.
    has_arrived: bool,
}

impl Wave<'_> {
    fn first_thread(&self) -> usize {
        self.index * self.stops.len()
    }

    fn thread_in(&self, state: State) -> Option<(usize, Stop)> {
        let stops = if self.state >= state { &self.stops[..] } else { &[] };
        let lane = stops.iter().position(|stop| State::at(stop) == state)?;
        Some((self.first_thread() + lane, stops[lane]))
    }

    fn run(&mut self, group: &Group<'_>, lanes: &[usize]) -> Result<(), String> {
        let offered = &group.offered[self.first_thread()..][..lanes.len()];
        while !self.has_arrived {
            self.run_lanes(group, lanes)?;
            if self.state != State::Meeting {
                break;
            }
            match meet("thread", self.stops.iter(), self.first_thread())? {
                Stop::WaveBarrier(_) => group.clock.pass_wave_barrier(self.index),
                Stop::Vote(_) => {
                    let votes = offered.iter().rfold(0, |bits, it| bits << 1 | u64::from(it.get()));
                    group.votes.set(votes);
                }
                Stop::Shuffle(_) => {
                    group.shuffled.iter().zip(offered).for_each(|(to, from)| to.set(from.get()));
                }
                _ => self.has_arrived = true,
            }
        }
        Ok(())
    }

    /// Runs each lane that is due to its next stop.
    #[inline]
    fn run_lanes(&mut self, group: &Group<'_>, lanes: &[usize]) -> Result<(), String> {
        let due = std::mem::replace(&mut self.state, State::Meeting);
        for &lane in lanes {
            let stop = &mut self.stops[lane];
            if State::at(stop) == due {
                *stop = self.fibers[lane].resume();
            }
            if matches!(stop, Stop::Fault) {
                let thread = self.first_thread() + lane;
                return Err(format!("thread {thread}: {}", group.launch.fault.take()));
            }
            self.state = self.state.max(State::at(stop));
        }
        Ok(())
    }
}

pub(super) fn shuffled(count: usize, random: &mut Rng) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    random.shuffle(&mut order);
    order
}

/// The place at which all `stops` must be. Their threads or waves are numbered from `first`.
#[inline]
fn meet<'a>(
    noun: &str,
    mut stops: impl Iterator<Item = &'a Stop>,
    first: usize,
) -> Result<Stop, String> {
    let place = stops.next().expect("groups and waves are not empty");
    match (first + 1..).zip(stops).find(|&(_, stop)| stop != place) {
        None => Ok(*place),
        Some((other, stop)) => Err(format!(
            "{noun}s diverge: {noun} {first} reaches {place}, but {noun} {other} {stop}"
        )),
    }
}
