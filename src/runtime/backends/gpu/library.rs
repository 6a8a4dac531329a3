//! Finding a vendor's shared library.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::system::{Library, System};
use crate::error::SetupError;

/// A place to look.
pub(super) struct Folder {
    pub(super) path: PathBuf,
    /// The variable by which the user named its toolkit.
    pub(super) named_by: Option<&'static str>,
}

impl Folder {
    /// Leaves the search to the system's loader.
    pub(super) fn loader_path() -> Self {
        Self { path: PathBuf::new(), named_by: None }
    }
}

/// A library to look for.
pub(super) struct Wanted {
    pub(super) library: &'static str,
    pub(super) install: &'static str,
    /// Its file names, best first.
    pub(super) files: Vec<String>,
    /// Where to look, best first.
    pub(super) folders: Vec<Folder>,
    /// Part of the name of a library that it opens later without looking in its own folder.
    pub(super) companion: Option<&'static str>,
}

impl Wanted {
    /// The first candidate that loads and that `bind` takes. `bind` gives `None` to pass over one
    /// that works but does not suit. A broken one in a toolkit that the user named ends the search.
    pub(super) fn load<Functions>(
        &self,
        system: &System,
        mut bind: impl FnMut(&Library) -> Result<Option<Functions>, String>,
    ) -> Result<Functions, SetupError> {
        let mut searched = Vec::new();
        for folder in &self.folders {
            for path in self.files.iter().map(|file| folder.path.join(file)) {
                let place = path.display().to_string();
                let reason = match (system.open)(&path).and_then(|library| bind(&library)) {
                    Ok(Some(functions)) => {
                        self.log_choice(folder, &place);
                        self.open_companions(system, &folder.path);
                        return Ok(functions);
                    }
                    Ok(None) => continue,
                    Err(reason) => reason,
                };
                if let Some(variable) = folder.named_by.filter(|_| path.symlink_metadata().is_ok())
                {
                    let place = format!("{place} under {variable}, which gave \"{reason}\"");
                    return Err(self.missing(vec![place]));
                }
                let is_absent = reason.starts_with(&format!("{place}: cannot open"));
                searched.push(match is_absent {
                    true => place,
                    false => format!("{place}, which gave \"{reason}\""),
                });
            }
        }
        Err(self.missing(searched))
    }

    fn missing(&self, searched: Vec<String>) -> SetupError {
        SetupError::MissingLibrary { library: self.library, install: self.install, searched }
    }

    fn log_choice(&self, folder: &Folder, place: &str) {
        let library = self.library;
        match (self.folders[0].named_by, folder.named_by) {
            (Some(variable), None) => {
                log::warn!("loaded {library} from {place}, since {variable} has none that suits");
            }
            _ => log::debug!("loaded {library} from {place}"),
        }
    }

    fn open_companions(&self, system: &System, folder: &Path) {
        let Some(companion) = self.companion else { return };
        for (_, path) in entries(folder).filter(|(name, _)| name.contains(companion)) {
            // Where one is needed and did not load, the compiler's own error says so.
            let _ = (system.open)(&path);
        }
    }
}

/// The folders in `parent` that are called like `name-7.14`, newest first.
pub(super) fn versions(parent: &Path, name: &str) -> Vec<PathBuf> {
    let numbered = |(entry, path): (String, PathBuf)| {
        let numbers = entry.strip_prefix(name)?.strip_prefix('-')?.split('.');
        Some((Reverse(numbers.map(str::parse).collect::<Result<Vec<u32>, _>>().ok()?), path))
    };
    let mut versions: Vec<_> = entries(parent).filter_map(numbered).collect();
    versions.sort();
    versions.into_iter().map(|(_, path)| path).collect()
}

/// The name and path of everything in a folder, if it can be read.
fn entries(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()))
}
