//! Dividing by a diagonal.

use crate::error::{Error, Result};
use crate::kernels::precondition::pivots as kernel;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// The inverse of each row's pivot. Waits to learn that all are finite.
pub(crate) fn invert_pivots<T: Scalar>(
    stream: Stream,
    operation: &'static str,
    pivots: &Buffer<T>,
) -> Result<Buffer<T>> {
    let (rows, mut inverses) = (pivots.len(), Buffer::new(stream, pivots.len())?);
    // SAFETY: the tiles cover both arrays.
    let bad = stream.read_back(|bad| unsafe {
        kernel::invert_pivots(stream.tiles(rows), pivots, rows, &mut inverses, bad)
    })?;
    match first_bad_row(bad) {
        None => Ok(inverses),
        Some(row) => Err(bad_pivot(operation, row, pivots.get(stream, row)?)),
    }
}

/// Kernels report a row by its complement, so that the first is the largest and 0 is none.
pub(super) fn first_bad_row(report: u64) -> Option<usize> {
    (report != 0).then_some(!report as usize)
}

pub(super) fn bad_pivot<T: Scalar>(operation: &'static str, row: usize, pivot: T) -> Error {
    // `Debug` gives an extreme number an exponent, where `Display` spells out its zeros.
    let text = |part: T::Real| format!("{part:?}").trim_end_matches(".0").to_owned();
    let pivot = match pivot.re_im() {
        (re, im) if im == T::real(0.0) => text(re),
        (re, im) => format!("{}+{}i", text(re), text(im)).replace("+-", "-"),
    };
    Error::BadPivot { operation, row, pivot }
}
