//! Mock machines, on which the mock libraries are found.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use super::card::{Card, Model};
use super::{compiler, driver};
use crate::runtime::backends::gpu::{Library, System};

/// What a file holds to be a working library. Its name tells which.
pub const LIBRARY: &str = "a mock library";

static INSTALLED: OnceLock<System> = OnceLock::new();
static OPENED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Makes this process look for GPUs on a machine with these cards, whose files are below `root`.
/// The loader's path is `usr/lib` there. It must come before any other use of a device.
pub fn install(root: &Path, cards: &[Model]) {
    let ids = cards.iter().map(|&model| Card::create(model).id).collect();
    let is_first =
        driver::LISTED.set(ids).is_ok() && INSTALLED.set(system(root, open_file)).is_ok();
    assert!(is_first, "a process has one machine");
}

/// The libraries that were loaded on the installed machine, in order, from its root.
pub fn opened_libraries() -> Vec<PathBuf> {
    OPENED.lock().clone()
}

pub(in crate::runtime) fn installed_system() -> Option<&'static System> {
    INSTALLED.get()
}

/// A machine on which every library is found at the first try.
pub(super) fn bare_system() -> &'static System {
    static BARE: LazyLock<System> =
        LazyLock::new(|| system("/nonexistent".as_ref(), |path| Ok(library(path))));
    &BARE
}

/// Mock code goes only to a cache that a test has named. Watching for a result is of no use, since
/// work runs only in a wait.
fn system(root: &Path, open: fn(&Path) -> Result<Library, String>) -> System {
    System { root: root.into(), open, caches: None, longest_watch: Duration::ZERO }
}

/// Fails in the words of glibc's loader.
fn open_file(path: &Path) -> Result<Library, String> {
    let root = &INSTALLED.get().expect("only the installed machine has files").root;
    let (file, place) = (root.join("usr/lib").join(path), path.display());
    match fs::read_to_string(&file) {
        Ok(contents) if contents == LIBRARY => {
            OPENED.lock().push(file.strip_prefix(root).unwrap_or(&file).into());
            Ok(library(path))
        }
        Ok(_) => Err(format!("{place}: invalid ELF header")),
        Err(_) => Err(format!("{place}: cannot open shared object file")),
    }
}

fn library(path: &Path) -> Library {
    let is_nvrtc_12 = path.ends_with("libnvrtc.so.12");
    Box::new(move |symbol| {
        let own = compiler::find_in_nvrtc_12(symbol).filter(|_| is_nvrtc_12);
        let found = own.or_else(|| compiler::find(symbol)).or_else(|| driver::find(symbol));
        found.ok_or_else(|| format!("undefined symbol: {symbol}"))
    })
}
