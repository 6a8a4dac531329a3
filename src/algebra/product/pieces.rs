//! Cutting very long rows of a left factor. Splitting by columns cannot share out the terms of one
//! entry, and a sum of too many would lose accuracy.

use crate::error::Result;
use crate::formats::{DeviceCsr, Offsets, Pattern, check_shape};
use crate::kernels::algebra::product::pieces as kernel;
use crate::primitives::{Outline, RowCounts};
use crate::runtime::Stream;
use crate::scalar::Scalar;

/// The longest row that one wave goes through.
pub(super) const PIECE_ENTRIES: usize = 8192;

/// A matrix with a row for each piece of a row of `a`, and the pattern whose ones add those up
/// again.
pub(super) fn cut<T: Scalar>(stream: Stream, a: &DeviceCsr<T>) -> Result<(DeviceCsr<T>, Pattern)> {
    let csr = &a.pattern;
    // SAFETY: the pass covers the rows.
    let counts = unsafe {
        RowCounts::sum(stream, csr.rows(), |launch, pass| {
            kernel::count_pieces(launch, csr, PIECE_ENTRIES, pass)
        })
    }?;
    let pieces = counts.total();
    check_shape("matrix", (pieces, csr.shape.1))?;
    let adder = Outline::of(pieces, counts)?;
    let (rows, mut offsets) =
        (adder.rows_at_every(stream, 1)?, Offsets::new(stream, pieces + 1, a.nnz())?);
    let counting = Pattern::diagonal::<T>(stream, (pieces, pieces), (0, 0), pieces)?.indices;
    // SAFETY: the pieces tile the entries, and each is named once, in order.
    unsafe {
        kernel::place_pieces(
            stream.tiles(pieces + 1),
            csr,
            PIECE_ENTRIES,
            &*adder.offsets,
            &rows,
            pieces,
            &mut offsets,
        )?;
        let cut = Pattern::new((pieces, csr.shape.1), offsets, csr.indices.duplicate(stream)?);
        Ok((DeviceCsr::new(cut, a.values.clone()), adder.with_indices(counting)))
    }
}
