//! Bad files, and what the error says.

use crate::support::*;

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
        ("coordinate real general symmetric", "`symmetric` contradicts"),
        ("coordinate real symmetric or Hermitian", "`hermitian` contradicts"),
        ("coordinate real general pattern", "`pattern` contradicts"),
        ("coordinate real general array", "`array` contradicts"),
        ("coordinate pattern skew-symmetric", "a pattern has no signs"),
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
        ("2.5 2 0", "number of rows"),
        ("2 2 1e30", "number of entries"),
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
        ("1 1.5e+00 1", "column index from 1 to 3, found `1.5e+00`"),
        ("0.000000e+00 1 1", "row index from 1 to 2, found `0.000000e+00`"),
        ("3.0 1 1", "row index from 1 to 2, found `3.0`"),
        ("nan 1 1", "found `nan`"),
        ("1 1 1-100", "found `1-100`"),
        ("1 1 1.5-2", "found `1.5-2`"),
        ("1 1 1.5e1-100", "found `1.5e1-100`"),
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
fn a_pair_listed_in_both_triangles_is_named() {
    for (kind, value) in [
        ("real symmetric", "-1"),
        ("real skew-symmetric", "0"),
        ("complex hermitian", "1 2"),
        ("pattern symmetric", ""),
    ] {
        let text = file(&format!("coordinate {kind}"), &format!("2 2 2;2 1 {value};1 2 {value}"));
        let cause = "(1, 2) mirrors (2, 1) of line 3: list one of the two, or use `general`";
        assert_refused::<Complex64>(text, 4, cause);
    }
}

#[test]
fn the_first_listed_mirror_image_is_found_among_comments() {
    let text = file("coordinate pattern symmetric", "3 3 5;;2 1;% a;% b;2 3;1 1;;3 2;;1 2");
    assert_refused::<f64>(text, 10, "(3, 2) mirrors (2, 3) of line 7");
}

#[test]
fn a_diagonal_that_breaks_the_symmetry_is_named() {
    for (kind, lines, rule) in [
        ("coordinate real skew-symmetric", "2 2 2;2 1 1;;2 2 5", "0"),
        ("coordinate real skew-symmetric", "2 2 2;1 1 -0.0;;2 2 nan", "0"),
        ("coordinate complex skew-symmetric", "2 2 2;2 1 1 1;;2 2 0 1", "0"),
        ("coordinate complex hermitian", "2 2 2;2 1 1 1;;2 2 5 1", "real"),
        ("array complex hermitian", "2 2;0 0;1 1;5 1", "real"),
    ] {
        assert_refused::<Complex64>(file(kind, lines), 5, &format!("(2, 2) must be {rule} in"));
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
fn a_value_that_is_too_large_does_not_become_infinite() {
    assert_refused::<f32>(file(REAL, "1 1 1;1 1 1e39"), 3, "range of f32");
    for word in ["1e999", "-1.8D+308", "0.1+999", &"9".repeat(400)] {
        let text = file(REAL, &format!("1 1 1;1 1 {word}"));
        assert_refused::<f32>(&text, 3, "range of f64");
        assert_refused::<f64>(&text, 3, "range of f64");
    }
    let complex = file("coordinate complex general", "1 1 1;1 1 0 1e999");
    assert_refused::<Complex64>(complex, 3, "range of f64");
}

#[test]
fn an_index_that_lost_its_last_digits_is_refused() {
    for index in ["1.234568e+07", "1.23457e+06", "0.1234568E+08"] {
        let text = file(REAL, &format!("1 20000000 1;1 {index} 1"));
        assert_refused::<f64>(text, 3, &format!("(save it as an integer), found `{index}`"));
    }
}

#[test]
fn a_line_longer_than_a_block_is_refused() {
    let comment = "%".repeat(BLOCK_BYTES);
    assert_refused::<f64>(file(REAL, &format!("{comment};1 1 0")), 2, "too long");
    assert_refused::<f64>(file(REAL, &format!("1 1 0;;{comment}")), 4, "too long");
}

#[test]
fn a_missing_file_is_named() {
    let error = read_matrix_market::<f64>("no such file.mtx").unwrap_err();
    assert!(matches!(error, Error::Io { .. }));
    assert!(error.to_string().starts_with("no such file.mtx: "));
}
