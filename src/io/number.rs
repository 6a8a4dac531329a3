//! Numbers to and from text, without losing a bit.
//!
//! A NaN other than the default one is spelled as in C, `nan(0x1f)`, with its fraction bits.

use std::ops::Range;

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

/// A whole number that is spelled as a real, as numpy and MATLAB save one: `1.000000e+00`.
pub(super) fn whole_from_real(word: &[u8]) -> Result<Option<u64>, Problem> {
    const EXACT: Range<f64> = 0.0..(1_u64 << f64::MANTISSA_DIGITS) as f64;
    let value = real_word::<f64>(word).or_else(|| real_word(with_c_exponent(word).as_bytes()));
    match value.filter(|value| EXACT.contains(value) && *value == *value as u64 as f64) {
        Some(value) if may_be_rounded(word, value as u64) => {
            Err(Problem::expected("all digits of a whole number (save it as an integer)", word))
        }
        value => Ok(value.map(|value| value as u64)),
    }
}

/// Whether `word` ran out of digits before the ones, as `%e` does with 12345678: `1.234568e+07`.
fn may_be_rounded(word: &[u8], value: u64) -> bool {
    /// Fewer digits, as in `1.5e6`, are a short spelling and not the precision of a format.
    const LEAST_PRECISION: u32 = 5;
    let digits = word
        .iter()
        .skip_while(|byte| matches!(byte, b'+' | b'0' | b'.'))
        .filter(|&&byte| byte != b'.')
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    (LEAST_PRECISION..=value.checked_ilog10().unwrap_or(0)).contains(&(digits as u32))
}

/// A word that is no plain finite number: an infinity, a NaN, one of Fortran's, or an error.
#[cold]
pub(super) fn unusual_real<R: Real>(word: &[u8]) -> Result<R, Problem> {
    if let Some(nan) = nan(&String::from_utf8_lossy(word).to_ascii_lowercase()) {
        return Ok(nan);
    }
    let text = with_c_exponent(word);
    let value = real_word::<R>(text.as_bytes())
        .ok_or_else(|| Problem::expected("a number such as -1.5e3", word))?;
    if value.is_finite() || !word.iter().any(u8::is_ascii_digit) {
        Ok(value)
    } else if text.parse().is_ok_and(f64::is_finite) {
        let what = "a number in the range of f32 (read this file in double precision)";
        Err(Problem::expected(what, word))
    } else {
        Err(Problem::expected("a number in the range of f64, or `inf`", word))
    }
}

fn real_word<R: Real>(word: &[u8]) -> Option<R> {
    real_prefix(word).and_then(|(value, length)| (length == word.len()).then_some(value))
}

/// Fortran writes `1.0D+00`, and gives up the letter for a third digit: `0.1234567-100`.
#[cold]
fn with_c_exponent(word: &[u8]) -> String {
    let mut text = String::from_utf8_lossy(word).replace(['d', 'D'], "e");
    if let [mantissa @ .., b'0'..=b'9', b'+' | b'-', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'] =
        text.as_bytes()
        && mantissa.contains(&b'.')
    {
        text.insert(mantissa.len() + 1, 'e');
    }
    text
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
