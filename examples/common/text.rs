//! A user's text in an SVG file.

/// Keeps a file name text. XML has no way to write most control characters.
pub fn escape(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "?");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
