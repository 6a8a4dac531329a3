//! Matrices side by side and one above the other.

use gpusparse::{DeviceCsr, Result, Scalar};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::Matrix;
use crate::support::{assert_fails, for_each_type};

/// Copies of `matrix` in the given cells of a grid.
fn copies<T: Scalar>(
    matrix: &Matrix<T>,
    grid: (usize, usize),
    cells: &[(usize, usize)],
) -> Matrix<T> {
    let (height, width) = matrix.shape;
    let copy = |&(i, j): &(usize, usize)| {
        matrix.entries.iter().map(move |it| (i * height + it.0, j * width + it.1, it.2))
    };
    Matrix::new((grid.0 * height, grid.1 * width), cells.iter().flat_map(copy).collect())
}

fn check_stacks<T: Scalar>(matrix: &Matrix<T>) -> Result<()> {
    let (matrix, a) = (&with_fragile_values(matrix), &upload(&with_fragile_values(matrix))?);
    assert_csr(&DeviceCsr::vstack(&[a, a])?, &copies(matrix, (2, 1), &[(0, 0), (1, 0)]))?;
    assert_csr(
        &DeviceCsr::hstack(&[a, a, a])?,
        &copies(matrix, (1, 3), &[(0, 0), (0, 1), (0, 2)]),
    )?;
    let grid = DeviceCsr::bmat(&[[None, Some(a), None], [Some(a), None, Some(a)]])?;
    assert_csr(&grid, &copies(matrix, (2, 3), &[(0, 1), (1, 0), (1, 2)]))
}

#[test]
fn every_named_matrix_stacks_bit_for_bit() -> Result<()> {
    for_each_matrix::<f64>(&check_stacks)
}

#[test]
fn random_matrices_of_every_type_stack() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(3, &|matrix, _| check_stacks(matrix))
    }
    for_each_type!(check)
}

#[test]
fn cells_may_differ_in_size_and_have_a_side_of_zero() -> Result<()> {
    let [a, b, c] = ["1 2; 0 3", "4; 0", "0 5"].map(|text| upload(&parse(text)).unwrap());
    let (no_cols, no_rows) = (DeviceCsr::zeros((2, 0))?, DeviceCsr::zeros((0, 1))?);
    let grid = [
        [Some(&a), Some(&no_cols), Some(&b)],
        [None, None, Some(&no_rows)],
        [Some(&c), None, None],
    ];
    assert_csr(&DeviceCsr::bmat(&grid)?, &parse("1 2 4; 0 3 0; 0 5 0"))
}

#[test]
fn cells_that_do_not_line_up_or_give_no_size_are_errors() -> Result<()> {
    let (a, b) = (upload(&parse("1 2"))?, upload(&parse("1; 2"))?);
    assert_fails!(DeviceCsr::vstack(&[&a, &b]), ShapeMismatch, "1x2", "2x1");
    assert_fails!(DeviceCsr::hstack(&[&a, &b]), ShapeMismatch, "1x2", "2x1");
    assert_fails!(DeviceCsr::<f64>::vstack(&[]), NoOperand, "list");
    assert_fails!(DeviceCsr::bmat(&[[Some(&a), None]]), NoOperand, "column 1");
    assert_fails!(DeviceCsr::bmat(&[vec![Some(&a)], vec![Some(&a), None]]), SizeMismatch);
    let half = DeviceCsr::<f64>::zeros((1, 1 << 30))?;
    assert_fails!(DeviceCsr::hstack(&[&half, &half]), ShapeTooLarge, "2147483648");
    Ok(())
}
