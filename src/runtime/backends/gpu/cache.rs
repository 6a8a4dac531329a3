//! Compiled kernels on disk. A file is a checksum followed by machine code. Whatever goes wrong
//! here costs a compilation and nothing else.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::system::System;
use crate::error::Result;

/// The folder that `GPUSPARSE_CACHE_DIR` names, else `gpusparse` in the user's cache folder.
pub(in crate::runtime) fn folder(system: &System) -> Option<PathBuf> {
    let named = std::env::var_os("GPUSPARSE_CACHE_DIR").filter(|folder| !folder.is_empty());
    named.map(PathBuf::from).or_else(|| Some(system.caches.as_ref()?.join("gpusparse")))
}

/// The code that `compile` gives for `inputs`, from `folder` if it is there and intact.
pub(in crate::runtime) fn get_or_compile(
    folder: Option<&Path>,
    name: &str,
    inputs: &[&str],
    compile: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let Some(folder) = folder else { return compile() };
    if let Err(error) = create_private(folder) {
        log::warn!("not using the kernel cache in {}: {error}", folder.display());
        return compile();
    }
    let key = xxh3_128(inputs.join("\0").as_bytes());
    let path = folder.join(format!("{}-{key:032x}.bin", name.replace('/', "-")));
    // Seeded with the key, so that a file under the wrong name fails too.
    let checksum = |code: &[u8]| xxh3_128_with_seed(code, key as u64).to_le_bytes();

    if let Some((stored, code)) = fs::read(&path).unwrap_or_default().split_first_chunk()
        && *stored == checksum(code)
    {
        log::debug!("read the kernels of `{name}` from {}", path.display());
        return Ok(code.to_vec());
    }
    let code = compile()?;
    if let Err(error) = write_atomically(folder, &path, &[&checksum(&code), &code[..]].concat()) {
        log::warn!("cannot write {}: {error}", path.display());
    }
    Ok(code)
}

/// The cache holds code that this process will run, so nobody else may be able to write there.
fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let metadata = folder.metadata()?;
        // SAFETY: `geteuid` has no conditions.
        if metadata.uid() != unsafe { libc::geteuid() } || metadata.mode() & 0o022 != 0 {
            return Err(io::Error::other("other users can write to it"));
        }
    }
    Ok(())
}

fn write_atomically(folder: &Path, path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
}
