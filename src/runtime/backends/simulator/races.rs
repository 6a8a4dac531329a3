//! The race detector, for shared and for global memory.
//!
//! Each byte keeps a *stamp* for each kind of access: who made the last one, and when. A barrier
//! orders the accesses of a group, a wave barrier those of a wave, and nothing those of two groups.
//! So a race is found in whichever order its two accesses run.

use std::cell::Cell;
use std::fmt;
use std::ops::Range;

use rustc_hash::FxHashMap;

/// Stamps are made for so many bytes at a time.
const PAGE_BYTES: usize = 512;
/// The bytes of a word share their stamps, until an access takes a part of one.
const WORD_BYTES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
    /// Also `publish`.
    Atomic,
    Peek,
}

impl Access {
    #[inline]
    fn conflicting(self) -> &'static [Self] {
        match self {
            Self::Read => &[Self::Write, Self::Atomic],
            Self::Write => &[Self::Read, Self::Write, Self::Atomic, Self::Peek],
            Self::Atomic => &[Self::Read, Self::Write],
            Self::Peek => &[Self::Write],
        }
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["read", "write", "atomic update", "peek"][*self as usize])
    }
}

/// How far apart two threads are whose accesses nothing orders.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Apart {
    Lane,
    Wave,
    Group,
}

/// Counts the barriers of both kinds that one group has passed. No access happens at time 0.
type Time = u32;

/// When a group and each of its waves last passed a barrier.
pub(super) struct Clock {
    now: Cell<Time>,
    barrier: Cell<Time>,
    wave_barriers: Vec<Cell<Time>>,
}

impl Clock {
    pub(super) fn new(waves: usize) -> Self {
        let (now, barrier) = Default::default();
        Self { now, barrier, wave_barriers: vec![Cell::default(); waves] }
    }

    /// A group's start counts as one.
    pub(super) fn pass_barrier(&self) {
        self.now.update(|now| now + 1);
        self.barrier.set(self.now.get());
        self.wave_barriers.iter().for_each(|time| time.set(self.now.get()));
    }

    pub(super) fn pass_wave_barrier(&self, wave: usize) {
        self.now.update(|now| now + 1);
        self.wave_barriers[wave].set(self.now.get());
    }

    #[inline]
    pub(super) fn accessor(&self, group: usize, wave: usize, lane: usize) -> Accessor {
        let (time, group) = (self.wave_barriers[wave].get(), group as u32);
        let stamp = Stamp { time, group, wave: wave as u8, lane: lane as u8, others: None };
        Accessor { stamp, barrier: self.barrier.get() }
    }
}

#[derive(Clone, Copy, Default)]
struct Stamp {
    /// That of the wave's last barrier of either kind.
    time: Time,
    group: u32,
    wave: u8,
    lane: u8,
    /// The farthest thread that made the same kind of access, with no order between the two.
    others: Option<Apart>,
}

/// The running thread, at this moment.
pub(super) struct Accessor {
    stamp: Stamp,
    barrier: Time,
}

impl Accessor {
    /// `None` if every access that `earlier` stands for is ordered before this moment.
    #[inline(always)]
    fn apart_from(&self, earlier: &Stamp) -> Option<Apart> {
        let own = &self.stamp;
        if earlier.time == 0 {
            None
        } else if earlier.group != own.group || matches!(earlier.others, Some(Apart::Group)) {
            Some(Apart::Group)
        } else if earlier.time < self.barrier {
            None
        } else if earlier.wave != own.wave || matches!(earlier.others, Some(Apart::Wave)) {
            Some(Apart::Wave)
        } else if earlier.time < own.time {
            None
        } else {
            (earlier.lane != own.lane || earlier.others.is_some()).then_some(Apart::Lane)
        }
    }
}

/// What is wrong with an access.
pub(super) enum Hazard {
    Race(Apart, Access),
    Unwritten,
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Race(apart, earlier) => {
                let other = ["lane", "wave", "group"][apart as usize];
                write!(f, "races with another {other}'s {earlier}")
            }
            Self::Unwritten => f.write_str("before any write"),
        }
    }
}

/// For each word of a page, or for each byte, the stamps by [`Access`].
struct Page {
    stamps: Vec<[Stamp; 4]>,
    /// The logarithm of the bytes that share their stamps.
    shift: u32,
}

impl Page {
    #[cold]
    fn new() -> Self {
        Self {
            stamps: vec![Default::default(); PAGE_BYTES / WORD_BYTES],
            shift: WORD_BYTES.ilog2(),
        }
    }

    #[cold]
    fn split_words(&mut self) {
        let stamps = self.stamps.iter().flat_map(|&word| [word; WORD_BYTES]).collect();
        *self = Self { stamps, shift: 0 };
    }
}

/// The accesses of one launch to global memory, or of one group to its shared memory.
pub(super) struct History {
    pages: FxHashMap<usize, Page>,
    starts_unwritten: bool,
}

impl History {
    pub(super) fn of_global_memory() -> Self {
        Self { pages: FxHashMap::default(), starts_unwritten: false }
    }

    pub(super) fn of_shared_memory() -> Self {
        Self { pages: FxHashMap::default(), starts_unwritten: true }
    }

    /// Notes an access, or fails with the first byte at which it is wrong.
    #[inline(always)]
    pub(super) fn record(
        &mut self,
        access: Access,
        bytes: &Range<usize>,
        by: &Accessor,
    ) -> Result<(), (Hazard, usize)> {
        let must_be_written = self.starts_unwritten && !matches!(access, Access::Write);
        let mut byte = bytes.start;
        while byte < bytes.end {
            let page = self.pages.entry(byte / PAGE_BYTES).or_insert_with(Page::new);
            if page.shift > 0 && !(bytes.start | bytes.end).is_multiple_of(WORD_BYTES) {
                page.split_words();
            }
            let end = bytes.end.min((byte + 1).next_multiple_of(PAGE_BYTES));
            while byte < end {
                let stamps = &mut page.stamps[(byte % PAGE_BYTES) >> page.shift];
                for &earlier in access.conflicting() {
                    if let Some(apart) = by.apart_from(&stamps[earlier as usize]) {
                        return Err((Hazard::Race(apart, earlier), byte));
                    }
                }
                if must_be_written && stamps[Access::Write as usize].time == 0 {
                    return Err((Hazard::Unwritten, byte));
                }
                let stamp = &mut stamps[access as usize];
                *stamp = Stamp { others: by.apart_from(stamp), ..by.stamp };
                byte += 1 << page.shift;
            }
        }
        Ok(())
    }

    /// How far the unordered atomic updates of `byte` are from `reader`.
    pub(super) fn publisher(&self, byte: usize, reader: &Accessor) -> Option<Apart> {
        let page = self.pages.get(&(byte / PAGE_BYTES))?;
        reader.apart_from(&page.stamps[(byte % PAGE_BYTES) >> page.shift][Access::Atomic as usize])
    }
}
