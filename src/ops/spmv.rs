//! Products with compressed rows: CSR, GEBSR and the tail of HYB.

use super::cuts::ProductTiling;
use super::product::{Multiply, Product, Update};
use crate::formats::{Cuts, Pattern};
use crate::runtime::{Buffer, Launch, ScratchLease, ValueKind, kernels, programs};
use crate::{BlockShape, DeviceCsr, DeviceGebsr, Result, Scalar};

pub(super) type CutList = Buffer<[u64; 2]>;

kernels! {
    SPMV;
    fn spmv<T: Scalar>(
        blocks: &Pattern, values: &Buffer<T>, cuts: &CutList, tiling: ProductTiling,
        dense: &mut Product<'_, T>, update: Update<T>, carries: &mut ScratchLease<'_>,
    );
}

kernels! {
    SPMM;
    fn spmm<T: Scalar>(
        blocks: &Pattern, values: &Buffer<T>, cuts: &CutList, tiling: ProductTiling,
        dense: &mut Product<'_, T>, update: Update<T>, carries: &mut ScratchLease<'_>,
    );
}

kernels! {
    CARRIES;
    fn add_carries<T: Scalar>(
        cuts: &CutList, spans: u32, width: usize, carries: &mut ScratchLease<'_>,
        dense: &mut Product<'_, T>, update: Update<T>,
    );
}

/// Compressed rows of blocks, with all that one product needs once it has started.
pub(super) struct RowProduct<'a, T> {
    pattern: &'a Pattern,
    values: &'a Buffer<T>,
    block: BlockShape,
    tiling: ProductTiling,
    cuts: &'a Cuts,
    carries: ScratchLease<'a>,
}

impl<'a, T: Scalar> RowProduct<'a, T> {
    const VALUES: ValueKind = (size_of::<T>() as u32, T::IS_COMPLEX);

    pub(super) fn prepare(
        pattern: &'a Pattern,
        values: &'a Buffer<T>,
        block: BlockShape,
        product: &Product<'_, T>,
    ) -> Result<Self> {
        let cuts = pattern.cuts(product.stream, block)?;
        let lines = if cuts.splits_rows { cuts.cuts.len() * block.rows() } else { 0 };
        let carries = cuts.carries.lease(product.stream, lines, product.cols * size_of::<T>())?;
        if cuts.splits_rows {
            product.stream.groups(0).load(&programs::CARRIES, Self::VALUES)?;
        }
        let tiling = ProductTiling::new(block, product.shape.0, size_of::<T>());
        Ok(Self { pattern, values, block, tiling, cuts, carries })
    }

    /// For a product that will run after `y` has begun to change.
    pub(super) fn loaded(self, product: &Product<'_, T>) -> Result<Self> {
        let program = if product.cols == 1 { &programs::SPMV } else { &programs::SPMM };
        self.specialise()(product.stream.groups(0)).load(program, Self::VALUES)?;
        Ok(self)
    }

    fn specialise(&self) -> impl Fn(Launch) -> Launch + use<'a, T> {
        let Self { pattern, values, tiling, .. } = *self;
        move |launch| launch.specialised(values.len(), &tiling, pattern.offsets.is_narrow())
    }

    pub(super) fn run(self, product: &mut Product<'_, T>) -> Result<()> {
        let Self { pattern, values, tiling, .. } = self;
        let (kernel, update) = (if product.cols == 1 { spmv } else { spmm }, product.update());
        let specialise = self.specialise();
        // SAFETY: the cuts are this pattern's, the operands fit it, and each span has its carries.
        self.run_with(product, |launch, cuts, product, carries| unsafe {
            kernel(specialise(launch), pattern, values, cuts, tiling, product, update, carries)
        })
    }

    /// `kernel` multiplies each span, and leaves the carries of the rows that go on.
    pub(super) fn run_with(
        mut self,
        product: &mut Product<'_, T>,
        kernel: impl FnOnce(Launch, &CutList, &mut Product<'_, T>, &mut ScratchLease<'_>) -> Result<()>,
    ) -> Result<()> {
        let Self { block, tiling, cuts: Cuts { cuts, splits_rows, .. }, .. } = self;
        let (stream, update, carries) = (product.stream, product.update(), &mut self.carries);
        let (spans, width) = (cuts.len() - 1, block.rows() * product.cols);
        kernel(stream.groups(spans * tiling.patches_down as usize), cuts, product, carries)?;
        let launch = stream.threads(if *splits_rows { spans * width } else { 0 });
        // SAFETY: where rows are split, each span has its carries.
        unsafe { add_carries(launch, cuts, spans as u32, width, carries, product, update) }
    }
}

impl<T: Scalar> Multiply<T> for DeviceCsr<T> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        RowProduct::prepare(&self.pattern, &self.values, BlockShape::SINGLE, product)?.run(product)
    }
}

impl<T: Scalar> Multiply<T> for DeviceGebsr<T> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        RowProduct::prepare(&self.pattern.blocks, &self.values, self.block(), product)?.run(product)
    }
}
