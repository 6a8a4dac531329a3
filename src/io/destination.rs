//! Where written bytes go. A regular file is replaced once the new one is whole. Anything else
//! stays what it is, and is written in place.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::iter;
use std::path::{self, Path, PathBuf};

/// As many as Linux follows. Opening the path reports a longer chain or a loop.
const MAX_LINKS: usize = 40;

/// Lets `fill` write to `path`. A regular file changes only if `fill` succeeds.
pub(super) fn write(path: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let mut target = path::absolute(path)?;
    for step in link_chain(target.clone()) {
        #[cfg(unix)]
        if let Some(opened) = descriptor::open(&step) {
            return fill(&opened?);
        }
        target = step;
    }

    // Opening changes nothing, and refuses a read-only file, which a rename would not.
    let existing = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return replace(&target, None, fill),
        opened => opened?,
    };
    let metadata = existing.metadata()?;
    if !metadata.is_file() {
        return fill(&existing);
    }
    drop(existing);
    replace(&target, Some(metadata.permissions()), fill)
}

/// `path`, and each path that its symbolic links lead to. The last need not exist.
fn link_chain(path: PathBuf) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    iter::successors(Some(path), follow).take(MAX_LINKS + 1)
}

fn replace(
    path: &Path,
    permissions: Option<Permissions>,
    fill: impl FnOnce(&File) -> io::Result<()>,
) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    // `create_new` gives the permissions of any new file, where a temporary one is private.
    let draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    fill(draft.as_file())?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// Paths such as `/dev/fd/1`, where `/dev/stdout` leads. They may look like a link to a regular
/// file, but stand for a stream that has earlier and later output.
#[cfg(unix)]
mod descriptor {
    use std::fs::{self, File};
    use std::io::{self, Write};
    use std::os::fd::{FromRawFd, RawFd};
    use std::path::Path;

    /// The stream that `path` stands for, if it names a descriptor.
    pub fn open(path: &Path) -> Option<io::Result<File>> {
        let number = path.file_name()?.to_str()?.parse().ok()?;
        let folder = fs::canonicalize(path.parent()?).ok()?;
        if fs::canonicalize("/dev/fd").is_ok_and(|own| own == folder) {
            return Some(duplicate(number));
        }
        // Another process's descriptor can only be opened anew.
        let is_foreign = folder.starts_with("/proc") && folder.ends_with("fd");
        is_foreign.then(|| File::options().append(true).open(path))
    }

    /// A duplicate shares the position, so later output follows ours and does not overwrite it.
    fn duplicate(number: RawFd) -> io::Result<File> {
        if number == libc::STDOUT_FILENO {
            io::stdout().flush()?;
        }
        // SAFETY: the call touches no memory, and fails if `number` is not open.
        match unsafe { libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 0) } {
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: the duplicate is open, and nothing else owns it.
            duplicate => Ok(unsafe { File::from_raw_fd(duplicate) }),
        }
    }
}
