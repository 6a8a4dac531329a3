//! One thread of a kernel: what it may do, and how it stops for the others.

use std::cell::Cell;
use std::fmt;
use std::ops::Range;

use corosensei::Yielder;

use super::global::{holds, span};
use super::group::Group;
use super::races::{Access, Accessor, Apart};
use super::source::{SharedSite, SourceLine};
use super::waits::MOST_SILENT_ACCESSES;
use crate::runtime::backend::Address;

/// Why a thread has stopped running.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    Barrier(SourceLine),
    WaveBarrier(SourceLine),
    Vote(SourceLine),
    Shuffle(SourceLine),
    Pause(SourceLine),
    /// It has yet to write the word.
    Publish(SourceLine),
    End,
    /// It has left the reason with its launch, and cannot go on.
    Fault,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Barrier(line) => write!(f, "the barrier at {line}"),
            Self::WaveBarrier(line) => write!(f, "the wave barrier at {line}"),
            Self::Vote(line) => write!(f, "the vote at {line}"),
            Self::Shuffle(line) => write!(f, "the shuffle at {line}"),
            Self::Pause(line) => write!(f, "the pause at {line}"),
            Self::Publish(line) => write!(f, "the publish at {line}"),
            Self::End => f.write_str("the kernel's end"),
            Self::Fault => f.write_str("a fault"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Memory {
    Local,
    Shared,
    Global,
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["a local variable", "shared memory", "global memory"][*self as usize])
    }
}

/// A fiber, from the inside.
pub(super) struct Thread<'a, 'fiber> {
    pub(super) group: &'a Group<'a>,
    pub(super) index: usize,
    wave: usize,
    lane: usize,
    locals: Range<usize>,
    yielder: &'fiber Yielder<(), Stop>,
}

thread_local! {
    static CURRENT: Cell<*const Thread<'static, 'static>> = const { Cell::new(std::ptr::null()) };
}

impl<'a, 'fiber> Thread<'a, 'fiber> {
    pub(super) fn new(
        group: &'a Group<'a>,
        index: usize,
        locals: Range<usize>,
        yielder: &'fiber Yielder<(), Stop>,
    ) -> Self {
        let width = group.launch.wave_width;
        Self { group, index, wave: index / width, lane: index % width, locals, yielder }
    }

    /// # Safety
    /// The caller runs on a fiber, and keeps the reference there.
    #[inline]
    pub(super) unsafe fn current() -> &'fiber Self {
        // SAFETY: a fiber makes its thread current whenever it starts to run.
        unsafe { &*CURRENT.get().cast() }
    }

    #[inline]
    pub(super) fn make_current(&self) {
        CURRENT.set(std::ptr::from_ref(self).cast());
    }

    #[inline]
    pub(super) fn stop(&self, stop: Stop) {
        self.yielder.suspend(stop);
        self.make_current();
    }

    #[cold]
    pub(super) fn fail(&self, problem: String) -> ! {
        self.group.launch.fault.set(problem);
        self.stop(Stop::Fault);
        unreachable!("a fault ends the launch")
    }

    pub(super) fn vote(&self, line: SourceLine, yes: bool) -> u64 {
        self.group.offered[self.index].set(yes.into());
        self.stop(Stop::Vote(line));
        self.group.votes.get()
    }

    pub(super) fn shuffle(&self, line: SourceLine, word: u32, from_lane: usize) -> u32 {
        if from_lane >= self.group.launch.wave_width {
            self.fail(format!("shuffle from lane {from_lane}, outside the wave, at {line}"));
        }
        self.group.offered[self.index].set(word);
        self.stop(Stop::Shuffle(line));
        self.group.shuffled[from_lane].get()
    }

    pub(super) fn shared(&self, site: &'static SharedSite) -> Address {
        let place = self.group.launch.shared.borrow_mut().place(site);
        Address(self.group.arena.start + place.unwrap_or_else(|problem| self.fail(problem)))
    }

    pub(super) fn publish(&self, line: SourceLine, to: Address, word: u64) {
        self.stop(Stop::Publish(line));
        self.check_atomic(line, Memory::Global, Access::Atomic, to, size_of::<u64>());
        // SAFETY: the word is aligned, and inside an array of the launch.
        if unsafe { to.pointer::<u64>().replace(word) } != word {
            self.group.launch.progress.note_change();
            self.group.waits.note_result();
        }
    }

    pub(super) fn peek(&self, line: SourceLine, from: Address) -> u64 {
        let Group { launch, waits, .. } = self.group;
        self.check_atomic(line, Memory::Global, Access::Peek, from, size_of::<u64>());
        // SAFETY: the word is aligned, and inside an array of the launch.
        let word = unsafe { from.pointer::<u64>().read() };
        let has_waited = waits.note_peek(&launch.progress, self.index, from.0, word);
        let publisher = || launch.history.borrow().publisher(from.0, &self.accessor());
        if has_waited && publisher() == Some(Apart::Lane) {
            self.fail(format!("the peek at {line} waits for another lane of its own wave"));
        }
        word
    }

    /// Like [`check`](Self::check), for an operation that is atomic only in the `intended` memory.
    pub(super) fn check_atomic(
        &self,
        line: SourceLine,
        intended: Memory,
        access: Access,
        address: Address,
        length: usize,
    ) {
        let found = self.memory_of(&span(address, length));
        if found != intended {
            self.fail(format!("the {access} at {line} is for {intended}, but is used on {found}"));
        }
        if !address.0.is_multiple_of(length) {
            self.fail(format!("misaligned access at {line}"));
        }
        self.check(access, address, length);
    }

    /// Returns only if the access is allowed.
    #[inline(always)]
    pub(super) fn check(&self, access: Access, address: Address, length: usize) {
        let Group { launch, arena, waits, .. } = self.group;
        let bytes = span(address, length);
        let (is_inside, history) = match self.memory_of(&bytes) {
            Memory::Local => return,
            Memory::Shared => {
                let in_arena = bytes.start - arena.start..bytes.end - arena.start;
                (launch.shared.borrow().holds(&in_arena), &self.group.history)
            }
            Memory::Global => {
                if matches!(access, Access::Write) {
                    waits.note_result();
                }
                (launch.global.holds(&bytes), &launch.history)
            }
        };
        if !is_inside {
            self.refuse(access, length, &"out of bounds", bytes.start);
        }
        let outcome = history.borrow_mut().record(access, &bytes, &self.accessor());
        if let Err((hazard, byte)) = outcome {
            self.refuse(access, length, &hazard, byte);
        }
        if waits.note_access() {
            self.fail(format!(
                "endless loop: {MOST_SILENT_ACCESSES} accesses without a result or a `pause()`"
            ));
        }
    }

    #[inline(always)]
    fn memory_of(&self, bytes: &Range<usize>) -> Memory {
        if holds(&self.locals, bytes) {
            Memory::Local
        } else if holds(&self.group.arena, bytes) {
            Memory::Shared
        } else {
            Memory::Global
        }
    }

    #[inline(always)]
    fn accessor(&self) -> Accessor {
        self.group.clock.accessor(self.group.index.get(), self.wave, self.lane)
    }

    #[cold]
    fn refuse(&self, access: Access, length: usize, problem: &dyn fmt::Display, byte: usize) -> ! {
        let Group { launch, arena, .. } = self.group;
        // A block of its own, since nothing is dropped after the failure.
        let message = {
            let place = match arena.contains(&byte) {
                true => launch.shared.borrow().locate(byte - arena.start),
                false => launch.global.locate(byte),
            };
            format!("{length}-byte {access} {problem}, {place}")
        };
        self.fail(message)
    }
}
