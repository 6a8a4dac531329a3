//! Compression and archives. The files have no telling name.

use crate::support::*;

const EXPECTED: &str = "1 1 1.5;2 1 -3";

fn matrix() -> String {
    file(REAL, "2 2 2;1 1 1.5;2 1 -3")
}

#[test]
fn compressed_members_may_end_anywhere() {
    for compress in [gzip, bzip2] {
        assert_eq!(entries::<f64>(compress(matrix().as_bytes())), EXPECTED);
        let members: Vec<u8> = matrix().as_bytes().chunks(7).flat_map(compress).collect();
        assert_eq!(entries::<f64>(members), EXPECTED);
    }
}

#[test]
fn the_matrix_is_found_anywhere_in_a_suitesparse_archive() {
    let (matrix, rhs) = (matrix(), file("array real general", "2 1;7;8"));
    for name in ["a", "a_b", "a.1", &"long".repeat(30)] {
        let paths = [".mtx", "_b.mtx", ".txt"].map(|end| format!("{name}/{name}{end}"));
        let apple_double = format!("{name}/._{name}.mtx");
        let mut files = [
            (&*paths[0], &*matrix),
            (&paths[1], &rhs),
            (&paths[2], "notes"),
            (&apple_double, "\0"),
        ];
        for _ in 0..files.len() {
            files.rotate_left(1);
            let archive = tar(&files);
            for contents in [gzip(&archive), bzip2(&archive), archive] {
                assert_eq!(entries::<f64>(contents), EXPECTED);
            }
        }
    }
}

#[test]
fn an_error_in_an_archive_has_the_line_of_the_matrix() {
    let archive = tar(&[("a/a.txt", "\n\n\n"), ("a/a.mtx", &file(REAL, "1 1 1;1 1 x"))]);
    assert_refused::<f64>(gzip(&archive), 3, "found `x`");
}

#[test]
fn an_archive_without_exactly_one_matrix_must_be_unpacked() {
    let text = matrix();
    let none = tar(&[("a/a_b.mtx", &text), ("a.mtx", &text)]);
    assert_refused::<f64>(gzip(&none), 1, "holds no NAME/NAME.mtx: unpack it");
    let two = tar(&[("a/a.mtx", &text), ("group/b/b.mtx", &text)]);
    assert_refused::<f64>(gzip(&two), 1, "more than one NAME/NAME.mtx: unpack it");
}

#[test]
fn other_packings_are_named_and_must_be_unpacked() {
    for (name, start) in [
        ("zip", &b"PK\x03\x04"[..]),
        ("xz", b"\xfd7zXZ\0"),
        ("zstd", b"\x28\xb5\x2f\xfd"),
        ("7z", b"7z\xbc\xaf\x27\x1c"),
        ("rar", b"Rar!\x1a\x07\0"),
        ("lz4", b"\x04\x22\x4d\x18"),
        ("lzip", b"LZIP"),
        ("compress (.Z)", b"\x1f\x9d"),
        ("a second layer of gzip", &gzip(&gzip(b""))),
    ] {
        assert_refused::<f64>(start, 1, &format!("packed with {name}: unpack it"));
    }
}

#[test]
fn a_comment_does_not_make_text_an_archive() {
    // One of these puts `ustar` where a tar header has it.
    for indent in 0..8 {
        let comment = format!("%{}{}", " ".repeat(indent), "mustard ".repeat(80));
        assert_eq!(entries::<f64>(file(REAL, &format!("{comment};1 1 1;1 1 2"))), "1 1 2");
    }
}

#[test]
fn damaged_compression_is_an_io_error() {
    let archive = tar(&[("a/a.mtx", &matrix()), ("a/a.txt", &"notes".repeat(20_000))]);
    for contents in [matrix().as_bytes(), &archive] {
        for whole in [gzip(contents), bzip2(contents)] {
            let mut wrong_checksum = whole.clone();
            wrong_checksum[whole.len() - 3] ^= 1;
            for damaged in [&whole[..20], &whole[..whole.len() - 1], &wrong_checksum] {
                assert!(matches!(read::<f64>(damaged), Err(Error::Io { .. })));
            }
        }
    }
    assert!(matches!(read::<f64>(&archive[..2000]), Err(Error::Io { .. })));
}
