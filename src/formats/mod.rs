//! The types, their invariants and their accessors. Nothing here launches a kernel.

mod block;
mod csr;
mod dense;
mod derived;
mod gebsr;
mod hyb;
mod offsets;
mod pattern;
mod triplets;
mod vector;

pub use block::{BlockLayout, BlockShape};
pub use csr::DeviceCsr;
pub use dense::DeviceMatrix;
pub use gebsr::DeviceGebsr;
pub(crate) use gebsr::GebsrPattern;
pub(crate) use hyb::HybPattern;
pub use hyb::{DeviceHyb, HybWidth};
pub(crate) use offsets::Offsets;
pub(crate) use pattern::Pattern;
pub(crate) use triplets::Coordinates;
pub use triplets::DeviceTriplets;
pub use vector::DeviceVector;

use std::fmt::Debug;

use crate::error::{Error, Result};
use crate::runtime::{Device, Stream};
use crate::scalar::Scalar;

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

/// Repeats items for each sparse format, or for those listed, with `Matrix<T>` standing for it.
macro_rules! for_each_format {
    ([$first:ident $(, $other:ident)*] $($item:item)*) => {
        const _: () = { use $first as Matrix; $($item)* };
        for_each_format! { [$($other),*] $($item)* }
    };
    ([] $($item:item)*) => {};
    ($($item:item)*) => {
        const _: () = {
            use $crate::formats::{DeviceCsr, DeviceGebsr, DeviceHyb};
            for_each_format! { [DeviceCsr, DeviceGebsr, DeviceHyb] $($item)* }
        };
    };
}
pub(crate) use for_each_format;

for_each_format! {
    impl<T: Scalar> Matrix<T> {
        pub(crate) fn begin(&self, operation: &str) -> Result<Stream> {
            begin(operation, self, self.device())
        }
    }
}
