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
    assert_malformed(read::<T>(contents), at, cause);
}

#[track_caller]
pub fn assert_malformed<R>(outcome: Result<R>, at: u64, cause: &str) {
    match outcome {
        Err(Error::MatrixMarket { line, problem, .. }) => {
            assert!(problem.contains(cause), "{problem:?} lacks {cause:?}");
            assert_eq!(line, at, "{problem}");
        }
        other => panic!("expected {cause:?}, got {:?}", other.map(drop)),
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
    for (name, start) in
        [("a.mtx", &b"%%MatrixMarket"[..]), ("a.mtx.gz", b"\x1f\x8b"), ("a.mtx.bz2", b"BZh")]
    {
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

pub fn bzip2(text: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

pub fn tar(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, path, text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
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

/// Runs the calling test again through the shell `script`, in which `"$@"` is the test's command.
/// There, this calls `in_child` and gives `None`.
#[cfg(unix)]
pub fn in_shell(script: &str, in_child: impl FnOnce()) -> Option<std::process::Output> {
    use std::{env, process::Command, thread};

    const IS_CHILD: &str = "GPUSPARSE_TEST_CHILD";
    if env::var_os(IS_CHILD).is_some() {
        in_child();
        return None;
    }
    let output = Command::new("sh")
        .args(["-c", script, "sh"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap()])
        .envs([(IS_CHILD, "1"), ("RAYON_NUM_THREADS", "2")])
        .output();
    Some(output.unwrap())
}
