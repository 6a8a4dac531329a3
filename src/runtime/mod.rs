//! Devices, streams, memory and kernel launches. Nothing here knows what a matrix is.
//!
//! From the bottom up: a [`backend`] is a kind of device, and a [`queue`] one of its streams. A
//! [`device`] adds the pools and the loaded kernels. A [`buffer`] is an array there, and a [`step`]
//! is work on such arrays, which a [`launch`] makes and a [`replay`] repeats.

mod arguments;
mod backend;
mod backends;
mod buffer;
mod choice;
mod device;
pub(crate) mod host_memory;
mod launch;
mod mailbox;
mod memory;
mod modules;
mod pinned;
mod pool;
mod program;
mod queue;
mod replay;
mod scratch;
mod step;
mod stream;
#[cfg(all(test, feature = "test-hooks"))]
mod tests;
mod transfer;
mod tuning;
mod variable;
mod view;

pub(crate) use arguments::{Arguments, Encode, WideOffset};
pub(crate) use backend::Address;
#[cfg(feature = "test-hooks")]
pub use backends::mock;
pub(crate) use buffer::Buffer;
pub use device::Device;
pub(crate) use launch::{Batch, Launch};
pub(crate) use mailbox::MAILBOX_COUNTS;
pub(crate) use memory::Owner;
pub use pool::MemoryUsage;
pub(crate) use program::{Instance, Program, ValueKind};
pub(crate) use replay::Replay;
pub(crate) use scratch::Scratch;
pub(crate) use stream::Stream;
pub(crate) use variable::Variable;
pub(crate) use view::{View, ViewMut};
