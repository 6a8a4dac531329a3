//! Dividing by a diagonal.

use crate::error::{Error, Result};
use crate::kernels::precondition::pivots as kernel;
use crate::primitives::first_fault;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// The inverse of each row's pivot. Waits to learn that all are finite.
pub(crate) fn invert_pivots<T: Scalar>(
    stream: Stream,
    operation: &'static str,
    pivots: &Buffer<T>,
) -> Result<Buffer<T>> {
    try_invert_pivots(stream, pivots)?
        .or_else(|row| Err(bad_pivot(operation, row, pivots.get(stream, row)?)))
}

/// The same, or the first row whose pivot is bad.
pub(super) fn try_invert_pivots<T: Scalar>(
    stream: Stream,
    pivots: &Buffer<T>,
) -> Result<Result<Buffer<T>, usize>> {
    let (rows, mut inverses) = (pivots.len(), Buffer::new(stream, pivots.len())?);
    // SAFETY: the tiles cover both arrays.
    let bad: u64 = stream.read_back(|bad| unsafe {
        kernel::invert_pivots(stream.tiles(rows), pivots, rows, &mut inverses, bad)
    })?;
    Ok(first_fault(bad).map_or(Ok(inverses), Err))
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
