//! Products with compressed rows: CSR, GEBSR and the tail of HYB.

use super::cuts::Cuts;
use super::long_rows;
use super::operands::{Multiply, Product};
use crate::error::Result;
use crate::formats::{BlockShape, DeviceCsr, DeviceGebsr, Pattern};
use crate::kernels::convert::blocks::Block;
use crate::kernels::product::carries::add_carries;
use crate::kernels::product::cuts::{Cut, ProductTiling};
use crate::kernels::product::operands::{Carries, Operands};
use crate::kernels::product::spmm::spmm;
use crate::kernels::product::spmv::spmv;
use crate::runtime::{Buffer, Launch};
use crate::scalar::Scalar;

/// Compressed rows of blocks, with their values.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, T> {
    pattern: &'a Pattern,
    values: &'a Buffer<T>,
    block: Block,
}

/// What a kernel gets to multiply each span, and to leave the carries of the split rows.
pub(crate) struct Spans<'a, T: Scalar> {
    pub(crate) launch: Launch<'a>,
    pub(crate) cuts: &'a Buffer<Cut>,
    pub(crate) tiling: ProductTiling,
    pub(crate) dense: Operands<'a, T>,
    pub(crate) carries: Carries<'a, T>,
}

impl<'a, S: Scalar> Rows<'a, S> {
    pub(crate) fn of_entries(pattern: &'a Pattern, values: &'a Buffer<S>) -> Self {
        assert_eq!(pattern.entries(), values.len());
        Self { pattern, values, block: BlockShape::SINGLE.into() }
    }

    fn is_csr(self) -> bool {
        self.block.rows.value == 1 && self.block.cols.value == 1
    }

    pub(crate) fn multiply_with<T: Scalar>(
        self,
        product: &mut Product<'_, T>,
        kernel: impl Fn(Spans<'_, T>) -> Result<()>,
    ) -> Result<()> {
        let (stream, update) = (product.stream, product.update());
        let mut tiling = ProductTiling::new(self.block, product.shape.0, size_of::<S>());
        // CSR has registers to spare, and so needs no second compilation.
        tiling.is_no_step = (product.step.is_none() && !self.is_csr()).into();
        let all = Cuts::of(stream, self.pattern, tiling)?;
        let (cuts, spans, block_rows) = (&all.cuts, all.spans(), self.block.rows.value as usize);
        let lines = if all.splits_rows { spans * block_rows } else { 0 };
        let bytes = self.pattern.bytes() + self.values.bytes();
        let cols = product.cols_at_once(2 * lines, bytes);
        let mut sums = all.carries.grid(stream, (2 * lines, cols), bytes)?;
        for columns in product.column_ranges(cols) {
            let launch = product.groups_across(spans * tiling.patches_down as usize, &columns);
            let carries = Carries { sums: sums.view_mut(), cols };
            kernel(Spans { launch, cuts, tiling, dense: product.operands(&columns), carries })?;
            let launch = product.threads(lines * columns.len());
            let (carries, dense) =
                (Carries { sums: sums.view_mut(), cols }, product.operands(&columns));
            // SAFETY: where rows are split, each span has its carries.
            unsafe { add_carries(launch, cuts, spans, block_rows, carries, dense, update) }?;
        }
        Ok(())
    }
}

impl<T: Scalar, S: Scalar> Multiply<T> for Rows<'_, S> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        let (Self { pattern, values, .. }, update) = (*self, product.update());
        if product.cols > 1 && self.is_csr() && pattern.has_only_long_rows(product.stream)? {
            return long_rows::multiply(pattern, values, product);
        }
        // SAFETY: the cuts are this pattern's, the operands fit it, and each span has its carries.
        self.multiply_with(product, |Spans { launch, cuts, tiling, dense, carries }| unsafe {
            match dense.x_stride {
                1 => spmv(launch, pattern, values, cuts, tiling, dense, update, carries.sums),
                _ => spmm(launch, pattern, values, cuts, tiling, dense, update, carries),
            }
        })
    }
}

impl<T: Scalar, S: Scalar> Multiply<T> for DeviceCsr<S> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        Rows::of_entries(&self.pattern, &self.values).multiply(product)
    }
}

impl<T: Scalar, S: Scalar> Multiply<T> for DeviceGebsr<S> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        let (pattern, values) = (&*self.pattern.blocks, &*self.values);
        Rows { pattern, values, block: (&*self.pattern).into() }.multiply(product)
    }
}
