//! Draws a square of temperatures from 0 to 1 as SVG, in bands of colour.

const PANEL: usize = 480;
/// It bounds the size of the file.
const MOST_CELLS: usize = 120;
const BANDS: usize = 16;

fn colour(temperature: f64) -> String {
    let band =
        (temperature * BANDS as f64).clamp(0.0, BANDS as f64 - 1.0).floor() / (BANDS - 1) as f64;
    format!("hsl({:.0} 85% {:.0}%)", 240.0 + 170.0 * band, 20.0 + 55.0 * band)
}

/// `temperatures` has `side` rows of as many.
pub fn svg(caption: &str, side: usize, temperatures: &[f64]) -> String {
    let cells = side.min(MOST_CELLS);
    let cell = |k: usize| {
        let (x, y) = (k % cells, k / cells);
        let fill = colour(temperatures[y * side / cells * side + x * side / cells]);
        format!(r#"<rect x="{x}" y="{y}" width="1" height="1" fill="{fill}"/>"#)
    };
    let band = |k: usize| {
        let (height, fill) = (PANEL / BANDS, colour(1.0 - (k as f64 + 0.5) / BANDS as f64));
        format!(r#"<rect x="495" y="{}" width="16" height="{height}" fill="{fill}"/>"#, k * height)
    };
    let (map, key): (String, String) =
        ((0..cells * cells).map(cell).collect(), (0..BANDS).map(band).collect());
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="-15 -35 560 530" font-family="sans-serif" font-size="13" shape-rendering="crispEdges">
<rect x="-15" y="-35" width="100%" height="100%" fill="white"/>
<text y="-12">Temperature at {caption}</text>
<g transform="scale({})">{map}</g>
{key}<text x="517" y="10">1</text><text x="517" y="{PANEL}">0</text>
</svg>
"#,
        PANEL as f64 / cells as f64
    )
}
