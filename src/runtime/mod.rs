//! Devices, streams, memory and kernel launches. Nothing here knows what a matrix is.

mod backend;
mod buffer;
mod choice;
mod cpu;
mod device;
mod gpu;
pub(crate) mod host_memory;
mod launch;
#[cfg(feature = "test-hooks")]
#[doc(hidden)]
pub mod mock;
mod pinned;
mod pool;
mod program;
mod scratch;
#[cfg(feature = "simulator")]
mod simulator;
mod stream;
mod transfer;

pub(crate) use backend::Address;
pub(crate) use buffer::{Buffer, Owner};
pub use device::Device;
pub(crate) use launch::{Argument, Launch, Plain, RawArgument, by_value, kernels};
pub(crate) use pinned::Mailbox;
pub use pool::MemoryUsage;
pub(crate) use program::{ValueKind, programs};
pub(crate) use scratch::{Scratch, ScratchLease};
pub(crate) use stream::Stream;
