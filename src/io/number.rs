//! Numbers to and from text, without losing a bit.
//!
//! A NaN other than the default one is spelled as in C, `nan(0x1f)`, with its fraction bits.

use bytemuck::{Pod, cast};
use num_traits::Float;

use super::problem::Problem;

/// `f32` or `f64`, as [`Scalar::Real`](crate::Scalar::Real) gives them to generic code.
pub(super) trait Real: Float + Pod {
    const IS_SINGLE: bool = size_of::<Self>() == size_of::<f32>();

    const FRACTION_MASK: u64 = if Self::IS_SINGLE {
        (1 << (f32::MANTISSA_DIGITS - 1)) - 1
    } else {
        (1 << (f64::MANTISSA_DIGITS - 1)) - 1
    };

    /// The fraction of the default NaN: only the quiet bit.
    const QUIET: u64 = Self::FRACTION_MASK / 2 + 1;

    fn fraction(self) -> u64 {
        let bits =
            if Self::IS_SINGLE { cast::<Self, u32>(self).into() } else { cast::<Self, u64>(self) };
        bits & Self::FRACTION_MASK
    }

    fn nan_with(fraction: u64) -> Self {
        if Self::IS_SINGLE {
            cast(f32::INFINITY.to_bits() | fraction as u32)
        } else {
            cast(f64::INFINITY.to_bits() | fraction)
        }
    }
}

impl<R: Float + Pod> Real for R {}

/// The whole number at the start of `text`, and its length.
#[inline(always)]
pub(super) fn whole_prefix(text: &[u8]) -> Option<(u64, usize)> {
    const DIGITS_THAT_FIT: usize = u64::MAX.ilog10() as usize;
    let start = usize::from(text.first() == Some(&b'+'));
    let (mut value, mut end) = (0_u64, start);
    while let Some(digit @ b'0'..=b'9') = text.get(end) {
        value = value.wrapping_mul(10).wrapping_add((digit - b'0').into());
        end += 1;
    }
    (1..=DIGITS_THAT_FIT).contains(&(end - start)).then_some((value, end))
}

/// The real number at the start of `text`, rounded once, and its length.
#[inline(always)]
pub(super) fn real_prefix<R: Real>(text: &[u8]) -> Option<(R, usize)> {
    if R::IS_SINGLE {
        let (value, length) = fast_float2::parse_partial::<f32, _>(text).ok()?;
        Some((cast(value), length))
    } else {
        let (value, length) = fast_float2::parse_partial::<f64, _>(text).ok()?;
        Some((cast(value), length))
    }
}

/// A word that is no plain finite number: an infinity, a NaN, Fortran's `1.0D+00`, or an error.
#[cold]
pub(super) fn unusual_real<R: Real>(word: &[u8]) -> Result<R, Problem> {
    let text = String::from_utf8_lossy(word).to_ascii_lowercase();
    if let Some(nan) = nan(&text) {
        return Ok(nan);
    }
    let text = text.replace('d', "e");
    let (value, _) = real_prefix::<R>(text.as_bytes())
        .filter(|&(_, length)| length == text.len())
        .ok_or_else(|| Problem::expected("a number such as -1.5e3", word))?;
    if value.is_infinite() && text.parse().is_ok_and(f64::is_finite) {
        let what = "a number in the range of f32 (read this file in double precision)";
        return Err(Problem::expected(what, word));
    }
    Ok(value)
}

fn nan<R: Real>(text: &str) -> Option<R> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let payload = match unsigned.strip_prefix("nan")? {
        "" => "",
        rest => rest.strip_prefix('(')?.strip_suffix(')')?,
    };
    // Other payloads, such as Microsoft's `nan(ind)`, mean the default.
    let fraction = payload
        .strip_prefix("0x")
        .and_then(|digits| u64::from_str_radix(digits, 16).ok())
        .filter(|fraction| (1..=R::FRACTION_MASK).contains(fraction));
    let nan = R::nan_with(fraction.unwrap_or(R::QUIET));
    Some(if text.starts_with('-') { -nan } else { nan })
}

/// Appends the shortest text that reads back as `value`.
pub(super) fn push_real<R: Real>(line: &mut String, value: R) {
    if value.is_nan() {
        let sign = if value.is_sign_negative() { "-" } else { "" };
        line.extend([sign, "nan"]);
        if value.fraction() != R::QUIET {
            line.push_str(&format!("({:#x})", value.fraction()));
        }
    } else if R::IS_SINGLE {
        line.push_str(zmij::Buffer::new().format(cast::<R, f32>(value)));
    } else {
        line.push_str(zmij::Buffer::new().format(cast::<R, f64>(value)));
    }
}
