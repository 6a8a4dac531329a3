//! Files that other programs wrote.

use crate::support::*;

/// Files in a folder `invalid` are refused with a line. Others read and round-trip, and `X.mtx`
/// equals `X_general.mtx`, apart from the few that other libraries accept and the format does not.
#[test]
#[ignore = "needs a folder of Matrix Market files in GPUSPARSE_MATRIX_MARKET_FILES"]
fn a_folder_of_files_is_read_or_refused_as_their_names_say() {
    const ALSO_INVALID: [&str; 9] = [
        "overflow_value_gt_float64",
        "overflow_value_gt_float128",
        "overflow_value_gt_complex128",
        "overflow_dim_gt_int64",
        "overflow_index_gt_int64",
        "IgnoresExtraCharactersInRow",
        "ReadsSparseComplexHermitianMtx",
        // The diagonals of these two break their symmetry.
        "matrix_coordinate_complex_hermitian",
        "matrix_coordinate_real_skew-symmetric",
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
