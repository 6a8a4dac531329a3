//! Reading and writing with little memory or disk.

use crate::support::*;

const ONE_GIB_OF_MEMORY: &str = "ulimit -v 1048576";

/// Runs the calling test again in a process that the shell command `limit` has restricted.
fn under(limit: &str, test: impl FnOnce()) {
    if let Some(output) = in_shell(&format!("{limit} && exec \"$@\""), test) {
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("ok. 1 passed"), "{output:?}");
    }
}

#[test]
fn a_header_that_claims_a_trillion_entries_is_refused() {
    under(ONE_GIB_OF_MEMORY, || {
        for text in [
            file(REAL, "2000000000 2000000000 1000000000000;1 1 1"),
            file("array real general", "1000000 1000000;1"),
        ] {
            let cause = "after 1 of the 1000000000000 entries";
            assert_refused::<f64>(&text, 3, cause);
            assert_malformed(read_matrix_market_dense_from::<f64>(text.as_bytes()), 3, cause);
        }
    });
}

#[test]
fn a_matrix_that_the_host_cannot_hold_is_out_of_memory() {
    under(ONE_GIB_OF_MEMORY, || {
        let error = read::<f64>(file(REAL, "2147483647 1 0")).unwrap_err();
        let Error::OutOfMemory { device, bytes } = error else {
            panic!("{error}");
        };
        assert_eq!((device.as_str(), bytes), ("host", 8 << 31));
    });
}

#[test]
fn a_dense_result_that_the_host_cannot_hold_is_out_of_memory() {
    under(ONE_GIB_OF_MEMORY, || {
        let dense = |sizes| read_matrix_market_dense_from::<f64>(file(REAL, sizes).as_bytes());
        let error = dense("1000000 1000000 0").unwrap_err();
        assert!(matches!(error, Error::OutOfMemory { bytes: 8_000_000_000_000, .. }), "{error}");
        assert!(matches!(dense("2147483647 2147483647 0"), Err(Error::OutOfMemory { .. })));
        assert_eq!(dense("2147483647 0 0").unwrap(), ((2147483647, 0), vec![]));
    });
}

#[test]
fn text_larger_than_the_memory_is_streamed() {
    under(ONE_GIB_OF_MEMORY, || {
        let mebibyte = gzip(("%".repeat(1 << 20) + "\n").as_bytes());
        let header = gzip(file(REAL, "1 1 1").as_bytes());
        let contents = [header, mebibyte.repeat(1100), gzip(b"1 1 5")].concat();
        assert_eq!(entries::<f64>(contents), "1 1 5");
    });
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    under("trap '' XFSZ && ulimit -f 1", || {
        for name in ["a.mtx", "a.mtx.gz", "a.mtx.bz2"] {
            let folder = tempdir().unwrap();
            let path = folder.path().join(name);
            fs::write(&path, "old").unwrap();
            let outcome = write_matrix_market(&path, &CsMat::<f64>::eye(2000));
            assert!(matches!(outcome, Err(Error::Io { .. })));
            assert_eq!(files_under(folder.path()), [path.as_path()]);
            assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        }
    });
}
