//! The crate's one error type.

use std::path::PathBuf;

/// The result of every call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. A failed call leaves its inputs as they were.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device, or the host, cannot hold an array.
    #[error("out of memory on {device}: cannot allocate {bytes} bytes")]
    OutOfMemory {
        /// The name of the device, or `host`.
        device: String,
        /// The size of the request that failed.
        bytes: u128,
    },

    /// A file cannot be opened, read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The operating system's reason.
        source: std::io::Error,
    },

    /// A Matrix Market file is malformed, or does not fit the value type.
    #[error("{}, line {line}: {problem}", path.display())]
    MatrixMarket {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: u64,
        /// What is wrong there.
        problem: String,
    },
}
