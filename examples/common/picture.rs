//! Draws a sparsity pattern as SVG: the whole matrix shaded by density, and a close-up with its
//! blocks.

use std::collections::{BTreeMap, BTreeSet};

use gpusparse::BlockShape;
use sprs::CsStructureView;

use super::text::escape;

/// The side of each panel, in pixels.
const PANEL: f64 = 480.0;
/// The most cells along a side of the whole matrix. It bounds the size of the file.
const CELLS: usize = 160;
const INK: &str = "#17406d";
const BLOCK: &str = r##"fill="#fde3c0" stroke="#d9730d""##;
const FRAME: &str = r##"fill="none" stroke="#888""##;
const MARKER: &str = r##"fill="none" stroke="#d62728" stroke-width="2""##;

type Place = (usize, usize);

pub fn svg(name: &str, pattern: CsStructureView, block: BlockShape) -> String {
    let (rows, cols) = pattern.shape();
    let places = || pattern.iter().map(|(_, place)| place);
    let (r, c) = (block.rows(), block.cols());

    // The close-up is whole blocks, around the middle entry.
    let side = 60.max(3 * r.max(c));
    let window = (side.min(rows).next_multiple_of(r), side.min(cols).next_multiple_of(c));
    let middle = places().nth(pattern.nnz() / 2).unwrap_or_default();
    let start = |at: usize, size: usize, span: usize, step: usize| {
        at.saturating_sub(span / 2).min(size.next_multiple_of(step) - span) / step * step
    };
    let corner = (start(middle.0, rows, window.0, r), start(middle.1, cols, window.1, c));
    let inside = places().filter_map(|(row, col)| {
        let place = (row.checked_sub(corner.0)?, col.checked_sub(corner.1)?);
        (place.0 < window.0 && place.1 < window.1).then_some(place)
    });

    let (whole, cell) = overview((rows, cols), places(), corner, window);
    let detail = close_up(window, &inside.collect::<Vec<_>>(), (r, c));
    let (name, nnz, (top, left)) = (escape(name), pattern.nnz(), corner);
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1030 590" font-family="sans-serif" font-size="14">
<rect width="1030" height="590" fill="white"/>
<text x="20" y="30" font-size="18" font-weight="bold">{name}</text>
<text x="20" y="62">{rows} x {cols}, {nnz} entries</text>
<g transform="translate(20 72)">{whole}</g>
<text x="20" y="575">Cells of {cell} x {cell}; darker is fuller. Red marks the close-up.</text>
<text x="530" y="62">Close-up from row {top}, column {left}</text>
<g transform="translate(530 72)">{detail}</g>
<text x="530" y="575">Entries in blue, inside the chosen {r}x{c} blocks in orange.</text>
</svg>
"#
    )
}

/// The whole matrix with a marker on the window at `corner`, and the side of its cells.
fn overview(
    shape: Place,
    places: impl Iterator<Item = Place>,
    corner: Place,
    window: Place,
) -> (String, usize) {
    let longest = shape.0.max(shape.1).max(1);
    let (cell, scale) = (longest.div_ceil(CELLS), PANEL / longest as f64);
    let mut counts = BTreeMap::new();
    for (row, col) in places {
        *counts.entry((row / cell * cell, col / cell * cell)).or_insert(0.0_f64) += 1.0;
    }
    let fullest = counts.values().copied().fold(1.0, f64::max);
    let mut svg = format!(r#"<g fill="{INK}" shape-rendering="crispEdges">"#);
    for (at, count) in counts {
        let size = (cell.min(shape.0 - at.0), cell.min(shape.1 - at.1));
        let opacity = count.ln_1p() / fullest.ln_1p();
        svg += &rectangle(at, size, scale, 0.0, &format!(r#"opacity="{opacity:.2}""#));
    }
    svg += "</g>";
    svg += &rectangle((0, 0), shape, scale, 0.0, FRAME);
    (svg + &rectangle(corner, window, scale, -2.0, MARKER), cell)
}

fn close_up(window: Place, places: &[Place], (r, c): Place) -> String {
    let scale = PANEL / window.0.max(window.1).max(1) as f64;
    let blocks: BTreeSet<Place> = places.iter().map(|(i, j)| (i / r * r, j / c * c)).collect();
    let blocks = blocks.into_iter().map(|at| rectangle(at, (r, c), scale, 0.0, BLOCK));
    let ink = format!(r#"fill="{INK}""#);
    let entries = places.iter().map(|&at| rectangle(at, (1, 1), scale, 0.2 * scale, &ink));
    blocks.chain(entries).chain([rectangle((0, 0), window, scale, 0.0, FRAME)]).collect()
}

/// Covers `size` rows and columns from `at`, less `inset` pixels on each side.
fn rectangle(at: Place, size: Place, scale: f64, inset: f64, style: &str) -> String {
    let [y, x] = [at.0, at.1].map(|index| index as f64 * scale + inset);
    let [height, width] = [size.0, size.1].map(|count| count as f64 * scale - 2.0 * inset);
    format!(
        "<rect x=\"{x:.2}\" y=\"{y:.2}\" width=\"{width:.2}\" height=\"{height:.2}\" {style}/>\n"
    )
}
