//! Which matrix a file stands for.

use crate::support::*;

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
fn many_duplicates_do_not_drift_in_single_precision() {
    let repeated = |kind, entry: &str| file(kind, &format!("1 1 100000{}", entry.repeat(100_000)));
    assert_eq!(entries::<f32>(repeated(REAL, ";1 1 0.1")), "1 1 10000");
    let complex = repeated("coordinate complex general", ";1 1 0.1 -0.2");
    assert_eq!(entries::<Complex32>(complex), "1 1 10000-20000i");
}

#[test]
fn up_to_128_duplicates_are_summed_in_the_value_type() {
    // In single precision, 2^24 + 1 is 2^24.
    for (ones, expected) in [(127, "16777216"), (128, "16777344")] {
        let lines = format!("2 2 {};2 1 -0;1 2 16777216;2 1 -0{}", ones + 3, ";1 2 1".repeat(ones));
        assert_eq!(entries::<f32>(file(REAL, &lines)), format!("1 2 {expected};2 1 -0"));
    }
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
    for (symmetry, diagonal, expected) in [
        ("symmetric", "5 6", "1 1 5+6i;1 2 1+2i;2 1 1+2i;2 3 3+4i;3 2 3+4i"),
        ("hermitian", "5 0", "1 1 5+0i;1 2 1-2i;2 1 1+2i;2 3 3+4i;3 2 3-4i"),
        ("skew-symmetric", "0 0", "1 1 0+0i;1 2 -1-2i;2 1 1+2i;2 3 3+4i;3 2 -3-4i"),
    ] {
        let kind = format!("coordinate complex {symmetry}");
        let text = file(&kind, &format!("3 3 3;1 1 {diagonal};2 1 1 2;2 3 3 4"));
        assert_eq!(entries::<Complex64>(text), expected);
    }
}

#[test]
fn duplicates_within_one_triangle_are_summed_and_mirrored() {
    let text = file("coordinate real symmetric", "3 3 6;2 1 1;2 3 4;1 1 1;2 1 2;2 3 5;1 1 1");
    assert_eq!(entries::<f64>(text), "1 1 2;1 2 3;2 1 3;2 3 9;3 2 9");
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
