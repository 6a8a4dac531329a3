//! Writing to what is not simply a regular file.

use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::thread;

use crate::support::*;

const TEXT: &str = "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1.0\n";

fn write(path: impl AsRef<Path>) -> Result<()> {
    write_matrix_market(path, &CsMat::<f64>::eye(1))
}

#[test]
fn standard_output_keeps_what_comes_before_and_after() {
    for (redirection, start) in [(">>", "old\n"), (">", "")] {
        let log = NamedTempFile::new().unwrap();
        fs::write(&log, "old\n").unwrap();
        let script = format!("exec \"$@\" {redirection} '{}'", log.path().display());
        let Some(output) = in_shell(&script, || {
            // Without a line break this stays in the buffer of the standard library.
            io::stdout().write_all(b"before ").unwrap();
            write("/dev/stdout").unwrap();
            io::stdout().write_all(b"after\n").unwrap();
        }) else {
            return;
        };
        let log = fs::read_to_string(&log).unwrap();
        assert!(output.status.success(), "{log}");
        assert!(log.starts_with(start) && log.contains(&format!("before {TEXT}after\n")), "{log}");
    }
}

#[test]
fn any_descriptor_is_written_at_its_position() {
    let mut log = NamedTempFile::new().unwrap();
    log.write_all(b"before\n").unwrap();
    write(format!("/dev/fd/{}", log.as_raw_fd())).unwrap();
    log.write_all(b"after\n").unwrap();
    assert_eq!(fs::read_to_string(&log).unwrap(), format!("before\n{TEXT}after\n"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_output_of_another_process_is_appended_to() {
    let mut log = NamedTempFile::new().unwrap();
    log.write_all(b"before\n").unwrap();
    let (input, output) = (std::process::Stdio::piped(), log.reopen().unwrap());
    let mut child = Command::new("cat").stdin(input).stdout(output).spawn().unwrap();
    let outcome = write(format!("/proc/{}/fd/1", child.id()));
    child.wait().unwrap();
    outcome.unwrap();
    assert_eq!(fs::read_to_string(&log).unwrap(), format!("before\n{TEXT}"));
}

#[test]
fn a_fifo_stays_one_and_delivers_the_text() {
    let folder = tempdir().unwrap();
    let fifo = folder.path().join("fifo");
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    let path = fifo.clone();
    let reader = thread::spawn(|| fs::read_to_string(path).unwrap());
    write(&fifo).unwrap();
    assert!(fs::metadata(&fifo).unwrap().file_type().is_fifo());
    assert_eq!(reader.join().unwrap(), TEXT);
}

#[test]
fn dangling_links_stay_and_their_target_is_made() {
    let folder = tempdir().unwrap();
    let [first, second, target] =
        ["first", "in/second", "in/a"].map(|name| folder.path().join(name));
    fs::create_dir(folder.path().join("in")).unwrap();
    symlink("in/second", &first).unwrap();
    symlink("a", &second).unwrap();
    write(&first).unwrap();
    assert!(first.is_symlink() && second.is_symlink());
    assert_eq!(fs::read_to_string(target).unwrap(), TEXT);
}

#[test]
fn a_link_that_leads_nowhere_is_an_error_and_stays() {
    let folder = tempdir().unwrap();
    for (name, target) in [("loop", "loop"), ("lost", "no such folder/a")] {
        let link = folder.path().join(name);
        symlink(target, &link).unwrap();
        assert!(matches!(write(&link), Err(Error::Io { .. })));
        assert_eq!(fs::read_link(link).unwrap(), Path::new(target));
    }
}

#[test]
fn links_and_permissions_fare_as_in_a_plain_write() {
    let folder = tempdir().unwrap();
    let [plain, new, link] = ["plain", "new", "link"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let identity = CsMat::<f64>::eye(2);
    fs::write(&plain, "old").unwrap();
    write_matrix_market(&new, &identity).unwrap();
    assert_eq!(mode(&new), mode(&plain));

    fs::set_permissions(&plain, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&plain, &link).unwrap();
    write_matrix_market(&link, &identity).unwrap();
    assert!(link.is_symlink());
    assert_eq!(mode(&plain), 0o640);
    assert_identical(&read_matrix_market(&plain).unwrap(), &identity);
}
