//! The kinds of device.

pub(super) mod cpu;
pub(super) mod gpu;
#[cfg(feature = "test-hooks")]
#[doc(hidden)]
pub mod mock;
#[cfg(feature = "simulator")]
pub(super) mod simulator;
