//! Launching a reduction along each row.

use crate::formats::Pattern;
use crate::kernels::precondition::multigrid::roots::GROUP_THREADS;
use crate::kernels::precondition::multigrid::row_teams::RowTeams;
use crate::runtime::{Launch, Stream};

/// About how many entries each lane of a team takes, and the largest team that a mean row gets.
const LANE_ENTRIES: usize = 8;
const MOST_LANES: usize = 32;

pub(super) fn in_teams(stream: Stream, pattern: &Pattern) -> (Launch<'static>, RowTeams<'_>) {
    let lanes = pattern.entries().div_ceil(LANE_ENTRIES * pattern.rows().max(1));
    let lanes = if stream.tuning().is_serial() { 1 } else { lanes.next_power_of_two() };
    let group_rows = GROUP_THREADS / lanes.min(MOST_LANES);
    let teams = RowTeams { pattern: pattern.into(), group_rows };
    (stream.groups(pattern.rows().div_ceil(group_rows)), teams)
}
