//! Products of dense matrices with CSR whose rows are all long.

use super::operands::Product;
use crate::error::Result;
use crate::formats::Pattern;
use crate::kernels::product::long_rows_spmm::{GROUP_ROWS, long_rows_spmm};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// With shorter rows, merge-path's spans hold several, and share their reads too.
const LEAST_MEAN_ROW: usize = 256;
/// One wave's sum over a longer row would lose accuracy.
const LONGEST_ROW: usize = 1 << 14;
/// The device runs a wave of this kernel for every so many of its threads.
const THREADS_TO_A_WAVE: usize = 64;

/// The key of the longest row's length.
#[derive(PartialEq)]
struct Longest;

impl Pattern {
    /// Whether a wave to each row keeps the device evenly busy. The first call may wait.
    pub(super) fn has_only_long_rows(&self, stream: Stream) -> Result<bool> {
        let (rows, entries) = (self.rows(), self.entries());
        let waves = stream.tuning().busy_threads / THREADS_TO_A_WAVE;
        if rows < waves || entries / rows < LEAST_MEAN_ROW {
            return Ok(false);
        }
        let find = || Ok(self.kth_row_length(stream, rows - 1)?.key as usize);
        Ok(*self.derived().get_or_make(Longest, find)? <= LONGEST_ROW.min(entries / waves))
    }
}

pub(super) fn multiply<T: Scalar, S: Scalar>(
    pattern: &Pattern,
    values: &Buffer<S>,
    product: &mut Product<'_, T>,
) -> Result<()> {
    assert_eq!(pattern.entries(), values.len());
    let (columns, update) = (0..product.cols, product.update());
    let launch = product.groups_across(pattern.rows().div_ceil(GROUP_ROWS), &columns);
    // SAFETY: the groups cover the rows and the columns, and the operands fit the matrix.
    unsafe { long_rows_spmm(launch, pattern, values, product.operands(&columns), update) }
}
