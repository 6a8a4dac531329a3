//! The text that is written.

use std::fmt::Write;
use std::path::Path;

use sprs::CsMatI;

use crate::support::*;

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
            let special = [0.0, least, <$real>::MAX, <$real>::INFINITY, <$real>::NAN, signalling];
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

#[test]
fn the_last_extension_chooses_the_compression_in_any_case() {
    let folder = tempdir().unwrap();
    for (name, start) in [("a.GZ", &b"\x1f\x8b"[..]), ("a.Bz2", b"BZh"), ("a.zip.mtx", b"%%")] {
        let path = folder.path().join(name);
        write_matrix_market(&path, &CsMat::<f64>::eye(1)).unwrap();
        assert!(fs::read(path).unwrap().starts_with(start), "{name}");
    }
}

#[test]
fn a_name_that_promises_another_packing_is_refused() {
    let folder = tempdir().unwrap();
    for name in
        ["a.mtx.xz", "a.mtx.zst", "a.ZIP", "a.7z", "a.tar", "a.tgz", "a.tar.gz", "a.tar.bz2"]
    {
        let error =
            write_matrix_market(folder.path().join(name), &CsMat::<f64>::eye(1)).unwrap_err();
        assert!(
            error.to_string().ends_with("end the name in .mtx, .mtx.gz or .mtx.bz2"),
            "{error}"
        );
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
