//! Forward and backward substitution.

use gpusparse::solve::{LinearMap, Triangular};
use gpusparse::{Complex64, DeviceCsr, DeviceMatrix, DeviceVector, Result, Scalar};

use super::reference::{levels, substitute, triangle, widened};
use super::*;
use crate::support::checks::upload;
use crate::support::{assert_fails, for_each_type};

fn analyse<T: Scalar>(a: &DeviceCsr<T>, is_upper: bool, is_unit: bool) -> Result<Triangular<T>> {
    match (is_upper, is_unit) {
        (false, false) => Triangular::lower(a),
        (true, false) => Triangular::upper(a),
        (false, true) => Triangular::unit_lower(a),
        (true, true) => Triangular::unit_upper(a),
    }
}

pub fn check_triangle<T: Scalar>(matrix: &Matrix<T>, is_upper: bool, is_unit: bool) -> Result<()> {
    println!("  upper {is_upper}, unit {is_unit}");
    let solver = analyse(&upload(matrix)?, is_upper, is_unit)?;
    let (expected, b) = (triangle(&widened(matrix), is_upper, is_unit), right_side(matrix.shape.0));
    assert_eq!(solver.levels(), levels(&expected));
    let x = solver.solve(&DeviceVector::upload(&b)?)?.to_vec()?;
    assert_close("x", &x, &substitute(&expected, &b));
    assert_bits("the map's image", &image(&solver, &b)?, &x);
    Ok(())
}

pub fn check_both<T: Scalar>(matrix: &Matrix<T>) -> Result<()> {
    check_triangle(matrix, false, false).and_then(|()| check_triangle(matrix, true, false))
}

#[test]
fn each_triangle_of_each_shape_is_solved() -> Result<()> {
    for_each_square::<f64>(&check_both).and_then(|()| for_each_square::<Complex64>(&check_both))
}

#[test]
fn triangles_of_random_matrices_are_solved() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_squares::<T>(8, &check_both)
    }
    for_each_type!(check)
}

#[test]
fn a_unit_diagonal_is_neither_read_nor_needed() -> Result<()> {
    let mut matrix = dominant(&scattered::<f32>((90, 90), 500));
    matrix = matrix.filter(|&(row, col, _)| row != col || row % 2 == 0);
    matrix.entries.iter_mut().filter(|it| it.0 == it.1).for_each(|it| it.2 = f32::NAN);
    check_triangle(&matrix, false, true)?;
    check_triangle(&matrix, true, true)?;
    check_triangle(&with_pattern::<f32>((3, 3), []), false, true)
}

#[test]
fn each_column_of_a_matrix_is_solved_as_it_would_be_alone() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let upper = Triangular::upper(&upload(&dominant(&scattered::<T>((37, 37), 150)))?)?;
        for cols in [0, 1, 3, 35] {
            let b = DeviceMatrix::upload((37, cols), &right_side(37 * cols))?;
            let x = upper.solve_mat(&b)?;
            assert_eq!(x.shape(), b.shape());
            for col in (0..cols).rev().step_by(2) {
                let alone = upper.solve(&b.column(col)?)?;
                assert_bits("x", &x.column(col)?.to_vec()?, &alone.to_vec()?);
            }
        }
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn no_nan_is_taken_for_a_result_that_has_yet_to_come() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let a = upload(&dominant(&banded::<T>(40, &[-1])))?;
        let mut b = right_side::<T>(40);
        bytemuck::bytes_of_mut(&mut b[20]).fill(0xff);
        for lower in [Triangular::lower(&a)?, Triangular::unit_lower(&a)?] {
            let x = lower.solve(&DeviceVector::upload(&b)?)?.to_vec()?;
            assert!((0..40).all(|row| modulus(x[row]).is_nan() == (row >= 20)), "{x:?}");
        }
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn a_refresh_takes_new_values_and_leaves_clones_alone() -> Result<()> {
    let (a, b) = (upload(&parse("2 7 0; 1 4 0; 0 2 8"))?, numbers("2 5 10"));
    let mut lower = Triangular::lower(&a)?;
    let clone = lower.clone();
    lower.refresh(&upload(&parse("1 0 0; 0 5 0; 0 2 4"))?)?;
    assert_eq!((image(&lower, &b)?, image(&clone, &b)?), (numbers("2 1 2"), numbers("1 1 1")));

    assert_fails!(lower.refresh(&upload(&parse("1 0 0; 0 0 0; 0 0 1"))?), BadPivot, "0 in row 1");
    let wider = upload(&parse("1 0 0; 0 1 0; 1 0 1"))?;
    assert_fails!(lower.refresh(&wider), PatternMismatch, "row 2, column 0");
    assert_eq!(image(&lower, &b)?, numbers("2 1 2"));
    Ok(())
}

#[test]
fn threads_share_one_analysis() -> Result<()> {
    let lower = Triangular::lower(&upload(&dominant(&grid::<f64>(&[12, 11])))?)?;
    let sides = [1.0, -3.0, 0.7, 9.0].map(|factor| vec![factor; 132]);
    let images = std::thread::scope(|scope| {
        sides.each_ref().map(|b| scope.spawn(|| image(&lower, b))).map(|it| it.join().unwrap())
    });
    for (b, together) in sides.iter().zip(images) {
        assert_bits("x", &together?, &image(&lower, b)?);
    }
    Ok(())
}

#[test]
fn errors_name_their_cause() -> Result<()> {
    let lower = |text| Triangular::lower(&upload(&parse(text))?);
    assert_fails!(lower("1 2"), NotSquare, "triangular", "1x2");
    assert_fails!(lower("1 0 0; 1 0 0; 1 1 0"), BadPivot, "triangular", "of 0 in row 1");
    assert_fails!(lower("1 0; 1 NaN"), BadPivot, "NaN in row 1");
    assert_fails!(lower("-inf"), BadPivot, "-inf in row 0");

    let (lower, short) = (lower("1 0; 1 1")?, DeviceVector::zeros(1)?);
    assert_fails!(lower.solve(&short), SizeMismatch, "length of b");
    assert_fails!(lower.solve_mat(&DeviceMatrix::zeros((1, 2))?), SizeMismatch, "rows of B");
    assert_fails!(lower.apply(&short, &mut DeviceVector::zeros(2)?), SizeMismatch, "length of x");
    Ok(())
}
