//! A group's shared memory, and the race detector.
//!
//! Each byte keeps a stamp of its last read, write and atomic update. A stamp is a time plus a
//! lane. Each wave runs alone from one barrier to the next, so the time also tells whether the
//! access was another wave's, and whether a barrier has come between.

use std::fmt;
use std::ops::Range;

use super::source::SharedSite;
use super::{GAP_BYTES, POISON};
use crate::runtime::backend::Address;

/// The most that a kernel may declare on NVIDIA. AMD allows more.
const LIMIT_BYTES: usize = 48 << 10;
/// Room for the limit, and for the gaps around 64 sites.
const ARENA_BYTES: usize = LIMIT_BYTES + 66 * GAP_BYTES;

type Stamp = u64;
/// In place of a lane: more than one.
const SEVERAL_LANES: Stamp = 64;
const TICK: Stamp = SEVERAL_LANES + 1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
    Atomic,
}

impl Access {
    const ALL: [Self; 3] = [Self::Read, Self::Write, Self::Atomic];

    #[inline]
    fn conflicts_with(self, other: Self) -> bool {
        self != other || self == Self::Write
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["read", "write", "atomic update"][*self as usize])
    }
}

/// When the running group and wave last passed each point. It never goes back, so old stamps need
/// no clearing.
#[derive(Clone, Copy, Default)]
pub(super) struct Clock {
    group_start: Stamp,
    barrier: Stamp,
    wave_start: Stamp,
    wave_barrier: Stamp,
}

impl Clock {
    pub(super) fn start_group(&mut self) {
        self.pass_barrier();
        self.group_start = self.barrier;
    }

    pub(super) fn pass_barrier(&mut self) {
        self.start_wave();
        self.barrier = self.wave_start;
    }

    pub(super) fn start_wave(&mut self) {
        self.pass_wave_barrier();
        self.wave_start = self.wave_barrier;
    }

    pub(super) fn pass_wave_barrier(&mut self) {
        self.wave_barrier += TICK;
    }

    #[inline]
    fn is_other_wave(&self, stamp: Stamp) -> bool {
        (self.barrier..self.wave_start).contains(&stamp)
    }

    #[inline]
    fn is_other_lane(&self, stamp: Stamp, own: Stamp) -> bool {
        stamp >= self.wave_barrier && stamp != own
    }
}

pub(super) struct SharedMemory {
    pub(super) clock: Clock,
    /// Words of 16 bytes, for their alignment.
    arena: Vec<u128>,
    /// For each byte of the arena, by [`Access`].
    stamps: Vec<[Stamp; 3]>,
    /// The running kernel's sites, in ascending order of their places in the arena.
    sites: Vec<(&'static SharedSite, usize)>,
}

impl Default for SharedMemory {
    fn default() -> Self {
        let poison = bytemuck::cast([POISON; 4]);
        Self {
            clock: Clock::default(),
            arena: vec![poison; ARENA_BYTES / size_of::<u128>()],
            stamps: vec![[0; 3]; ARENA_BYTES],
            sites: Vec::new(),
        }
    }
}

impl SharedMemory {
    /// Forgets the last kernel's sites, and returns the arena's addresses.
    pub(super) fn start_kernel(&mut self) -> Range<usize> {
        self.sites.clear();
        super::span(Address::of(self.arena.as_mut_ptr()), ARENA_BYTES)
    }

    /// Where in the arena `site` is.
    pub(super) fn place(&mut self, site: &'static SharedSite) -> Result<usize, String> {
        if let Some(&(_, start)) = self.sites.iter().find(|held| std::ptr::eq(held.0, site)) {
            return Ok(start);
        }
        let end = self.sites.last().map_or(0, |(last, start)| start + last.bytes);
        let start = end.next_multiple_of(size_of::<u128>()) + GAP_BYTES;
        let total = site.bytes + self.sites.iter().map(|held| held.0.bytes).sum::<usize>();
        if total > LIMIT_BYTES || start + site.bytes > ARENA_BYTES {
            return Err(format!("no room for {site}, which makes {total} bytes in all"));
        }
        self.sites.push((site, start));
        Ok(start)
    }

    /// Records an access by `lane` of the running wave, or fails with what is wrong with it.
    #[inline(always)]
    pub(super) fn check(
        &mut self,
        access: Access,
        bytes: Range<usize>,
        lane: usize,
    ) -> Result<(), String> {
        let is_inside = |&(site, start): &(&SharedSite, usize)| {
            super::global::holds(&(start..start + site.bytes), &bytes)
        };
        if !self.sites.iter().any(is_inside) {
            return Err(self.describe("out of bounds", bytes.start));
        }
        let clock = self.clock;
        let own = clock.wave_barrier + lane as Stamp;
        for byte in bytes {
            let stamps = &mut self.stamps[byte];
            for earlier in Access::ALL {
                let stamp = stamps[earlier as usize];
                if access.conflicts_with(earlier)
                    && (clock.is_other_wave(stamp) || clock.is_other_lane(stamp, own))
                {
                    return Err(self.describe_race(earlier, stamp, byte));
                }
            }
            if access != Access::Write && stamps[Access::Write as usize] < clock.group_start {
                return Err(self.describe("before any write", byte));
            }
            // Another wave's stamp stays, since it conflicts with more than this one.
            let stamp = &mut stamps[access as usize];
            if clock.is_other_lane(*stamp, own) {
                *stamp = clock.wave_barrier + SEVERAL_LANES;
            } else if !clock.is_other_wave(*stamp) {
                *stamp = own;
            }
        }
        Ok(())
    }

    #[cold]
    fn describe_race(&self, earlier: Access, stamp: Stamp, byte: usize) -> String {
        let other = if self.clock.is_other_wave(stamp) { "wave" } else { "lane" };
        self.describe(&format!("races with another {other}'s {earlier}"), byte)
    }

    #[cold]
    fn describe(&self, problem: &str, byte: usize) -> String {
        match self.sites.iter().rfind(|(_, start)| start - GAP_BYTES / 2 <= byte) {
            Some((site, start)) => {
                let offset = byte.wrapping_sub(*start).cast_signed();
                format!("{problem}, at byte {offset} of {} in {site}", site.bytes)
            }
            None => format!("{problem}, in shared memory"),
        }
    }
}
