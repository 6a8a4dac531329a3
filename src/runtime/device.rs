//! A device, and the state that all its users share.

use std::ffi::c_void;
use std::fmt;
use std::sync::OnceLock;

use parking_lot::Mutex;

use super::backend::{Backend, Handle};
use super::pinned::PinnedPool;
use super::pool::{MemoryUsage, Pool};
use super::program::Modules;
use crate::{Error, Result};

/// A GPU or the CPU: where matrices live and kernels run.
///
/// Most programs never name one. Uploads go to [`Device::current`], and a result lives where its
/// input lives. A device prints and parses as `cpu`, `cuda:N` or `hip:N`.
///
/// ```
/// use gpusparse::{Device, DeviceCsr};
///
/// let device: Device = "cpu".parse()?;
/// let a = DeviceCsr::upload_to(&device, &sprs::CsMat::<f64>::eye(3))?;
/// assert_eq!(a.device(), device);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Device(pub(super) &'static Shared);

/// Never dropped, so that a matrix may outlive any thread, and `main` too.
pub(super) struct Shared {
    name: String,
    description: String,
    pub(super) backend: Box<dyn Backend>,
    pub(super) pool: Pool,
    pub(super) pinned: PinnedPool,
    pub(super) modules: Modules,
    /// The streams of threads that have exited.
    pub(super) idle_streams: Mutex<Vec<Handle>>,
    /// Why queued work failed. Any array may be wrong from then on.
    pub(super) lost: OnceLock<String>,
}

impl Device {
    pub(super) fn new(name: String, description: String, backend: Box<dyn Backend>) -> Self {
        Self(Box::leak(Box::new(Shared {
            name,
            description,
            pool: Pool::new(&*backend),
            backend,
            pinned: PinnedPool::default(),
            modules: Modules::default(),
            idle_streams: Mutex::default(),
            lost: OnceLock::new(),
        })))
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.0.backend.is_gpu()
    }

    /// The product name and architecture, such as `NVIDIA H100 80GB HBM3 (sm_90)`.
    pub fn description(&self) -> &'static str {
        &self.0.description
    }

    /// Waits for the work that the calling thread has queued on this device.
    ///
    /// Results never need this. It is for timing, and for handing raw pointers on.
    ///
    /// # Errors
    /// [`Error::Driver`] if that work failed.
    pub fn synchronize(&self) -> Result<()> {
        self.stream()?.synchronize()
    }

    /// How much device memory this crate holds.
    pub fn memory(&self) -> MemoryUsage {
        self.0.pool.usage()
    }

    /// Sets [`MemoryUsage::peak`] back to what is in use now.
    pub fn reset_peak_memory(&self) {
        self.0.pool.reset_peak();
    }

    /// Gives the device memory and pinned memory that are kept for reuse back to the driver.
    pub fn trim(&self) {
        self.0.pool.trim(*self);
        self.0.pinned.trim(*self);
    }

    /// The calling thread's stream, as a `hipStream_t` or `CUstream`; null on the CPU.
    ///
    /// Work that is queued on it runs in order with this thread's calls. It is non-blocking, and
    /// on NVIDIA it belongs to the device's primary context. Do not destroy it.
    ///
    /// # Errors
    /// [`Error::Driver`] if the stream cannot be created.
    pub fn stream_handle(&self) -> Result<*mut c_void> {
        Ok(self.stream()?.handle.0)
    }

    /// Makes the calling thread's later calls wait for the work that is on `stream` now.
    ///
    /// # Safety
    /// `stream` is null, for the default stream, or a live stream of this device.
    ///
    /// # Errors
    /// [`Error::Driver`] if the driver refuses.
    pub unsafe fn wait_for_stream(&self, stream: *mut c_void) -> Result<()> {
        self.stream()?.after(Handle(stream))
    }

    /// Fails unless `other` is this device.
    pub(crate) fn check_same(self, other: Self) -> Result<()> {
        if self == other {
            return Ok(());
        }
        Err(Error::DeviceMismatch { expected: self.to_string(), found: other.to_string() })
    }

    pub(crate) fn out_of_memory(self, bytes: u128) -> Error {
        Error::OutOfMemory { device: self.to_string(), bytes }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.name)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
