//! The types, their invariants and their accessors. Nothing here launches a kernel.

mod block;
mod csr;
mod dense;
mod gebsr;
mod hyb;
mod offsets;
mod pattern;
mod short_indices;
mod stencil;
mod triplets;
mod vector;

pub(crate) use block::{Block, Divisor};
pub use block::{BlockLayout, BlockShape};
pub use csr::DeviceCsr;
pub use dense::DeviceMatrix;
pub use gebsr::DeviceGebsr;
pub(crate) use gebsr::{Clipping, GebsrPattern};
pub(crate) use hyb::HybPattern;
pub use hyb::{DeviceHyb, HybWidth};
pub(crate) use offsets::{Offsets, OffsetsView};
pub(crate) use pattern::{Cuts, Memo, Pattern, PatternView};
pub(crate) use short_indices::ShortIndices;
pub(crate) use stencil::Stencil;
pub(crate) use triplets::Coordinates;
pub use triplets::DeviceTriplets;
pub use vector::DeviceVector;

use std::fmt::Debug;

use crate::runtime::Stream;
use crate::{Device, Error, Result};

/// Rows and columns.
pub(crate) type Shape = (usize, usize);

/// Bytes per column index.
pub(crate) const INDEX_BYTES: usize = size_of::<i32>();

/// Fails unless the rows and columns of `what` fit 32-bit indices.
pub(crate) fn check_shape(what: &'static str, (rows, cols): Shape) -> Result<()> {
    if i32::try_from(rows.max(cols)).is_ok() {
        return Ok(());
    }
    Err(Error::ShapeTooLarge { what, rows, cols })
}

/// Logs an operation, and gives the stream that it runs on.
pub(crate) fn begin(operation: &str, subject: &dyn Debug, device: Device) -> Result<Stream> {
    log::debug!("{operation} on {subject:?}");
    device.stream()
}

/// Repeats items for each sparse format, with `Matrix<T>` standing for it.
macro_rules! for_each_format {
    ($($item:item)*) => {
        const _: () = { use $crate::DeviceCsr as Matrix; $($item)* };
        const _: () = { use $crate::DeviceGebsr as Matrix; $($item)* };
        const _: () = { use $crate::DeviceHyb as Matrix; $($item)* };
    };
}
pub(crate) use for_each_format;

for_each_format! {
    impl<T: crate::Scalar> Matrix<T> {
        pub(crate) fn begin(&self, operation: &str) -> Result<Stream> {
            begin(operation, self, self.device())
        }
    }
}
