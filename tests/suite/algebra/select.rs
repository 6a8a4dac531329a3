//! Submatrices, triangles, lists of rows and columns, and permutations.

use fastrand::Rng;
use gpusparse::algebra::SelectionPlan;
use gpusparse::{DeviceCsr, Result, Scalar};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::Matrix;
use crate::support::{assert_fails, for_each_type};

fn selection<T: Scalar>(matrix: &Matrix<T>, rows: &[usize], cols: &[usize]) -> Matrix<T> {
    let by_index = |list: &[usize]| {
        let mut places: Vec<(usize, usize)> = list.iter().copied().zip(0..).collect();
        places.sort();
        places
    };
    let places_of = |places: &[(usize, usize)], index: usize| {
        let from = places[places.partition_point(|it| it.0 < index)..].iter();
        from.take_while(|it| it.0 == index).map(|it| it.1).collect::<Vec<_>>()
    };
    let (new_rows, new_cols, mut entries) = (by_index(rows), by_index(cols), Vec::new());
    for &(row, col, value) in &matrix.entries {
        for i in places_of(&new_rows, row) {
            entries.extend(places_of(&new_cols, col).into_iter().map(|j| (i, j, value)));
        }
    }
    Matrix::new((rows.len(), cols.len()), entries)
}

pub fn shuffled(len: usize, rng: &mut Rng) -> Vec<usize> {
    let mut order: Vec<usize> = (0..len).collect();
    rng.shuffle(&mut order);
    order
}

pub fn check_select<T: Scalar>(matrix: &Matrix<T>, rows: &[usize], cols: &[usize]) -> Result<()> {
    let (csr, expected) = (upload(matrix)?, selection(matrix, rows, cols));
    assert_csr(&csr.select(rows, cols)?, &expected)?;
    assert_csr(&SelectionPlan::select(&csr, rows, cols)?.apply(&csr)?, &expected)
}

/// With the columns all in order, all shuffled, some in order, some shuffled, and repeated.
fn check_lists<T: Scalar>(matrix: &Matrix<T>, rng: &mut Rng) -> Result<()> {
    let (height, width) = matrix.shape;
    let rows: Vec<usize> = (0..height).map(|_| rng.usize(..height)).collect();
    let order = shuffled(width, rng);
    let repeats = order.iter().chain(&order[..width / 3]).copied().collect();
    let lists = [
        (0..width).collect(),
        order[..width * 2 / 3].to_vec(),
        (0..width).step_by(2).collect(),
        repeats,
        order,
    ];
    lists.iter().try_for_each(|cols| check_select(matrix, &rows, cols))
}

pub fn check_ranges<T: Scalar>(matrix: &Matrix<T>) -> Result<()> {
    let (csr, (height, width)) = (upload(matrix)?, matrix.shape);
    for (rows, cols) in [
        (height / 4..height - height / 4, width / 4..width - width / 4),
        (0..height, 0..width),
        (height..height, 0..0),
    ] {
        let expected =
            selection(matrix, &rows.clone().collect::<Vec<_>>(), &cols.clone().collect::<Vec<_>>());
        assert_csr(&csr.submatrix(rows.clone(), cols.clone())?, &expected)?;
        assert_csr(&SelectionPlan::submatrix(&csr, rows, cols)?.apply(&csr)?, &expected)?;
    }
    let (lower, upper) = (matrix.filter(|it| it.1 <= it.0), matrix.filter(|it| it.1 >= it.0));
    assert_csr(&csr.lower_triangle()?, &lower)?;
    assert_csr(&csr.upper_triangle()?, &upper)?;
    assert_csr(&SelectionPlan::lower_triangle(&csr)?.apply(&csr)?, &lower)?;
    assert_csr(&SelectionPlan::upper_triangle(&csr)?.apply(&csr)?, &upper)?;
    assert_csr(&SelectionPlan::transpose(&csr)?.apply(&csr)?, &matrix.transpose())
}

pub fn check_permute<T: Scalar>(matrix: &Matrix<T>) -> Result<()> {
    let (csr, order) = (upload(matrix)?, shuffled(matrix.shape.0, &mut Rng::with_seed(9)));
    let expected = selection(matrix, &order, &order);
    assert_csr(&csr.permute(&order)?, &expected)?;
    assert_csr(&SelectionPlan::permute(&csr, &order)?.apply(&csr)?, &expected)
}

#[test]
fn every_named_matrix_gives_its_ranges_and_triangles_bit_for_bit() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| check_ranges(&with_fragile_values(matrix)))
}

#[test]
fn every_named_matrix_gives_any_rows_and_columns_bit_for_bit() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| {
        check_lists(&with_fragile_values(matrix), &mut Rng::with_seed(1))
    })
}

#[test]
fn random_matrices_of_every_type_are_selected_from() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(2, &|matrix, rng| {
            check_ranges(matrix).and(check_lists(matrix, rng))
        })?;
        check_permute(&scattered::<T>((70, 70), 1500))
    }
    for_each_type!(check)
}

#[test]
fn rows_of_any_length_are_sorted_across_tiles() -> Result<()> {
    let lengths = [1, 15, 16, 17, 33, 0, 942, 1024, 1025, 5, 8300, 2, 2048];
    check_permute(&with_row_lengths::<f32>(9000, &[&lengths[..], &[0; 8987]].concat()))
}

#[test]
fn the_widest_matrix_needs_no_table_of_its_columns() -> Result<()> {
    let last = MAX_SIDE - 1;
    let lists: [&[usize]; 4] =
        [&[0, 3, last - 2, last], &[last, 4, last - 9, 2], &[last, 1, last], &[]];
    lists.into_iter().try_for_each(|cols| check_select(&widest::<f64>(3), &[2, 0, 0], cols))
}

#[test]
fn a_selection_and_a_permutation_read_as_they_are_defined() -> Result<()> {
    let a = upload(&parse("1 2 3; 4 5 6"))?;
    assert_csr(&a.select(&[1_u16, 0], &[0, 2])?, &parse("4 6; 1 3"))?;
    assert_csr(&a.select_rows(&[1_i64, 1])?, &parse("4 5 6; 4 5 6"))?;
    assert_csr(&a.select_cols(&[2, 0, 2])?, &parse("3 1 3; 6 4 6"))?;
    assert_csr(&a.select_cols(&[2, 0, 1])?, &parse("3 1 2; 6 4 5"))?;
    assert_csr(&SelectionPlan::select_rows(&a, &[1])?.apply(&-&a)?, &parse("-4 -5 -6"))?;
    assert_csr(&a.submatrix(1.., ..=1)?, &parse("4 5"))?;
    assert_csr(
        &upload(&parse("1 0 0; 0 2 0; 0 0 3"))?.permute(&[1, 2, 0])?,
        &parse("2 0 0; 0 3 0; 0 0 1"),
    )?;
    assert_eq!(DeviceCsr::<f64>::identity(0)?.permute::<usize>(&[])?.shape(), (0, 0));
    Ok(())
}

#[test]
#[allow(clippy::reversed_empty_ranges)]
fn a_bad_index_range_or_order_is_an_error_that_names_it() -> Result<()> {
    let (wide, square) = (upload(&parse("1 2 3; 4 5 6"))?, DeviceCsr::<f64>::identity(4)?);
    assert_fails!(wide.select(&[0, 2], &[0]), IndexOutOfRange, "row 2", "there are 2");
    assert_fails!(wide.select(&[0], &[1, -1, 7]), IndexOutOfRange, "column -1");
    assert_fails!(wide.submatrix(0..3, ..), InvalidRange, "0..3", "2 rows");
    assert_fails!(wide.submatrix(.., 2..1), InvalidRange, "2..1", "3 columns");
    assert_fails!(wide.permute(&[0, 1]), NotSquare, "2x3");
    assert_fails!(square.permute(&[0, 1, 2]), SizeMismatch, "4", "3");
    assert_fails!(square.permute(&[3, 1, 3, 1]), NotAPermutation, "1 occurs");
    assert_fails!(square.permute(&[0, 1, 2, 4]), IndexOutOfRange, "row 4");
    assert_fails!(
        SelectionPlan::lower_triangle(&square)?.apply(&wide),
        PatternMismatch,
        "2x3",
        "4x4"
    );
    Ok(())
}
