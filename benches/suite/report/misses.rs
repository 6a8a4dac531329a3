//! The cases of the `odd` set that cost far more than their nearest.

use super::Row;
use super::tables::{markdown, milliseconds, percent, times};

/// A case may cost this many times its nearest, for each byte of its floor.
const MOST_COST: f64 = 3.0;

pub fn table(rows: &[Row]) -> String {
    let costs = rows.iter().filter_map(|row| Some((1.0 / row.against_nearest()?, row)));
    let (mut misses, met): (Vec<_>, Vec<_>) = costs.partition(|&(cost, _)| cost > MOST_COST);
    misses.sort_by(|a, b| b.0.total_cmp(&a.0));
    let cells = |&(cost, row): &(f64, &Row)| {
        vec![
            Some(row.id.to_string()),
            Some(times(cost)),
            Some(milliseconds(row.measured.seconds)),
            row.share.map(percent),
            row.nearest.as_ref().map(|(id, _)| id.label()),
            row.share.map(|share| percent(share * cost)),
            row.measured.route.map(str::to_owned),
        ]
    };
    let header = ["costly", "cost", "ms", "share", "nearest", "its share", "route"];
    format!(
        "\n{} of {} cases cost more than {MOST_COST}x their nearest, by the bytes of the floor.\n{}",
        misses.len(),
        misses.len() + met.len(),
        markdown(&header, misses.iter().map(cells).collect())
    )
}
