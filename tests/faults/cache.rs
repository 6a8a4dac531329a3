//! The kernel cache, as new processes meet it: on the GPU in use, or else on the mock.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use gpusparse::{Device, DeviceVector, Result};
use tempfile::{TempDir, tempdir};

#[test]
#[ignore = "the other tests run it in a new process"]
fn one_kernel_file_is_loaded_and_works() -> Result<()> {
    let device = Device::current()?;
    let device = if device.is_gpu() { device } else { "mock".parse()? };
    let mut vector = DeviceVector::upload_to(&device, &[1.0_f32, 2.0])?;
    vector.scale(3.0)?;
    assert_eq!(vector.to_vec()?, [3.0, 6.0]);
    Ok(())
}

fn start(cache: &Path) -> Child {
    Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact", "cache::one_kernel_file_is_loaded_and_works"])
        .env("GPUSPARSE_CACHE_DIR", cache)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

fn finish(process: Child) {
    let output = process.wait_with_output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains(" 1 passed"), "{report}");
}

fn files_in(cache: &Path) -> Vec<PathBuf> {
    fs::read_dir(cache).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn only_file_in(cache: &Path) -> PathBuf {
    let [file] = files_in(cache).try_into().expect("the cache holds one file");
    file
}

/// A folder that nobody else can write to, whatever the umask.
fn private_folder() -> TempDir {
    tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir().unwrap()
}

#[test]
fn processes_that_fill_the_cache_at_once_all_succeed_and_the_next_one_reads_it() {
    let parent = tempdir().unwrap();
    let cache = parent.path().join("not/there/yet");
    [(); 4].map(|()| start(&cache)).into_iter().for_each(finish);

    // Each write makes a new file.
    let inode = || only_file_in(&cache).metadata().unwrap().ino();
    let written = inode();
    finish(start(&cache));
    assert_eq!(inode(), written);
}

#[test]
fn a_damaged_truncated_or_empty_file_is_replaced() {
    let cache = private_folder();
    finish(start(cache.path()));
    let file = only_file_in(cache.path());
    let intact = fs::read(&file).unwrap();
    let mut flipped = intact.clone();
    flipped[intact.len() / 2] ^= 1;
    for damaged in [&flipped[..], &intact[..intact.len() / 2], &[]] {
        fs::write(&file, damaged).unwrap();
        finish(start(cache.path()));
        assert!(fs::read(&file).unwrap() == intact);
    }
}

/// Permissions would not stop root, so something else is put in the way.
#[test]
fn a_cache_that_cannot_be_created_or_written_is_done_without() {
    let cache = private_folder();
    finish(start(cache.path()));
    let file = only_file_in(cache.path());
    finish(start(&file.join("below a file")));

    fs::remove_file(&file).unwrap();
    fs::create_dir(&file).unwrap();
    finish(start(cache.path()));
    assert!(only_file_in(cache.path()).is_dir());
}

#[test]
fn a_new_cache_is_private_to_its_user() {
    let parent = tempdir().unwrap();
    let cache = parent.path().join("cache");
    finish(start(&cache));
    for path in [only_file_in(&cache), cache] {
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0, "{}", path.display());
    }
}

#[test]
fn a_folder_that_others_can_write_to_is_not_used() {
    let cache = tempdir().unwrap();
    fs::set_permissions(&cache, Permissions::from_mode(0o777)).unwrap();
    finish(start(cache.path()));
    assert!(files_in(cache.path()).is_empty());
}
