//! What the tests share.

pub use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use flate2::{Compression, write::GzEncoder};
pub use gpusparse::io::*;
pub use gpusparse::{Complex32, Complex64, Error, Result, Scalar};
pub use sprs::CsMat;
pub use tempfile::{NamedTempFile, tempdir};

pub const REAL: &str = "coordinate real general";

/// The text that the reader takes at once.
pub const BLOCK_BYTES: usize = 4 << 20;

/// A file of a matrix of the given kind. In `lines`, `;` ends a line.
pub fn file(kind: &str, lines: &str) -> String {
    format!("%%MatrixMarket matrix {kind};{lines};").replace(';', "\n")
}

pub fn read<T: Scalar>(contents: impl AsRef<[u8]>) -> Result<CsMat<T>> {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, contents).unwrap();
    read_matrix_market(&file)
}

/// The stored entries as `row col value`, from 1, in storage order.
#[track_caller]
pub fn entries<T: Scalar>(contents: impl AsRef<[u8]>) -> String {
    let matrix = read::<T>(contents).unwrap();
    assert!(matrix.is_csr());
    matrix.check_compressed_structure().unwrap();
    let show = |(value, (row, col))| format!("{} {} {value}", row + 1, col + 1);
    matrix.iter().map(show).collect::<Vec<_>>().join(";")
}

#[track_caller]
pub fn assert_refused<T: Scalar>(contents: impl AsRef<[u8]>, at: u64, cause: &str) {
    match read::<T>(contents) {
        Err(Error::MatrixMarket { line, problem, .. }) => {
            assert!(problem.contains(cause), "{problem:?} lacks {cause:?}");
            assert_eq!(line, at, "{problem}");
        }
        other => panic!("expected {cause:?}, got {:?}", other.map(|m| m.shape())),
    }
}

#[track_caller]
pub fn assert_identical<T: Scalar>(a: &CsMat<T>, b: &CsMat<T>) {
    let bytes = bytemuck::cast_slice::<T, u8>;
    assert_eq!(a.shape(), b.shape());
    assert!(a.indptr() == b.indptr(), "the offsets differ");
    assert!(a.indices() == b.indices(), "the indices differ");
    assert!(bytes(a.data()) == bytes(b.data()), "the values differ");
}

#[track_caller]
pub fn assert_round_trips<T: Scalar>(matrix: &CsMat<T>) {
    let folder = tempdir().unwrap();
    for (name, start) in [("a.mtx", &b"%%MatrixMarket"[..]), ("a.mtx.gz", b"\x1f\x8b")] {
        let path = folder.path().join(name);
        write_matrix_market(&path, matrix).unwrap();
        assert!(fs::read(&path).unwrap().starts_with(start));
        assert_identical(&read_matrix_market(&path).unwrap(), matrix);
    }
}

pub fn gzip(text: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

pub fn one_row<T: Scalar>(values: &[T]) -> CsMat<T> {
    let count = values.len();
    CsMat::new((1, count), vec![0, count], (0..count).collect(), values.to_vec())
}

pub fn files_under(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    let children = fs::read_dir(path).unwrap();
    children.flat_map(|child| files_under(&child.unwrap().path())).collect()
}
