//! Draws a solve's residuals as SVG, on a logarithmic scale.

use super::text::escape;

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 360.0;
/// It bounds the size of the file.
const MOST_POINTS: usize = 2000;

/// `history` has the residual before the first iteration, and after each.
pub fn svg(title: &str, history: &[f64]) -> String {
    // An exact 0 has no place on this scale.
    let decades: Vec<f64> = history.iter().map(|residual| residual.max(1e-20).log10()).collect();
    let top = decades.iter().copied().fold(0.0, f64::max).ceil();
    let bottom = decades.iter().copied().fold(-1.0, f64::min).floor();
    let last = history.len().saturating_sub(1);
    let y = |decade: f64| HEIGHT * (top - decade) / (top - bottom);

    let step = ((top - bottom) / 10.0).ceil() as usize;
    let line = |decade: i32| {
        let y = y(decade.into());
        format!(
            r##"<path d="M0 {y:.1}H{WIDTH}" stroke="#ddd"/><text x="-8" y="{y:.1}" dy="4" text-anchor="end">1e{decade}</text>"##
        )
    };
    let grid: String = (bottom as i32..=top as i32).rev().step_by(step).map(line).collect();
    let shown = (0..last).step_by(last / MOST_POINTS + 1).chain([last]).take(history.len());
    let point =
        |at: usize| format!("{:.1},{:.1} ", WIDTH * at as f64 / last.max(1) as f64, y(decades[at]));
    let (points, title, below): (String, _, _) =
        (shown.map(point).collect(), escape(title), HEIGHT + 20.0);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="-60 -40 {} {}" font-family="sans-serif" font-size="13">
<rect x="-60" y="-40" width="100%" height="100%" fill="white"/>
<text y="-16">{title}: relative residual</text>
{grid}
<text y="{below}">0</text><text x="{WIDTH}" y="{below}" text-anchor="end">{last} iterations</text>
<polyline points="{points}" fill="none" stroke="#17406d" stroke-width="2"/>
</svg>
"##,
        WIDTH + 80.0,
        HEIGHT + 72.0
    )
}
