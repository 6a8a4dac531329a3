//! The chart: a bar for each case's share of the floor, with a thinner one for its peer.

use std::fmt::{self, Write};

use super::tables::percent;
use super::{Row, by_operation};

const COLUMNS: usize = 3;
const LINE: usize = 15;
const LABEL_WIDTH: usize = 170;
/// The length of a bar at the floor.
const BAR_WIDTH: usize = 180;
const COLUMN_WIDTH: usize = LABEL_WIDTH + BAR_WIDTH + 50;
const TOP: usize = 3 * LINE;
const OURS: &str = "#1f6fb5";
const PEER: &str = "#e08a1e";

pub fn svg(rows: &[Row], device: &str) -> Result<String, fmt::Error> {
    let mut panels = String::new();
    let mut heights = [TOP; COLUMNS];
    for mut rows in by_operation(rows) {
        rows.retain(|row| row.share.is_some());
        let Some(first) = rows.first() else { continue };
        let column = (0..COLUMNS).min_by_key(|&column| heights[column]);
        let column = column.expect("there are columns");
        let (left, top) = (column * COLUMN_WIDTH + LABEL_WIDTH, heights[column]);
        writeln!(
            panels,
            r#"<g transform="translate({left} {top})"><text y="11" font-weight="bold">{}</text>"#,
            first.id.operation
        )?;
        for (line, row) in rows.iter().enumerate() {
            bars(&mut panels, row, (line + 1) * LINE)?;
        }
        writeln!(panels, "</g>")?;
        heights[column] += (rows.len() + 2) * LINE;
    }

    let (width, height) = (COLUMNS * COLUMN_WIDTH, heights.into_iter().fold(0, usize::max));
    let device = device.replace('&', "&amp;").replace('<', "&lt;");
    let peer = if rows.iter().any(|row| peer_share(row).is_some()) {
        format!(r#" and <tspan fill="{PEER}">its peer</tspan>"#)
    } else {
        String::new()
    };
    Ok(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11">
<rect width="{width}" height="{height}" fill="white"/>
<text x="20" y="25" font-size="15">Share of the copy floor on {device}: <tspan fill="{OURS}">gpusparse</tspan>{peer}. Longer is faster.</text>
{panels}</svg>
"#
    ))
}

fn peer_share(row: &Row) -> Option<f64> {
    Some(row.share? / row.against_peer()?)
}

fn bars(out: &mut String, row: &Row, top: usize) -> fmt::Result {
    let mut bar = |share: Option<f64>, offset: usize, height: usize, colour: &str| {
        let Some(share) = share else { return Ok(()) };
        let (y, width) = (top + offset, share.min(1.0) * BAR_WIDTH as f64);
        write!(out, r#"<rect y="{y}" width="{width:.1}" height="{height}" fill="{colour}"/>"#)
    };
    bar(Some(1.0), 0, 12, "#eee")?;
    bar(row.share, 0, 8, OURS)?;
    bar(peer_share(row), 8, 4, PEER)?;
    let (y, right) = (top + 10, BAR_WIDTH + 5);
    let (label, share) = (row.id.label(), row.share.map(percent).unwrap_or_default());
    writeln!(
        out,
        r#"<text x="-5" y="{y}" text-anchor="end">{label}</text><text x="{right}" y="{y}">{share}</text>"#
    )
}
