//! Blocks whose fill is holes, which no product multiplies.

use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceGebsr, GebsrPattern};
use crate::kernels::convert::holes as kernel;
use crate::primitives::Marks;
use crate::runtime::Stream;
use crate::scalar::Scalar;

impl GebsrPattern {
    /// The same blocks, with holes for any elements beyond so many entries.
    pub(crate) fn with_holes_beside(self, entries: usize) -> Self {
        Self { has_holes: self.elements_inside > entries, ..self }
    }
}

impl<T: Scalar> DeviceGebsr<T> {
    /// The elements that are not holes.
    pub(crate) fn entries(&self, stream: Stream) -> Result<DeviceCsr<T>> {
        let all = self.to_csr()?;
        if !self.pattern.has_holes {
            return Ok(all);
        }
        let (values, len) = (&all.values, all.nnz());
        // SAFETY: there is a mark per value.
        let entries = unsafe {
            Marks::set(stream, len, |launch, marks| {
                kernel::mark_entries(launch, values, len, marks)
            })
        }?;
        all.keep(stream, &entries)
    }
}
