//! ILU(0) and IC(0).

use gpusparse::precondition::{Ic0, Ilu0};
use gpusparse::{Complex64, DeviceCsr, IndexBase, Result, Scalar};

use super::reference::{
    Wide, adjoint, hermitian, ic0, ilu0, levels, permuted, substitute, widened,
};
use super::*;
use crate::support::checks::upload;
use crate::support::{assert_fails, for_each_type};

#[track_caller]
fn assert_factor<T: Scalar>(actual: &DeviceCsr<T>, expected: &Wide) -> Result<()> {
    let (actual, expected) =
        (actual.to_parts::<i64, i32>(IndexBase::Zero)?, expected.csr_parts(IndexBase::Zero));
    assert_bits("row offsets", &actual.row_offsets, &expected.row_offsets);
    assert_bits("column indices", &actual.col_indices, &expected.col_indices);
    assert_close("values", &actual.values, &expected.values);
    Ok(())
}

/// Checks that the map solves with two triangles, whose rows are the vectors' in some `order`.
fn check_map<T: Scalar>(map: &dyn LinearMap<T>, [l, u]: [&Wide; 2], order: &[usize]) -> Result<()> {
    let in_order = |x: &[T]| order.iter().map(|&row| x[row]).collect::<Vec<_>>();
    let b = right_side(order.len());
    assert_close("z", &in_order(&image(map, &b)?), &substitute(u, &substitute(l, &in_order(&b))));
    Ok(())
}

fn check_ilu<T: Scalar>(ilu: &Ilu0<T>, matrix: &Matrix<T>) -> Result<()> {
    let order = ilu.order()?.unwrap_or_else(|| (0..matrix.shape.0).collect());
    let ((l, u), factors) = (ilu0(&permuted(&widened(matrix), &order)), ilu.factors()?);
    assert_factor(&factors.0, &l)?;
    assert_factor(&factors.1, &u)?;
    assert_eq!(ilu.levels(), levels(&l).max(levels(&u)));
    check_map(ilu, [&l, &u], &order)
}

fn check_ic<T: Scalar>(ic: &Ic0<T>, matrix: &Matrix<T>) -> Result<()> {
    let order = ic.order()?.unwrap_or_else(|| (0..matrix.shape.0).collect());
    let mut shifted = permuted(&hermitian(&widened(matrix)), &order);
    shifted.entries.iter_mut().filter(|it| it.0 == it.1).for_each(|it| it.2 *= 1.0 + ic.shift());
    let l = ic0(&shifted);
    assert_factor(ic.factor(), &l)?;
    assert_eq!(ic.levels(), levels(&l));
    check_map(ic, [&l, &adjoint(&l)], &order)
}

pub fn check_plain<T: Scalar>(matrix: &Matrix<T>) -> Result<()> {
    let (a, natural) = (upload(matrix)?, None);
    let (ilu, ic) = (Ilu0::new(&a)?, Ic0::new(&a)?);
    assert_eq!((ic.shift(), &ic.order()?, &ilu.order()?), (0.0, &natural, &natural));
    check_ilu(&ilu, matrix).and_then(|()| check_ic(&ic, matrix))
}

pub fn check_coloured<T: Scalar>(matrix: &Matrix<T>) -> Result<()> {
    let a = upload(matrix)?;
    check_ilu(&Ilu0::coloured(&a)?, matrix).and_then(|()| check_ic(&Ic0::coloured(&a)?, matrix))
}

#[test]
fn each_shape_is_factored() -> Result<()> {
    for_each_square::<f64>(&check_plain)
}

#[test]
fn each_shape_is_factored_in_colours() -> Result<()> {
    for_each_square::<Complex64>(&check_coloured)
}

#[test]
fn random_matrices_are_factored() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_squares::<T>(5, &check_plain)?;
        for_random_squares::<T>(2, &check_coloured)
    }
    for_each_type!(check)
}

#[test]
fn the_colouring_is_greedy() -> Result<()> {
    let a = upload(&dominant(&grid::<f32>(&[7, 6, 5])))?;
    assert_eq!([Ilu0::new(&a)?.levels(), Ic0::new(&a)?.levels()], [16; 2]);
    assert_eq!([Ilu0::coloured(&a)?.levels(), Ic0::coloured(&a)?.levels()], [2; 2]);

    let matrix = dominant(&scattered::<f32>((200, 200), 2500));
    let mut colours: Vec<usize> = Vec::new();
    for row in 0..200 {
        let earlier = matrix.filter(|it| it.0 == row && it.1 < row);
        let is_free = |colour: &usize| earlier.cols().all(|col| colours[col] != *colour);
        colours.push((0..).find(is_free).unwrap());
    }
    let mut order: Vec<usize> = (0..200).collect();
    order.sort_by_key(|&row| colours[row]);
    assert_eq!(Ic0::coloured(&upload(&matrix)?)?.order()?, Some(order));
    Ok(())
}

#[test]
fn rows_that_run_out_of_colours_share_the_last() -> Result<()> {
    let matrix = dominant(&dense::<f32>((67, 67)));
    check_ic(&Ic0::coloured(&upload(&matrix)?)?, &matrix)
}

#[test]
fn a_missing_diagonal_entry_is_added() -> Result<()> {
    let a = upload(&parse("1 1; 1 0"))?;
    for mut ilu in [Ilu0::new(&a)?, Ilu0::coloured(&a)?] {
        assert_factor(&ilu.factors()?.1, &widened(&parse("1 1; 0 -1")))?;
        ilu.refresh(&(&a * 2.0))?;
        assert_factor(&ilu.factors()?.1, &widened(&parse("2 2; 0 -2")))?;
    }
    Ok(())
}

#[test]
fn a_hermitian_matrix_gets_its_cholesky_factor() -> Result<()> {
    let values = [(4.0, 0.0), (0.0, -2.0), (0.0, 2.0), (5.0, 0.0)];
    let values = values.map(|(re, im)| Complex64::new(re, im));
    let a = DeviceCsr::from_triplets((2, 2), &[0, 0, 1, 1], &[0, 1, 0, 1], &values)?;
    let expected = [2.0.into(), Complex64::ZERO, Complex64::I, 2.0.into()];
    assert_eq!(Ic0::new(&a)?.factor().to_dense()?.to_vec()?, expected);
    Ok(())
}

#[test]
fn the_diagonal_is_shifted_as_far_as_it_must_be() -> Result<()> {
    // It is positive definite, but meets the pivot -5. The least shift that works is about 0.155.
    let matrix = parse("3 -2 0 2; -2 3 -2 0; 0 -2 3 -2; 2 0 -2 3");
    let mut ic = Ic0::new(&upload(&matrix)?)?;
    assert_eq!(ic.shift(), 0.256);
    check_ic(&ic, &matrix)?;
    assert_eq!(Ic0::new(&upload(&matrix.map(|it| it * 1e-60))?)?.shift(), 0.256);

    ic.refresh(&DeviceCsr::identity(4)?)?;
    assert_eq!(ic.shift(), 0.0);
    assert_eq!(Ic0::new(&upload(&parse("3 -3; -3 3"))?)?.shift(), 0.001);
    Ok(())
}

#[test]
fn a_refresh_gives_the_bits_of_a_new_start_and_one_that_fails_changes_nothing() -> Result<()> {
    let old = dominant(&scattered::<f64>((60, 60), 300));
    let new = dominant(&old.map(|value| value + 0.3));
    let (b, nan) = (right_side(60), upload(&new.map(|_| f64::NAN))?);
    let (old, new, wider) = (upload(&old)?, upload(&new)?, upload(&dense((60, 60)))?);
    macro_rules! check {
        ($($make:expr),+) => {$(
            let mut factors = $make(&old)?;
            let (clone, before) = (factors.clone(), image(&factors, &b)?);
            factors.refresh(&new)?;
            assert_fails!(factors.refresh(&nan), BadPivot, "NaN in row 0");
            assert_fails!(factors.refresh(&wider), PatternMismatch, "no entry at row 0");
            assert_fails!(factors.refresh(&DeviceCsr::identity(2)?), PatternMismatch, "2x2");
            assert_bits("z", &image(&factors, &b)?, &image(&$make(&new)?, &b)?);
            assert_bits("the clone's z", &image(&clone, &b)?, &before);
        )+};
    }
    check!(Ilu0::new, Ilu0::coloured, Ic0::new, Ic0::coloured);
    Ok(())
}

#[test]
fn a_nan_of_any_bits_ends_in_an_error() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let mut matrix = dominant(&banded::<T>(40, &[-1, 1]));
        for (_, _, value) in matrix.entries.iter_mut().filter(|it| it.0 == 20) {
            bytemuck::bytes_of_mut(value).fill(0xff);
        }
        assert_fails!(Ilu0::new(&upload(&matrix)?), BadPivot, "NaN", "row 20");
        assert_fails!(Ic0::new(&upload(&matrix)?), BadPivot, "NaN", "row 20");
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn errors_name_the_first_row_in_the_callers_order() -> Result<()> {
    let matrix = |text| upload(&parse(text));
    assert_fails!(Ilu0::new(&matrix("1 1; 1 1")?), BadPivot, "ILU(0)", "of 0 in row 1");
    assert_fails!(Ilu0::new(&matrix("49 49; 49 49")?), BadPivot, "of 0 in row 1");
    assert_fails!(Ilu0::new(&matrix("0 1; 1 0")?), BadPivot, "of 0 in row 0");
    assert_fails!(Ilu0::coloured(&matrix("1 1 0; 1 2 1; 0 1 1")?), BadPivot, "of 0 in row 1");
    assert_fails!(Ic0::new(&matrix("1 0; 0 -2")?), BadPivot, "IC(0)", "of -2 in row 1");
    assert_fails!(Ic0::new(&matrix("1 1; 1 0")?), BadPivot, "of -1 in row 1");
    assert_fails!(Ic0::new(&matrix("1 0; 0 inf")?), BadPivot, "of inf in row 1");
    assert_fails!(Ic0::new(&matrix("1 0; 1e100 1")?), BadPivot, "row 1");
    assert_fails!(Ic0::coloured(&matrix("4 1 0; 1 4 1; 0 1 -4")?), BadPivot, "of -4 in row 2");
    assert_fails!(Ilu0::coloured(&matrix("1 2")?), NotSquare, "ILU(0)", "1x2");
    assert_fails!(Ic0::new(&matrix("1 2")?), NotSquare, "IC(0)", "1x2");
    Ok(())
}
