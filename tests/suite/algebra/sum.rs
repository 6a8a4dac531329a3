//! Sums and elementwise products.

use gpusparse::algebra::SumPlan;
use gpusparse::{DeviceCsr, Result, Scalar};

use super::{assert_same, whole};
use crate::errors::file_of_panic;
use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::{Matrix, number};
use crate::support::{assert_fails, for_each_type};

fn combination<T: Scalar>(alpha: T, a: &Matrix<T>, beta: T, b: &Matrix<T>) -> Matrix<T> {
    Matrix::new(a.shape, [a.map(|it| alpha * it).entries, b.map(|it| beta * it).entries].concat())
}

/// The sum at once and by a plan, and the elementwise product, in both orders.
pub fn check_sum<T: Scalar>(a: &Matrix<T>, b: &Matrix<T>) -> Result<()> {
    let (alpha, beta): (T, T) = (number(2.0, -1.0), number(-3.0, 0.5));
    for (a, b) in [(whole(a), whole(b)), (whole(b), whole(a))] {
        let (left, right) = (upload(&a)?, upload(&b)?);
        assert_same(
            &DeviceCsr::linear_combination(alpha, &left, beta, &right)?,
            &combination(alpha, &a, beta, &b),
        )?;
        let planned =
            SumPlan::new(&left, &right)?.linear_combination(beta, &left, alpha, &right)?;
        assert_same(&planned, &combination(beta, &a, alpha, &b))?;

        let in_b = |row, col| b.entries.binary_search_by_key(&(row, col), |it| (it.0, it.1)).ok();
        let products = a
            .entries
            .iter()
            .filter_map(|&(row, col, it)| Some((row, col, it * b.entries[in_b(row, col)?].2)));
        assert_same(&left.mul_elementwise(&right)?, &Matrix::new(a.shape, products.collect()))?;
    }
    Ok(())
}

pub fn moved_one_column<T: Scalar>(matrix: &Matrix<T>) -> Matrix<T> {
    let moved = matrix.entries.iter().map(|&(row, col, value)| (row, col + 1, value));
    Matrix::new(matrix.shape, moved.filter(|it| it.1 < matrix.shape.1).collect())
}

#[test]
fn every_named_matrix_adds_to_itself_to_a_moved_copy_and_to_nothing() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| {
        let others = [matrix.clone(), moved_one_column(matrix), with_pattern(matrix.shape, [])];
        others.iter().try_for_each(|other| check_sum(matrix, other))
    })
}

#[test]
fn random_matrices_of_every_type_add() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(6, &|matrix, rng| {
            check_sum(matrix, &scattered(matrix.shape, rng.usize(1..1500)))
        })
    }
    for_each_type!(check)
}

#[test]
fn twins_may_straddle_a_tile_and_long_rows_may_not_overlap_at_all() -> Result<()> {
    let row =
        |cols: std::ops::Range<usize>| with_pattern::<f64>((3, 9000), cols.map(|col| (1, col)));
    check_sum(&row(0..3000), &row(1..3000))?;
    check_sum(&row(0..3000), &row(5000..7001))
}

#[test]
fn the_pattern_is_the_union_whatever_the_values() -> Result<()> {
    let (one, minus_one) = (upload(&parse("1"))?, upload(&parse("-1"))?);
    assert_csr(&(&one + &minus_one), &row_of(&[0.0]))?;
    assert_csr(&(&one - &one), &row_of(&[0.0]))?;
    let stored_zero = upload(&Matrix::new((2, 2), vec![(0, 1, 0.0), (1, 0, 5.0)]))?;
    let expected = Matrix::new((2, 2), vec![(0, 0, 1.0), (0, 1, 0.0), (1, 0, 5.0), (1, 1, 1.0)]);
    assert_csr(&(&DeviceCsr::identity(2)? + &stored_zero), &expected)
}

#[test]
fn a_factor_of_zero_keeps_the_pattern_and_reads_no_value() -> Result<()> {
    let (nan, b) = (upload(&row_of(&[f64::NAN; 2]))?, upload(&parse("0 7"))?);
    assert_csr(&DeviceCsr::linear_combination(0.0, &nan, 1.0, &b)?, &row_of(&[0.0, 7.0]))?;
    assert_csr(&DeviceCsr::linear_combination(0.0, &nan, 0.0, &nan)?, &row_of(&[0.0, 0.0]))
}

#[test]
fn the_operators_are_the_named_operations() -> Result<()> {
    let (mut a, b) = (upload(&parse("1 0 2"))?, upload(&parse("0 4 6"))?);
    let before = a.clone();
    assert_csr(&(&(&a * 3.0) - &(&b / 2.0)), &parse("3 -2 3"))?;
    assert_csr(&-&a, &parse("-1 0 -2"))?;
    a += &b;
    a *= 2.0;
    a -= &before;
    assert_csr(&a, &parse("1 8 14"))?;
    assert_csr(&before, &parse("1 0 2"))
}

#[test]
fn a_plan_takes_any_matrices_that_fit_its_patterns() -> Result<()> {
    let (a, b) = (upload(&parse("1 0 2"))?, upload(&parse("0 4 6"))?);
    let plan = SumPlan::new(&a, &b)?;
    assert_csr(
        &plan.linear_combination(1.0, &upload(&parse("5 0 0"))?, 1.0, &b)?,
        &parse("5 4 6"),
    )?;
    assert_csr(
        &plan.linear_combination(1.0, &a.cast::<f32>()?, 1.0, &b.cast()?)?.cast()?,
        &parse("1 4 8"),
    )?;
    assert_fails!(plan.linear_combination(1.0, &b, 1.0, &a), PatternMismatch, "row 0, column 1");
    assert_csr(&SumPlan::new(&a, &a)?.linear_combination(1.0, &a, 2.0, &a)?, &parse("3 0 6"))
}

#[test]
fn other_shapes_are_an_error_that_names_both() -> Result<()> {
    let (mut a, b) = (upload(&parse("1 2"))?, upload(&parse("1; 2"))?);
    assert_fails!(a.axpby(1.0, &b, 1.0), ShapeMismatch, "1x2", "2x1");
    assert_fails!(a.mul_elementwise(&b), ShapeMismatch, "1x2", "2x1");
    assert_fails!(SumPlan::new(&a, &b), ShapeMismatch);
    assert_eq!([file_of_panic(|| &a + &b), file_of_panic(|| &a * &a)], [file!(); 2]);
    assert_csr(&a, &parse("1 2"))
}

#[test]
fn operands_may_be_owned_and_a_scalar_may_come_first() -> Result<()> {
    let (m, k) = (upload(&parse("1 0; 0 1"))?, upload(&parse("2 4; 0 6"))?);
    assert_csr(&(&m + &k * 0.5), &parse("2 2; 0 4"))?;
    assert_csr(
        &(2.0 * &m - &k),
        &Matrix::new((2, 2), vec![(0, 0, 0.0), (0, 1, -4.0), (1, 1, -4.0)]),
    )?;
    let mut a = -(&k * 3.0) / 2.0 + &m * 1.0;
    a /= -2.0;
    assert_csr(&a, &parse("1 3; 0 4"))
}
