//! CSR with 16-bit column codes: making it, and its products.

use super::cuts::Cuts;
use super::operands::Product;
use super::spmv::{Rows, Spans};
use crate::error::Result;
use crate::formats::{BlockShape, DeviceCsr, INDEX_BYTES};
use crate::kernels::product::cuts::ProductTiling;
use crate::kernels::product::pages::{Pages, SPAN_PAGES};
use crate::kernels::product::short_csr::find_pages;
use crate::kernels::product::short_csr_spmv::short_csr_spmv;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// What a code saves against an index.
pub(super) const SAVED_BYTES: usize = INDEX_BYTES - size_of::<u16>();

/// Codes for the column indices of a CSR matrix. `kernels/product/pages.h` has the encoding.
pub(super) struct ShortIndices {
    codes: Buffer<u16>,
    first_cols: Buffer<u32>,
}

impl ShortIndices {
    /// Codes for the indices, if most entries get one and that saves bytes.
    pub(super) fn of<T: Scalar>(stream: Stream, csr: &DeviceCsr<T>) -> Result<Option<Self>> {
        let tiling = ProductTiling::new(BlockShape::SINGLE.into(), csr.shape().0, size_of::<T>());
        let cuts = Cuts::of(stream, &csr.pattern, tiling)?;
        let mut codes = Buffer::new(stream, csr.nnz())?;
        let mut first_cols = Buffer::grid(stream, cuts.spans(), SPAN_PAGES)?;
        let launch = stream.groups(cuts.spans());
        // SAFETY: each entry has a code, and each span a table.
        let paged = stream.read_back(|paged| unsafe {
            find_pages(launch, &csr.pattern, &cuts.cuts, &mut codes, &mut first_cols, paged)
        })? as usize;
        let pays = paged > csr.nnz() / 2 && paged * SAVED_BYTES > first_cols.bytes();
        Ok(pays.then_some(Self { codes, first_cols }))
    }

    pub(super) fn bytes(&self) -> usize {
        self.codes.bytes() + self.first_cols.bytes()
    }

    /// The product with a vector.
    ///
    /// # Safety
    /// These are the codes of `csr`'s pattern.
    pub(super) unsafe fn multiply<T: Scalar, S: Scalar>(
        &self,
        csr: &DeviceCsr<S>,
        product: &mut Product<'_, T>,
    ) -> Result<()> {
        let (DeviceCsr { pattern, values }, update) = (csr, product.update());
        let pages = Pages { codes: self.codes.view(), first_cols: self.first_cols.view() };
        // SAFETY: the codes and the cuts are this pattern's, and the operands fit it.
        let kernel = |Spans { launch, cuts, dense, carries, .. }: Spans<'_, T>| unsafe {
            short_csr_spmv(launch, pages, pattern, values, cuts, dense, update, carries.sums)
        };
        Rows::of_entries(pattern, values).multiply_with(product, kernel)
    }
}
