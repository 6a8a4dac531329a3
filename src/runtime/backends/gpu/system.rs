//! The machine that the vendors' libraries are looked for on. Tests put a mock in its place.

use std::error::Error as _;
use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

/// An open library: gives the address of a function, or the loader's reason.
pub(in crate::runtime) type Library = Box<dyn Fn(&str) -> Result<*const c_void, String>>;

pub(in crate::runtime) struct System {
    /// The folder that holds `dev`, `opt` and `usr`.
    pub(in crate::runtime) root: PathBuf,
    /// Loads a library for good, or gives the loader's reason.
    pub(in crate::runtime) open: fn(&Path) -> Result<Library, String>,
    /// The user's cache folder.
    pub(in crate::runtime) caches: Option<PathBuf>,
    /// How long to watch for a kernel's result before asking the driver to wait.
    pub(in crate::runtime) longest_watch: Duration,
}

impl System {
    pub(in crate::runtime) fn real() -> &'static Self {
        static REAL: LazyLock<System> = LazyLock::new(|| System {
            root: "/".into(),
            open,
            caches: dirs::cache_dir(),
            // Past this, the few microseconds that watching saves no longer matter.
            longest_watch: Duration::from_millis(1),
        });
        &REAL
    }
}

fn open(path: &Path) -> Result<Library, String> {
    // SAFETY: the vendors' libraries have harmless initialisers, and are never unloaded.
    let library = &*Box::leak(Box::new(unsafe { libloading::Library::new(path) }.map_err(reason)?));
    // SAFETY: every symbol has an address.
    Ok(Box::new(|name| unsafe { library.get(name) }.map(|symbol| *symbol).map_err(reason)))
}

fn reason(error: libloading::Error) -> String {
    error.source().map_or_else(|| error.to_string(), ToString::to_string)
}
