//! A device, and the state that all its users share.

use std::{fmt, iter, thread};

use parking_lot::Mutex;

use super::backend::{Backend, Handle};
use super::modules::{Module, Modules};
use super::pinned::PinnedPool;
use super::pool::{MemoryUsage, Pool};
use super::queue::Connection;
use super::tuning::Tuning;
use crate::error::{Error, Result};

/// The compilers recurse deeply, and expect the stack of a main thread.
const COMPILER_STACK_BYTES: usize = 8 << 20;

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
    description: String,
    tuning: Tuning,
    pub(super) connection: Connection,
    pub(super) pool: Pool,
    pub(super) pinned: PinnedPool,
    pub(super) modules: Modules,
    /// The streams of threads that have exited.
    pub(super) idle_streams: Mutex<Vec<Handle>>,
}

impl Device {
    pub(super) fn new(name: String, description: String, backend: Box<dyn Backend>) -> Self {
        Self(Box::leak(Box::new(Shared {
            description,
            tuning: Tuning::of(backend.properties()),
            pool: Pool::new(&*backend),
            connection: Connection::new(name, backend),
            pinned: PinnedPool::default(),
            modules: Modules::default(),
            idle_streams: Mutex::default(),
        })))
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.backend().is_gpu()
    }

    /// The product name and architecture, such as `NVIDIA H100 80GB HBM3 (sm_90)`.
    pub fn description(&self) -> &'static str {
        &self.0.description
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
        self.0.connection.release_postponed();
        self.0.pool.trim(&self.0.connection);
        self.0.pinned.trim(self.backend());
    }

    /// Fails unless `other` is this device.
    pub(crate) fn check_same(self, other: Self) -> Result<()> {
        if self == other {
            return Ok(());
        }
        Err(Error::DeviceMismatch { expected: self.to_string(), found: other.to_string() })
    }

    pub(crate) fn tuning(self) -> &'static Tuning {
        &self.0.tuning
    }

    pub(super) fn backend(self) -> &'static dyn Backend {
        &*self.0.connection.backend
    }

    /// Loads the module at its first use. That takes memory, which may run out.
    pub(super) fn kernels(self, module: &Module) -> Result<&[Handle]> {
        module.kernels(|| match self.backend().load(&module.instance) {
            Err(Error::OutOfMemory { .. }) => {
                self.trim();
                self.backend().load(&module.instance)
            }
            loaded => loaded,
        })
    }

    /// Loads modules, side by side where that helps, since a GPU may have to compile each.
    pub(super) fn load(self, modules: impl IntoIterator<Item = &'static Module>) -> Result<()> {
        let missing: Vec<&Module> = modules.into_iter().filter(|it| !it.is_loaded()).collect();
        if missing.len() > 1 && self.backend().compiles_side_by_side() {
            // Not on rayon, whose workers may all be waiting for these modules. What fails here, or
            // gets no thread, is tried again below.
            let (waiting, cores) = (Mutex::new(missing.iter()), thread::available_parallelism());
            let next = || waiting.lock().next();
            let load = || iter::from_fn(next).for_each(|module| drop(self.kernels(module)));
            thread::scope(|scope| {
                for _ in 0..missing.len().min(cores.map_or(1, usize::from).max(2)) {
                    let compiler = thread::Builder::new().stack_size(COMPILER_STACK_BYTES);
                    let _ = compiler.spawn_scoped(scope, load);
                }
            });
        }
        missing.into_iter().try_for_each(|module| self.kernels(module).map(drop))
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
        f.pad(&self.0.connection.name)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
