//! Products with HYB and with ELL.

use super::operands::{Multiply, Product};
use super::spmv::{Rows, Spans};
use crate::dense::fold;
use crate::error::Result;
use crate::formats::{DeviceHyb, Pattern};
use crate::kernels::convert::ell::Ell;
use crate::kernels::primitives::arithmetic::Update;
use crate::kernels::product::dense_rows::GROUP_COLS;
use crate::kernels::product::operands::Operands;
use crate::kernels::product::slices::{GROUP_ELEMENTS, add_slices};
use crate::kernels::product::{ell_spmm, ell_spmv, hyb_spmv};
use crate::runtime::{Batch, Buffer, Scratch, Stream};
use crate::scalar::Scalar;

/// Up to this width, a second pass over `y` would cost more than ELL gains by a kernel of its own.
const NARROW_WIDTH: usize = 8;
/// A slice has at least enough slots to pay for its share, and at most what one sum can take
/// without losing accuracy.
const FEWEST_SLICE_SLOTS: usize = 32;
const MOST_SLICE_SLOTS: usize = 1024;
/// One team adds at most so many shares. More are first folded.
const MOST_SLICES: usize = 256;

/// Multiplies each slice of each row, and leaves the sums in the rows of `dense.y`.
///
/// # Safety
/// `values` are those of `ell`, `x` fits it, and `y` has `slices` times its rows.
pub(super) unsafe fn multiply_slices<T: Scalar, S: Scalar>(
    (stream, batch): (Stream, &Batch),
    (ell, values): (Ell<'_>, &Buffer<S>),
    slices: usize,
    dense: Operands<'_, T>,
    update: Update<T>,
) -> Result<()> {
    let groups = |group_rows: usize| {
        stream
            .groups((slices * ell.rows).div_ceil(group_rows) * dense.cols.div_ceil(GROUP_COLS))
            .held_in(batch)
    };
    // SAFETY: passed on to the caller. The groups cover the slices and the columns.
    unsafe {
        match dense.x_stride {
            1 => {
                ell_spmv::ell_spmv(groups(ell_spmv::GROUP_ROWS), ell, values, slices, dense, update)
            }
            _ => {
                ell_spmm::ell_spmm(groups(ell_spmm::GROUP_ROWS), ell, values, slices, dense, update)
            }
        }
    }
}

struct EllPart<'a, T>(&'a DeviceHyb<T>);

/// The key of the scratch for the slices' shares.
#[derive(PartialEq)]
struct Shares;

impl<T: Scalar, S: Scalar> Multiply<T> for EllPart<'_, S> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        let (stream, rows, update) = (product.stream, product.shape.0, product.update());
        let (queue, ell) = ((stream, product.batch), Ell::from(&*self.0.pattern));
        let matrix = (ell, &*self.0.ell_values);
        let threads = rows * product.cols.div_ceil(4);
        let to_fill = (stream.tuning().busy_threads / threads).min(ell.width / FEWEST_SLICE_SLOTS);
        let slices = to_fill.max(ell.width.div_ceil(MOST_SLICE_SLOTS));
        if slices <= 1 {
            let dense = product.operands(&(0..product.cols));
            // SAFETY: the operands fit the matrix.
            return unsafe { multiply_slices(queue, matrix, 1, dense, update) };
        }

        let (tail, bytes): (&Pattern, _) = (&self.0.pattern.tail, self.0.bytes());
        let scratch = tail.derived().get_or_make(Shares, || Ok(Scratch::default()))?;
        let cols = product.cols_at_once(slices * rows, bytes);
        let mut shares = scratch.grid(stream, (slices * rows, cols), bytes)?;
        for columns in product.column_ranges(cols) {
            let elements = rows * columns.len();
            let dense = product.operands(&columns);
            let to_shares = Operands { y: shares.view_mut(), y_stride: columns.len(), ..dense };
            let as_they_are = Update { alpha: T::one(), beta: T::zero() };
            // SAFETY: the operands fit the matrix, and each slice has a share of each element.
            unsafe {
                multiply_slices(queue, matrix, slices, to_shares, as_they_are)?;
                let left = fold(queue, &mut shares, (slices, elements), MOST_SLICES)?;
                let launch = product.groups(elements.div_ceil(GROUP_ELEMENTS));
                add_slices(launch, &shares, left, product.operands(&columns), update)?;
            }
        }
        Ok(())
    }
}

impl<T: Scalar, S: Scalar> Multiply<T> for DeviceHyb<S> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        let (tail, values) = (&self.pattern.tail, &self.coo_values);
        let tail_part = Rows::of_entries(tail, values);
        if self.coo_nnz() == 0 {
            return EllPart(self).multiply(product);
        }
        if self.width() == 0 {
            return tail_part.multiply(product);
        }
        if self.width() > NARROW_WIDTH || product.cols > 1 {
            return product.add_parts(&[&EllPart(self), &tail_part]);
        }
        let (ell, slots, update) = (Ell::from(&*self.pattern), &self.ell_values, product.update());
        // SAFETY: the cuts are the tail's, both parts have the same rows, and the operands fit.
        tail_part.multiply_with(product, |Spans { launch, cuts, dense, carries, .. }| unsafe {
            hyb_spmv::hyb_spmv(
                launch,
                ell,
                ell.width,
                slots,
                tail,
                values,
                cuts,
                dense,
                update,
                carries.sums,
            )
        })
    }
}
