//! CSR with 16-bit column codes: making it, and its products.

use super::product::{Product, Update};
use super::spmv::{CutList, RowProduct};
use crate::formats::{INDEX_BYTES, Pattern, ShortIndices};
use crate::runtime::{Buffer, ScratchLease, Stream, kernels};
use crate::{BlockShape, DeviceCsr, Result, Scalar};

kernels! {
    SHORT_CSR;
    fn find_pages(
        csr: &Pattern, cuts: &CutList, pages: (&mut Buffer<u16>, &mut Buffer<u32>),
        paged_entries: &mut Buffer<usize>,
    );
}

kernels! {
    SHORT_CSR_SPMV;
    fn short_csr_spmv<T: Scalar>(
        pages: (&Buffer<u16>, &Buffer<u32>), csr: &Pattern, values: &Buffer<T>, cuts: &CutList,
        dense: &mut Product<'_, T>, update: Update<T>, carries: &mut ScratchLease<'_>,
    );
}

/// `SPAN_PAGES` of `kernels/pages.h`.
const SPAN_PAGES: usize = 16;

impl<T: Scalar> DeviceCsr<T> {
    /// Codes for the indices, if most entries get one and that saves bytes.
    pub(super) fn short_indices(&self, stream: Stream) -> Result<Option<ShortIndices>> {
        let cuts = &self.pattern.cuts(stream, BlockShape::SINGLE)?.cuts;
        let spans = cuts.len() - 1;
        let mut codes = Buffer::new(stream, self.nnz())?;
        let mut first_cols = Buffer::grid(stream, spans, SPAN_PAGES)?;
        let mut paged = Buffer::new(stream, 1)?.zeroed(stream)?;
        let pages = (&mut codes, &mut first_cols);
        // SAFETY: each entry has a code, and each span a table.
        unsafe { find_pages(stream.groups(spans), &self.pattern, cuts, pages, &mut paged) }?;
        let paged = paged.get(stream, 0)?;
        let bytes = self.bytes() + first_cols.bytes() - paged * (INDEX_BYTES - size_of::<u16>());
        let pays = paged > self.nnz() / 2 && bytes < self.bytes();
        Ok(pays.then_some(ShortIndices { codes, first_cols, bytes }))
    }

    /// The product with a vector. `short` is this matrix's.
    pub(super) fn multiply_short(
        &self,
        short: &ShortIndices,
        product: &mut Product<'_, T>,
    ) -> Result<()> {
        let (csr, values, update) = (&*self.pattern, &*self.values, product.update());
        let rows = RowProduct::prepare(csr, values, BlockShape::SINGLE, product)?;
        rows.run_with(product, |launch, cuts, product, carries| {
            let launch = launch.specialised(values.len(), &0_u32, csr.offsets.is_narrow());
            let pages = (&short.codes, &short.first_cols);
            // SAFETY: the codes and the cuts are this pattern's, and the operands fit it.
            unsafe { short_csr_spmv(launch, pages, csr, values, cuts, product, update, carries) }
        })
    }
}
