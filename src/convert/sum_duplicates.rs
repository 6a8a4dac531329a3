//! Summing the runs of duplicates among sorted triplets.

use crate::error::Result;
use crate::formats::Offsets;
use crate::kernels::convert::sum_duplicates::{self as kernel, Runs};
use crate::primitives::{Marks, TILE};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// The sum of each run that starts at one of `firsts`, where each triplet has `width` values.
///
/// # Safety
/// The first triplet is marked, and `origins` has the position of a triplet for each.
pub(super) unsafe fn sum_runs<T: Scalar>(
    stream: Stream,
    firsts: &Marks,
    width: usize,
    origins: Option<&Offsets>,
    values: &Buffer<T>,
) -> Result<Buffer<T>> {
    let (length, tiles) = (firsts.len(), firsts.len().div_ceil(TILE));
    assert_eq!(values.len(), length * width);
    let runs = Runs {
        firsts: firsts.into(),
        length,
        width,
        origins: origins.into(),
        values: values.into(),
    };
    let mut sums = Buffer::grid(stream, firsts.count(), width)?;
    let mut heads = Buffer::grid(stream, tiles, width)?;
    let borders = stream.threads(tiles.saturating_sub(1) * width);
    // SAFETY: there is room for each run, and for the head of each tile.
    unsafe {
        kernel::sum_pieces(stream.groups(heads.len()), runs, &mut sums, &mut heads)?;
        kernel::join_pieces(borders, runs, tiles, &heads, &mut sums)?;
    }
    Ok(sums)
}
