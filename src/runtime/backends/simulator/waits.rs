//! Tells a wait that will end from one that cannot.
//!
//! A launch makes *progress* when a group ends, a `publish` changes a word, or a `peek` tells a
//! thread something that it has not seen since the last such change. A group that keeps pausing
//! while there is none is *stuck*.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

/// The turns that a group may pause in without progress. One is not enough, since a loop may have
/// several pauses, or count its rounds.
const MOST_IDLE_TURNS: u32 = 1000;
/// The accesses that a group may make without a pause or a result. They take about a second.
pub(super) const MOST_SILENT_ACCESSES: u32 = 1 << 24;

/// Counts that a launch's groups share.
#[derive(Default)]
pub(super) struct Progress {
    events: Cell<u64>,
    changes: Cell<u64>,
}

impl Progress {
    pub(super) fn advance(&self) {
        self.events.update(|events| events + 1);
    }

    pub(super) fn note_change(&self) {
        self.changes.update(|changes| changes + 1);
        self.advance();
    }
}

/// What one group has been waiting for.
#[derive(Default)]
pub(super) struct Waits {
    /// By thread and address: the last word that was peeked, and the launch's changes until then.
    seen: RefCell<FxHashMap<(usize, usize), (u64, u64)>>,
    /// The launch's events at the last pause, and in how many turns the group has paused since
    /// then.
    idle: Cell<(u64, u32)>,
    silent_accesses: Cell<u32>,
}

impl Waits {
    pub(super) fn start_group(&self) {
        self.seen.borrow_mut().clear();
        self.idle.take();
        self.note_result();
    }

    /// Returns whether `thread` has peeked at `address` before, and found another word.
    pub(super) fn note_peek(
        &self,
        progress: &Progress,
        thread: usize,
        address: usize,
        word: u64,
    ) -> bool {
        let now = (word, progress.changes.get());
        let before = self.seen.borrow_mut().insert((thread, address), now);
        if before != Some(now) {
            progress.advance();
        }
        before.is_some_and(|(old, _)| old != word)
    }

    pub(super) fn note_paused_turn(&self, progress: &Progress) {
        self.idle.set((progress.events.get(), self.idle_turns(progress) + 1));
        self.note_result();
    }

    pub(super) fn is_stuck(&self, progress: &Progress) -> bool {
        self.idle_turns(progress) > MOST_IDLE_TURNS
    }

    fn idle_turns(&self, progress: &Progress) -> u32 {
        let (events, turns) = self.idle.get();
        if events == progress.events.get() { turns } else { 0 }
    }

    #[inline]
    pub(super) fn note_result(&self) {
        self.silent_accesses.set(0);
    }

    /// Returns whether the group seems to be in a loop that waits, but never pauses.
    #[inline]
    pub(super) fn note_access(&self) -> bool {
        self.silent_accesses.update(|accesses| accesses + 1);
        self.silent_accesses.get() > MOST_SILENT_ACCESSES
    }
}
