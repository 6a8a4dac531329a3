//! Finding a vendor's shared library.

use std::error::Error as _;
use std::path::{Path, PathBuf};

use libloading::Library;

use crate::error::SetupError;

/// As a folder, leaves the search to the system's loader.
pub(super) const LOADER_PATH: &str = "";

/// A library to look for.
pub(super) struct Wanted {
    pub(super) library: &'static str,
    pub(super) install: &'static str,
    /// Its file names, best first.
    pub(super) files: Vec<String>,
    /// Where to look, best first.
    pub(super) folders: Vec<PathBuf>,
    /// Part of the name of a library that it opens later without looking in its own folder.
    pub(super) companion: Option<&'static str>,
}

impl Wanted {
    /// The first candidate that loads and that `bind` finds its functions in. It stays loaded.
    pub(super) fn load<Functions>(
        &self,
        bind: impl Fn(&'static Library) -> Result<Functions, libloading::Error>,
    ) -> Result<Functions, SetupError> {
        let mut searched = Vec::new();
        for folder in &self.folders {
            for path in self.files.iter().map(|file| folder.join(file)) {
                match open(&path).and_then(&bind) {
                    Ok(functions) => {
                        log::debug!("loaded {} from {}", self.library, path.display());
                        self.open_companions(&path);
                        return Ok(functions);
                    }
                    Err(error) => searched.push(describe(&path, &error)),
                }
            }
        }
        Err(SetupError::MissingLibrary { library: self.library, install: self.install, searched })
    }

    fn open_companions(&self, library: &Path) {
        let (Some(companion), Some(folder)) = (self.companion, library.parent()) else { return };
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().contains(companion) {
                // Where one is needed and did not load, the compiler's own error says so.
                let _ = open(&entry.path());
            }
        }
    }
}

fn open(path: &Path) -> Result<&'static Library, libloading::Error> {
    // SAFETY: the vendors' libraries have harmless initialisers, and are never unloaded.
    Ok(Box::leak(Box::new(unsafe { Library::new(path) }?)))
}

/// The place that was tried, with the loader's reason unless that is plain absence.
fn describe(path: &Path, error: &libloading::Error) -> String {
    let place = path.display().to_string();
    let reason = error.source().map_or_else(|| error.to_string(), ToString::to_string);
    if reason.starts_with(&format!("{place}: cannot open")) {
        place
    } else {
        format!("{place}, which gave \"{reason}\"")
    }
}
