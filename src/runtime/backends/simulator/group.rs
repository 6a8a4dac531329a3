//! What the threads of a launch, and those of a group, have in common.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use super::global::{Arrays, GlobalMemory};
use super::races::{Clock, History};
use super::shared::SharedLayout;
use super::waits::{Progress, Waits};
use crate::runtime::backends::cpu::kernel::Call;

pub(super) struct Launch<'a> {
    pub(super) call: Call,
    pub(super) wave_width: usize,
    pub(super) global: GlobalMemory<'a>,
    pub(super) history: RefCell<History>,
    pub(super) shared: RefCell<SharedLayout>,
    pub(super) progress: Progress,
    /// Why a thread cannot go on.
    pub(super) fault: Cell<String>,
}

impl<'a> Launch<'a> {
    pub(super) fn new(call: Call, wave_width: usize, arrays: &'a Arrays) -> Self {
        let (global, history) = (GlobalMemory::new(arrays), History::of_global_memory().into());
        let (shared, progress, fault) = Default::default();
        Self { call, wave_width, global, history, shared, progress, fault }
    }
}

/// Serves one group after another.
pub(super) struct Group<'a> {
    pub(super) launch: &'a Launch<'a>,
    pub(super) index: Cell<usize>,
    /// The addresses of its shared memory.
    pub(super) arena: Range<usize>,
    pub(super) history: RefCell<History>,
    pub(super) clock: Clock,
    pub(super) waits: Waits,
    /// What each thread brings to its wave's next vote or shuffle.
    pub(super) offered: Vec<Cell<u32>>,
    /// What each lane of the running wave brought to its last shuffle.
    pub(super) shuffled: Vec<Cell<u32>>,
    /// The lanes of the running wave that said yes in its last vote.
    pub(super) votes: Cell<u64>,
}

impl<'a> Group<'a> {
    pub(super) fn new(launch: &'a Launch<'a>, threads: usize, arena: Range<usize>) -> Self {
        Self {
            launch,
            index: Cell::default(),
            arena,
            history: History::of_shared_memory().into(),
            clock: Clock::new(threads / launch.wave_width),
            waits: Waits::default(),
            offered: vec![Cell::default(); threads],
            shuffled: vec![Cell::default(); launch.wave_width],
            votes: Cell::default(),
        }
    }

    pub(super) fn start(&self, index: usize) {
        self.index.set(index);
        self.history.replace(History::of_shared_memory());
        self.clock.pass_barrier();
        self.waits.start_group();
    }
}
