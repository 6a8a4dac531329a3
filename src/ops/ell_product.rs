//! Products with HYB and with a stencil.

use super::primitives::GROUP_THREADS;
use super::product::{Multiply, Product, Update};
use super::spmv::{CutList, RowProduct};
use crate::formats::{HybPattern, Pattern, Stencil};
use crate::runtime::{Address, Argument, Buffer, ScratchLease, Stream, by_value, kernels};
use crate::{BlockShape, DeviceHyb, Result, Scalar};

kernels! {
    ELL_SPMV;
    fn ell_spmv<T: Scalar>(
        ell: Ell, values: &Buffer<T>, slices: u32, dense: &mut Product<'_, T>, update: Update<T>,
        shares: &mut ScratchLease<'_>,
    );
    fn fold_slices<T: Scalar>(shares: &mut ScratchLease<'_>, count: u32, kept: u32);
    fn add_slices<T: Scalar>(
        shares: &mut ScratchLease<'_>, slices: u32, dense: &mut Product<'_, T>, update: Update<T>,
    );
    fn stencil_spmv<T: Scalar>(
        ell: Ell, values: &Buffer<T>, dense: &mut Product<'_, T>, update: Update<T>,
    );
}

kernels! {
    ELL_SPMM;
    fn ell_spmm<T: Scalar>(
        ell: Ell, values: &Buffer<T>, dense: &mut Product<'_, T>, update: Update<T>,
    );
}

kernels! {
    HYB_SPMV;
    fn hyb_spmv<T: Scalar>(
        ell: Ell, width: u32, ell_values: &Buffer<T>, tail: &Pattern, values: &Buffer<T>, cuts: &CutList,
        dense: &mut Product<'_, T>, update: Update<T>, carries: &mut ScratchLease<'_>,
    );
}

/// Up to this width, a second pass over `y` would cost more than ELL gains by a kernel of its own.
const NARROW_WIDTH: usize = 8;
/// About as many threads as a large GPU runs at once.
const BUSY_THREADS: usize = 1 << 18;
/// A thread's share of a row is at least this long, and one wave adds at most so many shares.
/// More are first folded, a few into one.
const SLICE_SLOTS: usize = 32;
const MOST_SLICES: usize = 1024;
const FOLD: usize = 16;
/// `GROUP_ROWS` of `kernels/ell_spmv.hip` and `kernels/ell_spmm.hip`.
const SPMV_ROWS: usize = 2 * GROUP_THREADS;
const SPMM_ROWS: usize = 32;

/// `Ell` of `kernels/ell.h`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Ell {
    cols: Address,
    diagonals: Address,
    present: Address,
    width: u32,
    rows: u32,
}

by_value!(Ell);

impl Ell {
    pub(super) fn of_hyb(stream: Stream, hyb: &HybPattern) -> Result<Self> {
        let (rows, cols) = hyb.tail.shape;
        // No row has more entries than there are columns: any further slots are padding.
        let (width, rows) = (hyb.width.min(cols) as u32, rows as u32);
        Ok(Self { cols: hyb.ell_cols.bind(stream)?, width, rows, ..Self::default() })
    }

    pub(super) fn of_stencil<T>(stream: Stream, stencil: &Stencil<T>) -> Result<Self> {
        Ok(Self {
            cols: Address::default(),
            diagonals: stencil.diagonals.bind(stream)?,
            present: stencil.present.bind(stream)?,
            width: stencil.diagonals.len() as u32,
            rows: stencil.shape.0 as u32,
        })
    }

    fn spmm<T: Scalar>(self, values: &Buffer<T>, product: &mut Product<'_, T>) -> Result<()> {
        let launch = product.stream.groups(product.shape.0.div_ceil(SPMM_ROWS));
        let update = product.update();
        // SAFETY: the groups cover the rows, and the operands fit the matrix.
        unsafe { ell_spmm(launch, self, values, product, update) }
    }
}

impl<T: Scalar> DeviceHyb<T> {
    fn multiply_ell(&self, product: &mut Product<'_, T>) -> Result<()> {
        let (stream, rows, update) = (product.stream, product.shape.0, product.update());
        let ell = Ell::of_hyb(stream, &self.pattern)?;
        if product.cols > 1 {
            return ell.spmm(&self.ell_values, product);
        }
        let mut slices = (BUSY_THREADS / rows).min(ell.width as usize / SLICE_SLOTS).max(1);
        let shares = if slices > 1 { slices * rows } else { 0 };
        let shares = &mut self.pattern.shares.lease(stream, shares, size_of::<T>())?;
        let launch = stream.groups((slices * rows).div_ceil(SPMV_ROWS));
        // SAFETY: the operands fit the matrix, and each thread that shares a row has a place.
        unsafe {
            ell_spmv(launch, ell, &self.ell_values, slices as u32, product, update, shares)?;
            while slices > MOST_SLICES {
                let (count, kept) = (slices * rows, slices.div_ceil(FOLD) * rows);
                fold_slices::<T>(stream.threads(kept), shares, count as u32, kept as u32)?;
                slices = kept / rows;
            }
            if slices > 1 {
                add_slices(stream.threads(rows), shares, slices as u32, product, update)?;
            }
        }
        Ok(())
    }
}

impl<T: Scalar> Multiply<T> for DeviceHyb<T> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        if self.coo_nnz() == 0 {
            return self.multiply_ell(product);
        }
        let (tail, values) = (&self.pattern.tail, &*self.coo_values);
        let tail_product = RowProduct::prepare(tail, values, BlockShape::SINGLE, product)?;
        if self.width() == 0 {
            return tail_product.run(product);
        }
        if self.width() > NARROW_WIDTH || product.cols > 1 {
            let tail_product = tail_product.loaded(product)?;
            self.multiply_ell(product)?;
            product.beta = T::one();
            return tail_product.run(product);
        }
        let (ell, update) = (Ell::of_hyb(product.stream, &self.pattern)?, product.update());
        tail_product.run_with(product, |launch, cuts, product, carries| {
            let launch = launch.specialised(self.nnz(), &ell.width, tail.offsets.is_narrow());
            let slots = &*self.ell_values;
            // SAFETY: the cuts are the tail's, both parts have the same rows, and the operands fit.
            unsafe {
                hyb_spmv(
                    launch, ell, ell.width, slots, tail, values, cuts, product, update, carries,
                )
            }
        })
    }
}

impl<T: Scalar> Multiply<T> for Stencil<T> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        let (stream, update) = (product.stream, product.update());
        let ell = Ell::of_stencil(stream, self)?;
        if product.cols > 1 {
            return ell.spmm(&self.values, product);
        }
        let launch = stream.groups(self.shape.0.div_ceil(SPMV_ROWS));
        // SAFETY: the groups cover the rows, and the operands fit the matrix.
        unsafe { stencil_spmv(launch, ell, &self.values, product, update) }
    }
}
