//! Adding up the shares of the slices of some work.

use crate::error::Result;
use crate::kernels::dense::fold::fold_slices;
use crate::runtime::{Batch, Buffer, Stream};
use crate::scalar::Scalar;

/// One launch adds so many shares into one.
const FOLD: usize = 32;

/// Folds `slices` shares of `len` elements into the first few, and returns their number, which is
/// at most `most`.
pub(crate) fn fold<T: Scalar>(
    (stream, batch): (Stream, &Batch),
    shares: &mut Buffer<T>,
    (mut slices, len): (usize, usize),
    most: usize,
) -> Result<usize> {
    assert!(slices * len <= shares.len() && most > 0);
    while slices > most {
        let (count, kept) = (slices * len, slices.div_ceil(FOLD) * len);
        // SAFETY: the threads cover the shares that are kept.
        unsafe { fold_slices(stream.threads(kept).held_in(batch), &mut *shares, count, kept) }?;
        slices = slices.div_ceil(FOLD);
    }
    Ok(slices)
}
