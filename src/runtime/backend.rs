//! What a kind of device must provide.

use std::ffi::c_void;

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

use super::launch::RawArgument;
use super::program::Instance;
use crate::Result;

/// A place in device memory, as a kernel sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Address(pub(crate) usize);

impl Address {
    pub(crate) fn of<T>(pointer: *const T) -> Self {
        Self(pointer.expose_provenance())
    }

    pub(crate) fn pointer<T>(self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    pub(crate) fn plus(self, bytes: usize) -> Self {
        Self(self.0 + bytes)
    }
}

/// A driver's name for a stream, an event or a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Handle(pub(crate) *mut c_void);

// SAFETY: both drivers allow their handles to be used from any thread.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

impl Handle {
    pub(crate) const NULL: Self = Self(std::ptr::null_mut());
}

/// Where memory lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Device,
    /// Host memory that the device can reach.
    Pinned,
}

/// Which way a copy goes. The host's side is pinned.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Direction {
    ToDevice,
    ToHost,
    OnDevice,
}

/// A kernel launch, ready for the device.
pub(crate) struct Grid<'a> {
    pub(crate) kernel: Handle,
    pub(crate) name: &'static str,
    pub(crate) groups: usize,
    pub(crate) group_threads: u32,
    pub(crate) arguments: &'a [RawArgument<'a>],
}

impl Grid<'_> {
    /// A pointer to each argument, which is how every device takes them.
    pub(crate) fn argument_pointers(&self) -> ArgumentPointers {
        self.arguments.iter().map(|argument| argument.pointer.cast_mut()).collect()
    }
}

pub(crate) type ArgumentPointers = SmallVec<[*mut c_void; 12]>;

/// A kind of device. Work on a stream runs in order, and may still run when the call returns.
pub(crate) trait Backend: Send + Sync {
    /// Whether device memory is out of the host's reach, and kernels are compiled at run time.
    fn is_gpu(&self) -> bool;

    /// Whether each access is checked against its array, which must then have its exact size.
    fn checks_bounds(&self) -> bool {
        false
    }

    /// At least 16-byte aligned memory, or `None` if there is not that much. `bytes` is not 0.
    fn allocate(&self, space: Space, bytes: usize) -> Result<Option<Address>>;

    /// # Safety
    /// The memory came from `allocate` with these arguments, and no queued work uses it.
    unsafe fn free(&self, space: Space, address: Address, bytes: usize);

    /// Tells a device that checks bounds of an array that kernels may use.
    fn admit(&self, _: Address, _bytes: usize) {}

    /// Undoes one call of `admit`.
    fn dismiss(&self, _: Address, _bytes: usize) {}

    fn create_stream(&self) -> Result<Handle>;

    /// Waits for the work that is on `stream` now.
    fn synchronize(&self, stream: Handle) -> Result<()>;

    /// Watches for a short while for queued work to set `has_arrived`, which is sooner than a driver
    /// reports that work as done. Tells whether it did.
    fn watch(&self, _has_arrived: &dyn Fn() -> bool) -> bool {
        false
    }

    /// Makes later work on `stream` wait for the work that is on `earlier` now.
    fn order(&self, stream: Handle, earlier: Handle) -> Result<()>;

    /// # Safety
    /// Both ranges are valid and disjoint until the copy has run.
    unsafe fn copy(
        &self,
        stream: Handle,
        direction: Direction,
        to: Address,
        from: Address,
        bytes: usize,
    ) -> Result<()>;

    /// # Safety
    /// The range is valid device memory until the work has run.
    unsafe fn zero(&self, stream: Handle, address: Address, bytes: usize) -> Result<()>;

    /// The kernels of an instance, in the order of [`Program::kernels`](super::program::Program).
    fn load(&self, instance: &Instance) -> Result<Vec<Handle>>;

    /// # Safety
    /// The kernel came from `load`, and the arguments meet its conditions until it has run.
    unsafe fn launch(&self, stream: Handle, grid: &Grid<'_>) -> Result<()>;
}
