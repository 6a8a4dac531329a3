//! One strict triangle of a square pattern, and the levels of its rows.

use std::sync::Arc;

use crate::error::Result;
use crate::formats::Pattern;
use crate::kernels::precondition::levels::{self as kernel, GROUP_THREADS, UpperCensus};
use crate::kernels::precondition::triangle as view;
use crate::kernels::primitives::waiting::COUNTER_WORDS;
use crate::runtime::{Buffer, Launch, Stream, Variable};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Lower,
    Upper,
}

#[derive(Clone)]
pub(super) struct Triangle {
    pub(super) pattern: Arc<Pattern>,
    splits: Arc<Buffer<u32>>,
    pub(super) side: Side,
}

/// For each row a number from 1 up, as `kernels/precondition/marks.h` gives them.
pub(super) type Marks = Buffer<u64>;

impl Triangle {
    /// The triangle, and a variable that is 0 if every row stores its diagonal entry.
    pub(super) fn of(
        stream: Stream,
        pattern: &Arc<Pattern>,
        side: Side,
    ) -> Result<(Self, Variable<u64>)> {
        let rows = pattern.rows();
        assert_eq!(pattern.shape, (rows, rows));
        let (mut splits, mut missing) = (Buffer::new(stream, rows)?, Variable::zero(stream)?);
        // SAFETY: each row has a thread and a split.
        unsafe { kernel::split_rows(stream.threads(rows), pattern, &mut splits, &mut missing) }?;
        Ok((Self { pattern: pattern.clone(), splits: splits.into(), side }, missing))
    }

    pub(super) fn rows(&self) -> usize {
        self.pattern.rows()
    }

    /// The upper triangle of the same pattern.
    pub(super) fn upper(&self) -> Self {
        Self { side: Side::Upper, ..self.clone() }
    }

    /// A row's level is above those of all rows that it needs.
    pub(super) fn levels(&self, stream: Stream) -> Result<Marks> {
        let (launch, mut marks) = self.start_marking(stream, GROUP_THREADS)?;
        // SAFETY: the rows and the counter have their zeros.
        unsafe { kernel::find_levels(launch, self, &mut marks) }.map(|()| marks)
    }

    /// The launch and the zeros for a kernel that marks the rows, in groups of so many threads.
    pub(super) fn start_marking(
        &self,
        stream: Stream,
        threads: usize,
    ) -> Result<(Launch<'static>, Marks)> {
        let launch = ticket_takers(stream, threads, self.rows().div_ceil(threads));
        Ok((launch, Buffer::zeros(stream, self.rows() + COUNTER_WORDS)?))
    }

    /// Whether the levels of the lower triangle serve the upper one in reverse, as in any symmetric
    /// pattern. One that is much emptier could do with far fewer. Every diagonal entry is stored.
    pub(super) fn mirrors(&self, stream: Stream, lower_levels: &Marks) -> Result<bool> {
        assert!(lower_levels.len() >= self.rows());
        let (pattern, tile_rows) = (&self.pattern, self.pattern.tile_rows(stream)?);
        let launch = stream.tiles(pattern.entries());
        // SAFETY: the tiles cover the entries, and each row has a mark.
        let UpperCensus { entries, misfits } = stream.read_back(|census| unsafe {
            kernel::survey_upper(launch, pattern, &tile_rows, lower_levels, census)
        })?;
        Ok(misfits == 0 && 2 * entries as usize + self.rows() >= pattern.entries())
    }
}

/// Groups that take tickets until none is left: as many as the device holds, or as have work.
pub(super) fn ticket_takers(stream: Stream, threads: usize, most: usize) -> Launch<'static> {
    let tuning = stream.tuning();
    stream.groups(most.min(if tuning.is_serial() { 1 } else { tuning.resident_groups(threads) }))
}

/// The zeros for so many awaited `words`, and for their counter. A device that never waits gets
/// none.
pub(super) fn awaited_words(stream: Stream, words: usize) -> usize {
    if stream.tuning().is_serial() { 0 } else { words + COUNTER_WORDS }
}

impl<'a> From<&'a Triangle> for view::Triangle<'a> {
    fn from(Triangle { pattern, splits, side }: &'a Triangle) -> Self {
        Self { pattern: pattern.into(), splits: splits.view(), is_upper: *side == Side::Upper }
    }
}
