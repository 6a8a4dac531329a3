//! The ELL part of HYB as kernels take it.

use crate::formats::HybPattern;
use crate::kernels::convert::ell::Ell;

impl<'a> From<&'a HybPattern> for Ell<'a> {
    fn from(hyb: &'a HybPattern) -> Self {
        let (rows, cols) = hyb.tail.shape;
        // No row has more entries than there are columns: any further slots are padding.
        Self { cols: hyb.ell_cols.view(), width: hyb.width.min(cols), rows, ..Self::default() }
    }
}
