//! Why reading or writing stopped, before the path and the line are attached.

use std::io;
use std::path::Path;

use crate::error::Error;

pub(super) enum Problem {
    Io(io::Error),
    Malformed(String),
    OutOfMemory { bytes: u128 },
}

impl Problem {
    #[cold]
    pub fn expected(what: &str, found: &[u8]) -> Self {
        Self::Malformed(format!("expected {what}, found {}", describe(found)))
    }

    pub fn at(self, path: &Path, line: u64) -> Error {
        let path = path.to_owned();
        match self {
            Self::Io(source) => Error::Io { path, source },
            Self::Malformed(problem) => Error::MatrixMarket { path, line, problem },
            Self::OutOfMemory { bytes } => Error::OutOfMemory { device: "host".to_owned(), bytes },
        }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// [`Vec::reserve`] that does not abort.
#[inline]
pub(super) fn reserve<T>(vec: &mut Vec<T>, additional: usize) -> Result<(), Problem> {
    vec.try_reserve(additional).map_err(|_| Problem::OutOfMemory {
        bytes: (vec.len() as u128 + additional as u128) * size_of::<T>() as u128,
    })
}

/// A word of the file, made short and safe to print on a terminal.
fn describe(word: &[u8]) -> String {
    const SHOWN: usize = 40;
    match word.len() {
        0 => "the end of the line".to_owned(),
        1..=SHOWN => format!("`{}`", word.escape_ascii()),
        _ => format!("`{}...`", word[..SHOWN].escape_ascii()),
    }
}
