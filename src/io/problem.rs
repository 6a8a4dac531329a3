//! Why reading or writing stopped, before the path and the line are attached.

use std::io;
use std::path::Path;

use crate::error::Error;

/// Stands for the path in the errors of a stream.
pub(super) const STREAM_NAME: &str = "<stream>";

pub(super) enum Problem {
    Io(io::Error),
    /// On the line that is being read.
    Malformed(String),
    MalformedAt {
        line: u64,
        problem: String,
    },
    /// Needs no path. The box keeps the result of parsing a number small.
    Other(Box<Error>),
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
            Self::MalformedAt { line, problem } => Error::MatrixMarket { path, line, problem },
            Self::Other(error) => *error,
        }
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::Other(Box::new(error))
    }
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
