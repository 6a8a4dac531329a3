//! What a kind of device must provide.

use std::ffi::c_void;

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

use super::program::Instance;
use super::tuning::Properties;
use crate::error::Result;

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

/// A driver's name for a stream, an event, a kernel or a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

/// The bytes of a kernel's arguments, each aligned for any type.
#[derive(Clone, Default)]
pub(crate) struct Parameters {
    words: SmallVec<[u128; 24]>,
    /// The first word of each.
    starts: SmallVec<[u8; 16]>,
    bytes: usize,
}

impl Parameters {
    pub(crate) fn start_next(&mut self) {
        self.bytes = size_of_val(&self.words[..]);
        self.starts.push(u8::try_from(self.words.len()).expect("a kernel takes under 4 KiB"));
    }

    /// Appends to the last parameter, at a multiple of `align` bytes. Inlined, both sizes are
    /// constants.
    #[inline(always)]
    pub(crate) fn push(&mut self, bytes: &[u8], align: usize) {
        let start = self.bytes.next_multiple_of(align);
        self.bytes = start + bytes.len();
        while size_of_val(&self.words[..]) < self.bytes {
            self.words.push(0);
        }
        bytemuck::cast_slice_mut(&mut self.words)[start..self.bytes].copy_from_slice(bytes);
    }

    /// A pointer to each, which is how every device takes them.
    pub(crate) fn pointers(&self) -> ArgumentPointers {
        let start = |&word: &u8| self.words[word.into()..].as_ptr().cast_mut().cast();
        self.starts.iter().map(start).collect()
    }
}

pub(crate) type ArgumentPointers = SmallVec<[*mut c_void; 16]>;

/// A kernel launch, ready for the device.
#[derive(Clone, Copy)]
pub(crate) struct Grid<'a> {
    pub(crate) kernel: Handle,
    pub(crate) name: &'static str,
    pub(crate) groups: usize,
    pub(crate) group_threads: u32,
    pub(crate) parameters: &'a Parameters,
    /// Null, or a `u32` on the device. Unless that is 0 when its turn comes, the kernel does
    /// nothing.
    pub(crate) skip: Address,
}

/// A kind of device. Work on a stream runs in order, and may still run when the call returns.
pub(crate) trait Backend: Send + Sync {
    /// Whether device memory is out of the host's reach, and kernels are compiled at run time.
    fn is_gpu(&self) -> bool;

    /// Whether this is a GPU inside the processor, which a separate card is likely to beat.
    fn is_integrated(&self) -> bool {
        false
    }

    /// Whether several threads load modules sooner than one.
    fn compiles_side_by_side(&self) -> bool {
        false
    }

    fn properties(&self) -> Properties;

    /// The error that has ended all work on the device, if any call has met one. Any array may be
    /// wrong from then on.
    fn loss(&self) -> Option<&str> {
        None
    }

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

    /// Waits for the work that is on `stream` now. After an error, that work may still be running.
    fn synchronize(&self, stream: Handle) -> Result<()>;

    /// Watches for a short while for queued work to set `has_arrived`, which is sooner than a
    /// driver reports that work as done. Tells whether it did.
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

    /// A graph of the work that `queue` puts on the stream that it is given, none of which runs
    /// now. A device need not have graphs.
    fn capture(&'static self, _queue: &dyn Fn(Handle) -> Result<()>) -> Option<Box<dyn Graph>> {
        None
    }
}

/// Work that a device takes in one call.
pub(crate) trait Graph: Send + Sync {
    /// # Safety
    /// The conditions of each piece of the work hold until it has run.
    unsafe fn launch(&self, stream: Handle) -> Result<()>;
}
