#![doc = include_str!("../README.md")]
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

mod error;
mod formats;
mod interop;
pub mod io;
mod ops;
mod runtime;
mod scalar;

pub use error::{Defect, Error, Result, SetupError};
pub use formats::{
    BlockLayout, BlockShape, DeviceCsr, DeviceGebsr, DeviceHyb, DeviceMatrix, DeviceTriplets,
    DeviceVector, HybWidth,
};
pub use interop::{
    CsrParts, GebsrParts, HostMatrix, HybParts, IndexBase, PartsIndex, RawCsr, RawGebsr, RawHyb,
    RawOffsets,
};
pub use num_complex::{Complex32, Complex64};
pub use ops::{
    Analysis, Assembly, BlockAdvice, HybAdvice, Operator, Optimized, OptimizedFormat, RowLengths,
};
#[cfg(feature = "test-hooks")]
#[doc(hidden)]
pub use runtime::mock;
pub use runtime::{Device, MemoryUsage};
pub use scalar::Scalar;
