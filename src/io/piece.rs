//! The entries as the file lists them.

use super::header::{Banner, Symmetry};
use super::memory::make_room;
use crate::error::Result;
use crate::scalar::Scalar;

/// An entry with indices from 0, inside the header's shape.
#[derive(Clone, Copy)]
pub(super) struct Entry<T> {
    pub row: u32,
    pub col: u32,
    pub value: T,
}

/// Consecutive entries of the file.
pub(super) struct Piece<T> {
    pub listed: Vec<Entry<T>>,
    pub banner: Banner,
    pub lines: Lines,
}

impl<T: Scalar> Piece<T> {
    /// Visits each listed entry, and then its mirror image if it has one.
    #[inline(always)]
    pub fn for_each_entry(&self, mut visit: impl FnMut(Entry<T>)) {
        if self.banner.symmetry == Symmetry::General {
            return self.listed.iter().copied().for_each(visit);
        }
        for &entry in &self.listed {
            visit(entry);
            if entry.row != entry.col {
                visit(Entry {
                    row: entry.col,
                    col: entry.row,
                    value: self.banner.mirror(entry.value),
                });
            }
        }
    }
}

/// Where a piece's entries are in the file, for errors that show only after parsing.
/// The places are those before an array's zeros are dropped.
#[derive(Default)]
pub(super) struct Lines {
    /// The number of lines before the piece.
    pub before: u64,
    gaps: Vec<Gap>,
}

/// Consecutive blank lines and comments. A piece is no longer than a block, so 32 bits suffice.
struct Gap {
    next_entry: u32,
    lines: u32,
}

impl Lines {
    /// Notes a line without an entry, after the first `entries` of the piece.
    pub fn skip_after(&mut self, entries: usize) -> Result<()> {
        match self.gaps.last_mut() {
            Some(gap) if gap.next_entry as usize == entries => gap.lines += 1,
            _ => {
                make_room(&mut self.gaps, 1)?;
                self.gaps.push(Gap { next_entry: entries as u32, lines: 1 });
            }
        }
        Ok(())
    }

    /// The line, counted from 1, of the piece's entry at `place`.
    pub fn of_entry(&self, place: usize) -> u64 {
        let gaps = self.gaps.iter().take_while(|gap| gap.next_entry as usize <= place);
        self.before + gaps.map(|gap| u64::from(gap.lines)).sum::<u64>() + place as u64 + 1
    }
}
