//! Reading and writing Matrix Market files.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use flate2::{Compression, write::GzEncoder};
use gpusparse::io::{read_matrix_market, write_matrix_market};
use gpusparse::{Complex32, Complex64, Error, Result, Scalar};
use sprs::{CsMat, CsMatI};
use tempfile::{NamedTempFile, tempdir};

const REAL: &str = "coordinate real general";

/// The text that the reader takes at once.
const BLOCK_BYTES: usize = 4 << 20;

/// A file of a matrix of the given kind. In `lines`, `;` ends a line.
fn file(kind: &str, lines: &str) -> String {
    format!("%%MatrixMarket matrix {kind};{lines};").replace(';', "\n")
}

fn read<T: Scalar>(contents: impl AsRef<[u8]>) -> Result<CsMat<T>> {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, contents).unwrap();
    read_matrix_market(&file)
}

/// The stored entries as `row col value`, from 1, in storage order.
#[track_caller]
fn entries<T: Scalar>(contents: impl AsRef<[u8]>) -> String {
    let matrix = read::<T>(contents).unwrap();
    assert!(matrix.is_csr());
    matrix.check_compressed_structure().unwrap();
    let show = |(value, (row, col))| format!("{} {} {value}", row + 1, col + 1);
    matrix.iter().map(show).collect::<Vec<_>>().join(";")
}

#[track_caller]
fn assert_refused<T: Scalar>(contents: impl AsRef<[u8]>, at: u64, cause: &str) {
    match read::<T>(contents) {
        Err(Error::MatrixMarket { line, problem, .. }) => {
            assert!(problem.contains(cause), "{problem:?} lacks {cause:?}");
            assert_eq!(line, at, "{problem}");
        }
        other => panic!("expected {cause:?}, got {:?}", other.map(|m| m.shape())),
    }
}

#[track_caller]
fn assert_identical<T: Scalar>(a: &CsMat<T>, b: &CsMat<T>) {
    let bytes = bytemuck::cast_slice::<T, u8>;
    assert_eq!(a.shape(), b.shape());
    assert!(a.indptr() == b.indptr(), "the offsets differ");
    assert!(a.indices() == b.indices(), "the indices differ");
    assert!(bytes(a.data()) == bytes(b.data()), "the values differ");
}

#[track_caller]
fn assert_round_trips<T: Scalar>(matrix: &CsMat<T>) {
    let folder = tempdir().unwrap();
    for (name, start) in [("a.mtx", &b"%%MatrixMarket"[..]), ("a.mtx.gz", b"\x1f\x8b")] {
        let path = folder.path().join(name);
        write_matrix_market(&path, matrix).unwrap();
        assert!(fs::read(&path).unwrap().starts_with(start));
        assert_identical(&read_matrix_market(&path).unwrap(), matrix);
    }
}

fn gzip(text: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text).unwrap();
    encoder.finish().unwrap()
}

fn one_row<T: Scalar>(values: &[T]) -> CsMat<T> {
    let count = values.len();
    CsMat::new((1, count), vec![0, count], (0..count).collect(), values.to_vec())
}

mod meaning {
    use super::*;

    #[test]
    fn rows_are_sorted_and_explicit_zeros_are_kept() {
        let text = file(REAL, "3 4 4;3 4 1.5;1 3 0;3 1 -2;1 2 -0.0");
        assert_eq!(entries::<f64>(&text), "1 2 -0;1 3 0;3 1 -2;3 4 1.5");
        assert_eq!(read::<f64>(text).unwrap().shape(), (3, 4));
    }

    #[test]
    fn duplicates_are_summed_in_the_order_of_the_file() {
        let text = file(REAL, "1 2 6;1 2 1e20;1 1 1;1 2 -1e20;1 1 1e20;1 2 1;1 1 -1e20");
        assert_eq!(entries::<f64>(text), "1 1 0;1 2 1");
    }

    #[test]
    fn patterns_integers_and_reals_read_as_any_type() {
        for (field, value) in [("pattern", ""), ("integer", "1"), ("real", "1.0")] {
            let kind = format!("coordinate {field} general");
            let text = file(&kind, &format!("2 2 1;2 1 {value}"));
            assert_eq!(entries::<f32>(&text), "2 1 1");
            assert_eq!(entries::<f64>(&text), "2 1 1");
            assert_eq!(entries::<Complex32>(&text), "2 1 1+0i");
            assert_eq!(entries::<Complex64>(&text), "2 1 1+0i");
        }
    }

    #[test]
    fn a_symmetry_mirrors_either_triangle_and_keeps_the_diagonal_once() {
        for (symmetry, expected) in [
            ("symmetric", "1 1 5+0i;1 2 1+2i;2 1 1+2i;2 3 3+4i;3 2 3+4i"),
            ("hermitian", "1 1 5+0i;1 2 1-2i;2 1 1+2i;2 3 3+4i;3 2 3-4i"),
            ("skew-symmetric", "1 1 5+0i;1 2 -1-2i;2 1 1+2i;2 3 3+4i;3 2 -3-4i"),
        ] {
            let kind = format!("coordinate complex {symmetry}");
            let text = file(&kind, "3 3 3;1 1 5 0;2 1 1 2;2 3 3 4");
            assert_eq!(entries::<Complex64>(text), expected);
        }
    }

    #[test]
    fn mirroring_a_real_value_leaves_its_imaginary_part_positive() {
        for symmetry in ["hermitian", "skew-symmetric"] {
            let text = file(&format!("coordinate real {symmetry}"), "2 2 1;2 1 3");
            assert_eq!(read::<Complex64>(text).unwrap().data()[0].im.to_bits(), 0);
        }
    }

    #[test]
    fn arrays_go_by_columns_and_store_no_zeros() {
        for (symmetry, lines, expected) in [
            ("general", "2 3;1;0;3;4;-0.0;nan", "1 1 1;1 2 3;2 2 4;2 3 NaN"),
            ("symmetric", "2 2;1;2;3", "1 1 1;1 2 2;2 1 2;2 2 3"),
            ("skew-symmetric", "3 3;1;0;3", "1 2 -1;2 1 1;2 3 -3;3 2 3"),
        ] {
            let text = file(&format!("array real {symmetry}"), lines);
            assert_eq!(entries::<f64>(text), expected);
        }
    }

    #[test]
    fn a_vector_is_one_column() {
        for text in [
            "%%MatrixMarket vector array real general\n3\n7\n0\n9\n",
            "%%MatrixMarket vector coordinate real general\n3 2\n3 9\n1 7\n",
        ] {
            assert_eq!(entries::<f64>(text), "1 1 7;3 1 9");
            assert_eq!(read::<f64>(text).unwrap().shape(), (3, 1));
        }
    }

    #[test]
    fn an_array_without_rows_may_have_the_most_columns() {
        let matrix = read::<f64>(file("array real general", "0 2147483647")).unwrap();
        assert_eq!(matrix.shape(), (0, 2147483647));
    }

    #[test]
    fn the_last_column_below_2_to_the_31_is_read() {
        let text = file(REAL, "1 2147483647 1;1 2147483647 2");
        assert_eq!(entries::<f64>(text), "1 2147483647 2");
    }

    #[test]
    fn single_precision_is_rounded_once() {
        // Just above the midpoint of two f32 values, and on it once rounded to f64.
        let text = file(REAL, "1 1 1;1 1 1.00000005960464477539062500001");
        assert_eq!(read::<f32>(text).unwrap().data(), [1.0 + f32::EPSILON]);
    }
}

mod spelling {
    use super::*;

    #[test]
    fn layout_does_not_change_the_matrix() {
        let plain = file(REAL, "2 2 2;1 1 1.5;2 1 -3");
        for text in [
            plain.replace('\n', "\r\n"),
            plain.replace('\n', "\r"),
            plain.replace('\n', " \n\n \t"),
            plain.replace('\n', " % why\n% more\n"),
            plain.replace(' ', "\t"),
            plain.to_lowercase(),
            plain.to_uppercase(),
            plain.trim_end().to_owned(),
            plain[1..].to_owned(),
            format!("\u{feff}{plain}"),
            format!("\n{plain}\n\n"),
        ] {
            assert_eq!(entries::<f64>(&text), "1 1 1.5;2 1 -3", "{text:?}");
        }
    }

    #[test]
    fn comments_may_have_any_encoding() {
        let text = b"%%MatrixMarket matrix array real general\n% caf\xe9\n1 1\n%\xff\0\n2";
        assert_eq!(entries::<f64>(text), "1 1 2");
    }

    #[test]
    fn numbers_read_as_c_and_fortran_print_them() {
        for (word, expected) in [
            ("+1.0E+00", 1.0),
            ("12.", 12.0),
            ("-.5", -0.5),
            ("2.5D-01", 0.25),
            ("19223372036854775808", 19223372036854775808.0),
            ("-Infinity", f64::NEG_INFINITY),
            ("1e999", f64::INFINITY),
            ("1e-999", 0.0),
            ("NaN", f64::NAN),
            ("-nan(ind)", -f64::NAN),
        ] {
            let matrix = read::<f64>(file(REAL, &format!("1 1 1;+1 01 {word}"))).unwrap();
            assert_eq!(matrix.data()[0].to_bits(), expected.to_bits(), "{word}");
        }
    }

    #[test]
    fn gzip_members_may_end_anywhere() {
        let text = file(REAL, "2 2 2;1 1 1.5;2 1 -3");
        let members: Vec<u8> = text.as_bytes().chunks(7).flat_map(gzip).collect();
        assert_eq!(entries::<f64>(members), "1 1 1.5;2 1 -3");
    }
}

mod refusals {
    use super::*;

    #[test]
    fn a_bad_banner_is_named() {
        assert_refused::<f64>("", 1, "ends before its banner");
        assert_refused::<f64>("2 2 0\n", 1, "the banner `%%MatrixMarket`, found `2`");
        let vector = "%%MatrixMarket vector array real symmetric\n1\n1\n";
        assert_refused::<f64>(vector, 1, "symmetry of a vector");
        for (kind, cause) in [
            ("sparse real general", "coordinate, array, found `sparse`"),
            ("coordinate text general", "found `text`"),
            ("coordinate real", "found the end of the line"),
            ("array pattern general", "a pattern must"),
            ("coordinate complex general", "the values are complex"),
        ] {
            assert_refused::<f64>(file(kind, "1 1 0"), 1, cause);
        }
    }

    #[test]
    fn a_bad_size_line_is_named() {
        for (line, cause) in [
            ("% only a comment", "ends before its size line"),
            ("-1 2 0", "number of rows"),
            ("2147483648 1 0", "rows from 0 to 2147483647"),
            ("1 2147483648 0", "columns from 0 to 2147483647"),
            ("18446744073709551617 1 0", "number of rows"),
            ("2 2", "number of entries"),
            ("2 2 0 7", "found `7`"),
        ] {
            assert_refused::<f64>(file(REAL, line), 2, cause);
        }
        assert_refused::<f64>(file("coordinate real symmetric", "2 3 0"), 2, "square");
    }

    #[test]
    fn a_bad_entry_is_named_with_its_line() {
        for (entry, cause) in [
            ("0 1 1", "row index from 1 to 2, found `0`"),
            ("3 1 1", "row index from 1 to 2, found `3`"),
            ("1 4 1", "column index from 1 to 3, found `4`"),
            ("1 -1 1", "found `-1`"),
            ("1 1.5", "found `1.5`"),
            ("1 1", "found the end of the line"),
            ("1 1 1,5", "found `1,5`"),
            ("1 1 1e", "found `1e`"),
            ("1 1 1 2", "expected the end of the line, found `2`"),
            ("1 1 \x1b[2J", r"found `\x1b[2J`"),
        ] {
            let text = file(REAL, &format!("2 3 3;1 1 1;;{entry};2 2 x"));
            assert_refused::<f64>(text.replace('\n', "\r\n"), 5, cause);
            assert_refused::<f64>(text, 5, cause);
        }
    }

    #[test]
    fn the_entries_must_be_as_many_as_declared() {
        assert_refused::<f64>(file(REAL, "2 2 1"), 2, "after 0 of the 1 entries");
        assert_refused::<f64>(file(REAL, "2 2 2;1 1 1"), 3, "after 1 of the 2 entries");
        assert_refused::<f64>(file(REAL, "2 2 1;1 1 1;;2 2 1"), 5, "more entries than the 1");
        assert_refused::<f64>(file("array real general", "1 2;0"), 3, "after 1 of the 2");
        assert_refused::<f64>(file("array real general", "1 1;0;0"), 4, "more entries");
    }

    #[test]
    fn a_value_too_large_for_single_precision_does_not_become_infinite() {
        assert_refused::<f32>(file(REAL, "1 1 1;1 1 1e39"), 3, "range of f32");
    }

    #[test]
    fn a_line_longer_than_a_block_is_refused() {
        let comment = "%".repeat(BLOCK_BYTES);
        assert_refused::<f64>(file(REAL, &format!("{comment};1 1 0")), 2, "too long");
        assert_refused::<f64>(file(REAL, &format!("1 1 0;;{comment}")), 4, "too long");
    }

    #[test]
    fn damaged_gzip_is_an_io_error() {
        let whole = gzip(file(REAL, "1 1 1;1 1 1").as_bytes());
        let mut wrong_checksum = whole.clone();
        wrong_checksum[whole.len() - 8] ^= 1;
        for damaged in [&whole[..20], &whole[..whole.len() - 1], &wrong_checksum] {
            assert!(matches!(read::<f64>(damaged), Err(Error::Io { .. })));
        }
    }

    #[test]
    fn a_missing_file_is_named() {
        let error = read_matrix_market::<f64>("no such file.mtx").unwrap_err();
        assert!(matches!(error, Error::Io { .. }));
        assert!(error.to_string().starts_with("no such file.mtx: "));
    }
}

mod large_files {
    use super::*;

    const SIDE: usize = 900;
    const ENTRIES: usize = 200_000;

    /// The shuffled entries of a symmetric matrix, with many duplicates, and that matrix.
    fn sample() -> (String, CsMat<f64>) {
        let mut random = fastrand::Rng::with_seed(7);
        let (mut lines, mut sums) = (String::new(), BTreeMap::new());
        for _ in 0..ENTRIES {
            let (row, col, value) = (random.usize(..SIDE), random.usize(..SIDE), random.f64());
            write!(lines, ";{} {} {value}", row + 1, col + 1).unwrap();
            *sums.entry((row, col)).or_insert(0.0) += value;
            if row != col {
                *sums.entry((col, row)).or_insert(0.0) += value;
            }
        }
        assert!(lines.len() > BLOCK_BYTES);
        let mut triplets = sprs::TriMat::new((SIDE, SIDE));
        for ((row, col), sum) in sums {
            triplets.add_triplet(row, col, sum);
        }
        (lines, triplets.to_csr())
    }

    fn declaring(entries: usize, lines: &str) -> String {
        file("coordinate real symmetric", &format!("{SIDE} {SIDE} {entries}{lines}"))
    }

    #[test]
    fn every_thread_count_gives_the_bits_of_a_serial_sum() {
        let (lines, expected) = sample();
        let text = declaring(ENTRIES, &lines);
        for threads in [1, 2, 3, 11] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            assert_identical(&pool.unwrap().install(|| read(&text)).unwrap(), &expected);
        }
        assert_identical(&read(gzip(text.as_bytes())).unwrap(), &expected);
    }

    #[test]
    fn the_first_bad_line_is_reported_in_any_block() {
        let lines = sample().0 + ";bad";
        for declared in [10, ENTRIES / 2, ENTRIES - 1] {
            assert_refused::<f64>(declaring(declared, &lines), declared as u64 + 3, "more entries");
        }
        assert_refused::<f64>(declaring(ENTRIES + 1, &lines), ENTRIES as u64 + 3, "`bad`");
    }

    #[test]
    fn a_crlf_across_two_blocks_is_one_line_break() {
        let banner = "%%MatrixMarket matrix array real general\r\n";
        for carriage_return in BLOCK_BYTES - 3..=BLOCK_BYTES {
            let comment = "%".repeat(carriage_return - banner.len());
            assert_refused::<f64>(format!("{banner}{comment}\r\n1 1\r\nbad"), 4, "`bad`");
        }
    }

    #[test]
    fn array_positions_carry_on_across_blocks() {
        let values: String = (1..=SIDE * SIDE).map(|value| format!(";{value}")).collect();
        assert!(values.len() > BLOCK_BYTES);
        let text = file("array integer general", &format!("{SIDE} {SIDE}{values}"));
        let matrix = read::<f64>(text).unwrap();
        assert_eq!(matrix.nnz(), SIDE * SIDE);
        for (&value, (row, col)) in &matrix {
            assert_eq!(value, (col * SIDE + row + 1) as f64);
        }
    }
}

mod writing {
    use super::*;

    fn written(write: impl FnOnce(&Path) -> Result<()>) -> String {
        let file = NamedTempFile::new().unwrap().into_temp_path();
        write(&file).unwrap();
        fs::read_to_string(&file).unwrap()
    }

    #[test]
    fn any_storage_and_index_type_is_written_as_the_same_matrix() {
        let csc =
            CsMatI::<f32, u16, i64>::new_csc((2, 3), vec![0, 1, 1, 2], vec![1, 0], vec![0.1, 0.0]);
        let text = written(|path| write_matrix_market(path, &csc));
        assert_eq!(text, file(REAL, "2 3 2;2 1 0.1;1 3 0.0"));
    }

    #[test]
    fn a_slice_is_written_with_its_own_rows() {
        let identity = CsMat::<f64>::eye(5);
        let text = written(|path| write_matrix_market(path, &identity.slice_outer(2..4)));
        assert_eq!(text, file(REAL, "2 5 2;1 3 1.0;2 4 1.0"));
    }

    #[test]
    fn a_large_matrix_with_empty_and_long_rows_is_written_in_order() {
        let mut random = fastrand::Rng::with_seed(5);
        let (mut matrix, mut expected) = (CsMat::<f64>::empty(sprs::CSR, 9000), String::new());
        for row in 1..=200 {
            let values: Vec<f64> =
                (0..random.choice([0, 0, 1, 4096, 9000]).unwrap()).map(|_| random.f64()).collect();
            matrix = matrix.append_outer(&values);
            for (col, value) in (1..).zip(values) {
                write!(expected, ";{row} {col} {}", zmij::Buffer::new().format(value)).unwrap();
            }
        }
        let text = written(|path| write_matrix_market(path, &matrix));
        assert!(matrix.nnz() > 400_000);
        assert!(text == file(REAL, &format!("200 9000 {}{expected}", matrix.nnz())));
    }

    #[test]
    fn every_kind_of_value_reads_back_bit_for_bit() {
        let mut random = fastrand::Rng::with_seed(3);
        macro_rules! check {
            ($real:ty, $bits:ident, $complex:ty) => {
                let signalling = <$real>::from_bits(<$real>::INFINITY.to_bits() + 1);
                let least = <$real>::from_bits(1);
                let special =
                    [0.0, least, <$real>::MAX, <$real>::INFINITY, <$real>::NAN, signalling];
                let mut values: Vec<_> = special.into_iter().flat_map(|v| [v, -v]).collect();
                values.extend((0..10_000).map(|_| <$real>::from_bits(random.$bits(..))));
                assert_round_trips(&one_row(&values));
                assert_round_trips(&one_row::<$complex>(bytemuck::cast_slice(&values)));
            };
        }
        check!(f32, u32, Complex32);
        check!(f64, u64, Complex64);
    }

    #[test]
    fn empty_matrices_keep_their_shape() {
        for shape in [(0, 0), (0, 3), (3, 0), (2, 4)] {
            assert_round_trips(&CsMat::<f64>::zero(shape));
        }
    }

    #[test]
    fn a_shape_that_would_not_read_back_is_refused() {
        let file = NamedTempFile::new().unwrap();
        let error = write_matrix_market(&file, &CsMat::<f64>::zero((1, 1 << 31))).unwrap_err();
        assert!(error.to_string().contains("columns from 0 to 2147483647"));
    }

    #[test]
    fn a_missing_folder_is_an_io_error() {
        let outcome = write_matrix_market("no such folder/a.mtx", &CsMat::<f64>::eye(1));
        assert!(matches!(outcome, Err(Error::Io { .. })));
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_fare_as_in_a_plain_write() {
        use std::os::unix::fs::{PermissionsExt, symlink};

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
}

#[cfg(target_os = "linux")]
mod under_limits {
    use std::process::Command;
    use std::{env, thread};

    use super::*;

    const ONE_GIB_OF_MEMORY: &str = "ulimit -v 1048576";

    /// Runs the calling test again in a process that the shell command `limit` has restricted.
    fn under(limit: &str, test: impl FnOnce()) {
        const IS_CHILD: &str = "GPUSPARSE_TEST_LIMITED";
        if env::var_os(IS_CHILD).is_some() {
            return test();
        }
        let output = Command::new("sh")
            .args(["-c", &format!("{limit} && exec \"$0\" --exact \"$1\"")])
            .arg(env::current_exe().unwrap())
            .arg(thread::current().name().unwrap())
            .envs([(IS_CHILD, "1"), ("RAYON_NUM_THREADS", "2")])
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("ok. 1 passed"), "{output:?}");
    }

    #[test]
    fn a_header_that_claims_a_trillion_entries_is_refused() {
        under(ONE_GIB_OF_MEMORY, || {
            for text in [
                file(REAL, "2000000000 2000000000 1000000000000;1 1 1"),
                file("array real general", "1000000 1000000;1"),
            ] {
                assert_refused::<f64>(text, 3, "after 1 of the 1000000000000 entries");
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
            for name in ["a.mtx", "a.mtx.gz"] {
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
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    let children = fs::read_dir(path).unwrap();
    children.flat_map(|child| files_under(&child.unwrap().path())).collect()
}

/// Files in a folder `invalid` are refused with a line. Others read and round-trip, and `X.mtx`
/// equals `X_general.mtx`, apart from the few that other libraries accept and the format does not.
#[test]
#[ignore = "needs a folder of Matrix Market files in GPUSPARSE_MATRIX_MARKET_FILES"]
fn a_folder_of_files_is_read_or_refused_as_their_names_say() {
    const ALSO_INVALID: [&str; 4] = [
        "overflow_dim_gt_int64",
        "overflow_index_gt_int64",
        "IgnoresExtraCharactersInRow",
        "ReadsSparseComplexHermitianMtx",
    ];
    let folder = std::env::var_os("GPUSPARSE_MATRIX_MARKET_FILES")
        .expect("GPUSPARSE_MATRIX_MARKET_FILES names a folder");
    let mut paths = files_under(folder.as_ref());
    paths
        .retain(|path| [".mtx", ".mtx.gz"].iter().any(|end| path.to_string_lossy().ends_with(end)));
    assert!(!paths.is_empty(), "no Matrix Market files in {folder:?}");

    for path in paths {
        println!("{}", path.display());
        let name = path.file_name().unwrap().to_string_lossy();
        let outcome = read_matrix_market::<Complex64>(&path);
        if path.parent().unwrap().ends_with("invalid")
            || ALSO_INVALID.iter().any(|part| name.contains(part))
        {
            assert!(matches!(outcome, Err(Error::MatrixMarket { line: 1.., .. })));
            continue;
        }
        let matrix = outcome.unwrap();
        matrix.check_compressed_structure().unwrap();
        assert_round_trips(&matrix);
        let general = path.with_file_name(name.replace(".mtx", "_general.mtx"));
        if general.exists() {
            assert_eq!(matrix, read_matrix_market(general).unwrap());
        }
    }
}
