#![doc = include_str!("../README.md")]
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

// The layers, from the bottom up. Each uses only those above it in this list.
mod error;

mod scalar;

mod runtime;

mod kernels;

mod formats;

mod primitives;

mod dense;

mod convert;

mod product;

pub mod algebra;

mod ranks;

pub mod precondition;

pub mod solve;

#[cfg(feature = "mpi")]
pub mod distributed;

mod interop;

pub mod io;

pub use convert::{Analysis, Assembly, BlockAdvice, HybAdvice, RowLengths};
pub use error::{Defect, Error, Mismatch, Result, SetupError};
pub use formats::{
    BlockLayout, BlockShape, DeviceCsr, DeviceGebsr, DeviceHyb, DeviceMatrix, DeviceTriplets,
    DeviceVector, HybWidth,
};
#[cfg(feature = "faer")]
pub use interop::WithAdjoint;
pub use interop::{
    CsrParts, GebsrParts, HostMatrix, HybParts, IndexBase, PartsIndex, RawCsr, RawGebsr, RawHyb,
    RawOffsets,
};
#[cfg(feature = "nalgebra")]
pub use nalgebra_sparse;
pub use num_complex::{Complex32, Complex64};
pub use product::{Operator, Optimized, OptimizedFormat};
#[cfg(feature = "test-hooks")]
#[doc(hidden)]
pub use runtime::mock;
pub use runtime::{Device, MemoryUsage};
pub use scalar::Scalar;
pub use sprs;
