//! Dense matrices and vectors.

use crate::support::*;

/// The shape and the elements, row after row.
fn dense<T: Scalar>(text: &str) -> String {
    let ((rows, cols), row_major) = read_matrix_market_dense_from::<T>(text.as_bytes()).unwrap();
    row_major.iter().fold(format!("{rows}x{cols}:"), |text, value| format!("{text} {value}"))
}

#[test]
fn arrays_become_rows_and_keep_the_sign_of_zero() {
    for (symmetry, lines, expected) in [
        ("general", "2 3;1;0;3;4;-0.0;6", "2x3: 1 3 -0 0 4 6"),
        ("general", "0 3", "0x3:"),
        ("symmetric", "2 2;1;-0.0;3", "2x2: 1 -0 -0 3"),
        ("skew-symmetric", "3 3;1;2;3", "3x3: 0 -1 -2 1 0 -3 2 3 0"),
    ] {
        assert_eq!(dense::<f64>(&file(&format!("array real {symmetry}"), lines)), expected);
    }
    let hermitian = file("array complex hermitian", "2 2;1 0;2 3;4 0");
    assert_eq!(dense::<Complex32>(&hermitian), "2x2: 1+0i 2-3i 2+3i 4+0i");
}

#[test]
fn coordinates_mean_what_they_do_in_a_sparse_matrix() {
    assert_eq!(dense::<f64>(&file(REAL, "2 3 3;2 1 1;1 3 -0.0;2 1 2")), "2x3: 0 0 -0 3 0 0");
    let many = file(REAL, &format!("1 2 100000{}", ";1 2 0.1".repeat(100_000)));
    assert_eq!(dense::<f32>(&many), "1x2: 0 10000");

    let pattern = |lines| file("coordinate pattern symmetric", lines);
    assert_eq!(dense::<f64>(&pattern("2 2 1;2 1")), "2x2: 0 1 1 0");
    let both = read_matrix_market_dense_from::<f64>(pattern("2 2 2;2 1;1 2").as_bytes());
    assert_malformed(both, 4, "(1, 2) mirrors (2, 1)");
}

#[test]
fn a_vector_may_be_a_column_a_row_or_a_vector_object() {
    for text in [
        file("array real general", "3 1;7;0;-0.0"),
        file("array real general", "1 3;7;0;-0.0"),
        file(REAL, "3 1 2;3 1 -0.0;1 1 7"),
        file(REAL, "1 3 2;1 3 -0.0;1 1 7"),
        file("array real general", "3;7;0;-0.0").replace("matrix", "vector"),
        file(REAL, "3 2;3 -0.0;1 7").replace("matrix", "vector"),
    ] {
        let vector = read_matrix_market_vector_from::<f64>(text.as_bytes()).unwrap();
        assert_eq!(format!("{vector:?}"), "[7.0, 0.0, -0.0]", "{text}");
    }
}

#[test]
fn a_matrix_is_not_taken_for_a_vector() {
    let text = file("array real general", "% two right-hand sides;3 2");
    assert_malformed(read_matrix_market_vector_from::<f64>(text.as_bytes()), 3, "this is 3x2");
}

#[test]
fn a_dense_matrix_is_written_by_columns() {
    let mut text = Vec::new();
    write_matrix_market_dense_to(&mut text, (2, 3), &[1.0, 2.0, 3.0, 4.0, 0.0, -0.0]).unwrap();
    assert_eq!(text, file("array real general", "2 3;1.0;4.0;2.0;0.0;3.0;-0.0").as_bytes());

    let mut text = Vec::new();
    write_matrix_market_vector_to(&mut text, &[Complex32::new(0.1, -2.0)]).unwrap();
    assert_eq!(text, file("array complex general", "1 1;0.1 -2.0").as_bytes());
}

#[test]
fn any_bits_read_back_at_any_shape() {
    let mut random = fastrand::Rng::with_seed(9);
    let folder = tempdir().unwrap();
    let path = folder.path().join("x.mtx");
    let as_bits = bytemuck::cast_slice::<f64, u64>;
    for shape in [(0, 0), (0, 2), (2, 0), (1, 5), (701, 300)] {
        let values: Vec<_> =
            (0..shape.0 * shape.1).map(|_| f64::from_bits(random.u64(..))).collect();
        write_matrix_market_dense(&path, shape, &values).unwrap();
        let (read_shape, row_major) = read_matrix_market_dense(&path).unwrap();
        assert_eq!(read_shape, shape);
        assert!(as_bits(&row_major) == as_bits(&values));

        write_matrix_market_vector(&path, &values).unwrap();
        assert!(as_bits(&read_matrix_market_vector(&path).unwrap()) == as_bits(&values));
    }
}

#[test]
fn a_slice_that_does_not_fit_the_shape_writes_nothing() {
    let mut text = Vec::new();
    let outcome = write_matrix_market_dense_to(&mut text, (2, 2), &[1.0; 3]);
    assert!(matches!(outcome, Err(Error::SizeMismatch { expected: 4, found: 3, .. })));
    assert_eq!(text, b"");
}
