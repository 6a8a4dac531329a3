//! Launching a reduction along each row.

use crate::formats::Pattern;
use crate::kernels::precondition::multigrid::roots::GROUP_THREADS;
use crate::kernels::precondition::multigrid::row_teams::RowTeams;
use crate::runtime::{Launch, Stream};

/// About how many entries each lane of a team takes, and the largest team that a mean row gets.
const LANE_ENTRIES: usize = 8;
const MOST_LANES: usize = 32;
/// The most rows that one thread takes in turn.
const MOST_TURNS: usize = 4;

pub(super) fn in_teams(stream: Stream, pattern: &Pattern) -> (Launch<'static>, RowTeams<'_>) {
    let lanes = pattern.entries().div_ceil(LANE_ENTRIES * pattern.rows().max(1));
    let lanes = if stream.tuning().is_serial() { 1 } else { lanes.next_power_of_two() };
    with_group_rows(stream, pattern, GROUP_THREADS / lanes.min(MOST_LANES))
}

/// For short rows that are mostly skipped. With fewer to a group, a GPU would finish groups faster
/// than it can start them.
pub(super) fn in_light_teams(stream: Stream, pattern: &Pattern) -> (Launch<'static>, RowTeams<'_>) {
    match pattern.rows() / stream.tuning().busy_threads {
        0..2 => in_teams(stream, pattern),
        turns => with_group_rows(stream, pattern, GROUP_THREADS * (turns / 2).min(MOST_TURNS)),
    }
}

fn with_group_rows(
    stream: Stream,
    pattern: &Pattern,
    group_rows: usize,
) -> (Launch<'static>, RowTeams<'_>) {
    let teams = RowTeams { pattern: pattern.into(), group_rows };
    (stream.groups(pattern.rows().div_ceil(group_rows)), teams)
}
