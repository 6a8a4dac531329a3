//! One thread of a kernel: what it sees, and how it stops for the others.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::ops::Range;

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, Yielder};

use super::global::{GlobalMemory, holds};
use super::shared::{Access, SharedMemory};
use super::source::{SharedSite, SourceLine};
use crate::runtime::backend::Address;
use crate::runtime::backends::cpu::kernel::Call;

pub(super) const MOST_LANES: usize = 64;

/// What the threads of a launch have in common.
pub(super) struct Group<'a> {
    pub(super) call: Call,
    pub(super) index: Cell<usize>,
    pub(super) wave_width: usize,
    pub(super) global: GlobalMemory<'a>,
    pub(super) shared: RefCell<&'a mut SharedMemory>,
    pub(super) arena: Range<usize>,
    /// What each lane brings to the wave's next vote or shuffle.
    pub(super) offered: [Cell<u32>; MOST_LANES],
    /// What each lane brought to the last shuffle.
    pub(super) shuffled: [Cell<u32>; MOST_LANES],
    /// The lanes that said yes in the last vote.
    pub(super) votes: Cell<u64>,
    pub(super) fault: Cell<String>,
}

/// Why a thread has stopped running.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    Barrier(SourceLine),
    WaveBarrier(SourceLine),
    Vote(SourceLine),
    Shuffle(SourceLine),
    End,
    /// It has left the reason in [`Group::fault`], and cannot go on.
    Fault,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Barrier(line) => write!(f, "the barrier at {line}"),
            Self::WaveBarrier(line) => write!(f, "the wave barrier at {line}"),
            Self::Vote(line) => write!(f, "the vote at {line}"),
            Self::Shuffle(line) => write!(f, "the shuffle at {line}"),
            Self::End => f.write_str("the kernel's end"),
            Self::Fault => f.write_str("a fault"),
        }
    }
}

/// Runs the same thread of one group after another.
pub(super) struct Fiber<'a>(Coroutine<(), Stop, (), &'a mut DefaultStack>);

impl<'a> Fiber<'a> {
    /// # Safety
    /// The arguments of the group's call stay alive, and nothing else writes the arrays they name.
    pub(super) unsafe fn new(
        group: &'a Group<'a>,
        index: usize,
        stack: &'a mut DefaultStack,
    ) -> Self {
        let (lane, locals) = (index % group.wave_width, stack.limit().get()..stack.base().get());
        let body = move |yielder: &Yielder<(), Stop>, ()| {
            let thread = Thread { group, index, lane, locals, yielder };
            thread.make_current();
            loop {
                // SAFETY: the caller vouches for the arguments, and each access is checked.
                unsafe { group.call.run(group.index.get()) };
                thread.stop(Stop::End);
            }
        };
        // SAFETY: the fiber does not outlive `'a`, which is all that the body borrows.
        Self(unsafe { Coroutine::with_stack_unchecked(stack, body) })
    }

    #[inline]
    pub(super) fn resume(&mut self) -> Stop {
        self.0.resume(()).as_yield().expect("a fiber never returns")
    }
}

impl Drop for Fiber<'_> {
    fn drop(&mut self) {
        // SAFETY: no frame of a stopped fiber has anything to drop.
        unsafe { self.0.force_reset() }
    }
}

/// A fiber, from the inside.
pub(super) struct Thread<'a, 'fiber> {
    pub(super) group: &'a Group<'a>,
    pub(super) index: usize,
    lane: usize,
    locals: Range<usize>,
    yielder: &'fiber Yielder<(), Stop>,
}

thread_local! {
    static CURRENT: Cell<*const Thread<'static, 'static>> = const { Cell::new(std::ptr::null()) };
}

impl Thread<'_, '_> {
    /// # Safety
    /// The caller runs on a fiber, and keeps the reference there.
    #[inline]
    pub(super) unsafe fn current<'a>() -> &'a Thread<'a, 'a> {
        // SAFETY: a fiber makes its thread current whenever it starts to run.
        unsafe { &*CURRENT.get().cast() }
    }

    #[inline]
    fn make_current(&self) {
        CURRENT.set(std::ptr::from_ref(self).cast());
    }

    #[inline]
    pub(super) fn stop(&self, stop: Stop) {
        self.yielder.suspend(stop);
        self.make_current();
    }

    #[cold]
    pub(super) fn fail(&self, problem: String) -> ! {
        self.group.fault.set(problem);
        self.stop(Stop::Fault);
        unreachable!("a fault ends the launch")
    }

    pub(super) fn vote(&self, line: SourceLine, yes: bool) -> u64 {
        self.group.offered[self.lane].set(yes.into());
        self.stop(Stop::Vote(line));
        self.group.votes.get()
    }

    pub(super) fn shuffle(&self, line: SourceLine, word: u32, from_lane: usize) -> u32 {
        if from_lane >= self.group.wave_width {
            self.fail(format!("shuffle from lane {from_lane}, outside the wave, at {line}"));
        }
        self.group.offered[self.lane].set(word);
        self.stop(Stop::Shuffle(line));
        self.group.shuffled[from_lane].get()
    }

    pub(super) fn shared(&self, site: &'static SharedSite) -> Address {
        let place = self.group.shared.borrow_mut().place(site);
        Address(self.group.arena.start + place.unwrap_or_else(|problem| self.fail(problem)))
    }

    /// Returns only if the access is allowed.
    #[inline(always)]
    pub(super) fn check(&self, access: Access, address: Address, length: usize) {
        let (Group { arena, shared, global, .. }, bytes) =
            (self.group, super::span(address, length));
        let outcome = if holds(&self.locals, &bytes) {
            return;
        } else if holds(arena, &bytes) {
            let in_arena = bytes.start - arena.start..bytes.end - arena.start;
            shared.borrow_mut().check(access, in_arena, self.lane)
        } else {
            global.check(&bytes)
        };
        if let Err(problem) = outcome {
            self.refuse(access, length, problem);
        }
    }

    #[cold]
    fn refuse(&self, access: Access, length: usize, mut problem: String) -> ! {
        problem.insert_str(0, &format!("{length}-byte {access} "));
        self.fail(problem)
    }
}
