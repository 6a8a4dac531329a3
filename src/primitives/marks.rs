//! One bit per entry, with ranks, and moving what is marked.

use bytemuck::Pod;

use super::{TILE, scan};
use crate::error::Result;
use crate::formats::{Offsets, Pattern};
use crate::kernels::primitives::marks::{self as kernel, MarkWord, NewMarks, TILE_WORDS};
use crate::runtime::{Buffer, Launch, Stream};

/// Which entries of an array are marked, and how many come before each.
pub(crate) struct Marks {
    words: Buffer<MarkWord>,
    tile_starts: Buffer<i64>,
    len: usize,
    count: usize,
}

impl<'a> From<&'a Marks> for kernel::Marks<'a> {
    fn from(marks: &'a Marks) -> Self {
        Self { words: marks.words.view(), tile_starts: marks.tile_starts.view() }
    }
}

impl Marks {
    /// The marks that `kernel` sets on `len` entries. Waits for their count.
    ///
    /// # Safety
    /// `kernel` runs on the launch that it is given, and marks an array of `len` entries.
    pub(crate) unsafe fn set(
        stream: Stream,
        len: usize,
        kernel: impl FnOnce(Launch<'_>, NewMarks<'_>) -> Result<()>,
    ) -> Result<Self> {
        let tiles = len / TILE + 1;
        let mut words = Buffer::grid(stream, tiles, TILE_WORDS)?;
        let (tile_starts, count) = scan::tile_starts(stream, tiles, |launch, tile_counts| {
            kernel(launch, NewMarks { words: words.view_mut(), tile_counts })
        })?;
        Ok(Self { words, tile_starts, len, count })
    }

    /// How many entries there are.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// How many are marked.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// The marked entries of a pattern, and of its `values`. With none, the second result is empty.
    pub(crate) fn gather<T: Pod>(
        &self,
        stream: Stream,
        pattern: &Pattern,
        values: Option<&Buffer<T>>,
    ) -> Result<(Pattern, Buffer<T>)> {
        assert!(pattern.entries() == self.len && values.is_none_or(|it| it.len() == self.len));
        let mut offsets = Offsets::new(stream, pattern.rows() + 1, self.count)?;
        let mut indices = Buffer::new(stream, self.count)?;
        let mut kept = Buffer::new(stream, values.map_or(0, |_| self.count))?;
        let tiles = self.len.div_ceil(TILE);
        let launch = stream.groups(tiles + offsets.len().div_ceil(TILE));
        // SAFETY: the outputs have room for every mark and offset, and part of a pattern is one.
        unsafe {
            kernel::gather_entries(
                launch,
                self,
                pattern,
                values,
                tiles,
                &mut offsets,
                &mut indices,
                &mut kept,
            )?;
            Ok((Pattern::new(pattern.shape, offsets, indices), kept))
        }
    }

    /// The offsets that [`gather`](Self::gather) would give for values of type `T`.
    pub(crate) fn offsets<T: Pod>(&self, stream: Stream, pattern: &Pattern) -> Result<Offsets> {
        assert_eq!(pattern.entries(), self.len);
        let mut offsets = Offsets::new(stream, pattern.rows() + 1, self.count)?;
        // SAFETY: the marks cover the pattern's entries, and there is room for every offset.
        unsafe {
            kernel::rank_rows::<T>(stream.tiles(offsets.len()), self, pattern, &mut offsets)
        }?;
        Ok(offsets)
    }

    /// A mark for each run of `run` entries that has one here. The kernel is that for values of
    /// `T`.
    pub(crate) fn of_runs<T: Pod>(&self, stream: Stream, run: usize) -> Result<Self> {
        let runs = self.len / run;
        // SAFETY: these marks cover every run.
        unsafe {
            Self::set(stream, runs, |launch, marked| {
                kernel::mark_runs::<T>(launch, self, runs, run, marked)
            })
        }
    }

    /// The marked runs of `values`, which has `run` of them for each entry.
    pub(crate) fn gather_runs<T: Pod>(
        &self,
        stream: Stream,
        run: usize,
        values: &Buffer<T>,
    ) -> Result<Buffer<T>> {
        assert_eq!(values.len(), self.len * run);
        let (mut kept, len) = (Buffer::grid(stream, self.count, run)?, values.len());
        // SAFETY: there is a mark per run, and room for the marked ones.
        unsafe { kernel::gather_runs(stream.tiles(len), self, run, values, len, &mut kept) }?;
        Ok(kept)
    }
}
