//! Products of two sparse matrices, and of a dense one with a sparse one.

use std::collections::BTreeMap;

use gpusparse::algebra::ProductPlan;
use gpusparse::{DeviceCsr, DeviceMatrix, Result, Scalar};

use super::{assert_same, whole};
use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::{Matrix, WideSum, to_f64};
use crate::support::{assert_fails, for_each_type};

/// The product at once, again for the same bits, and by a plan that was made for other values.
pub fn check_product<T: Scalar>(a: &Matrix<T>, b: &Matrix<T>) -> Result<()> {
    let mut sums: BTreeMap<(usize, usize), WideSum> = BTreeMap::new();
    for &(row, inner, factor) in &a.entries {
        let list = b.entries[b.entries.partition_point(|it| it.0 < inner)..].iter();
        for &(_, col, value) in list.take_while(|it| it.0 == inner) {
            sums.entry((row, col)).or_default().add_product(to_f64(factor), to_f64(value));
        }
    }
    let (left, right) = (upload(a)?, upload(b)?);
    let product = left.mul_sparse(&right)?;
    let values = product.values().to_vec()?;
    assert_sums(&values, &sums.values().copied().collect::<Vec<_>>());
    let entries = sums.keys().zip(values).map(|(&(row, col), value)| (row, col, value)).collect();
    let expected = Matrix { shape: (a.shape.0, b.shape.1), entries };
    assert_csr(&product, &expected)?;
    assert_csr(&ProductPlan::new(&-&left, &right)?.multiply(&left, &right)?, &expected)
}

#[test]
fn every_named_matrix_multiplies_with_a_scattered_one() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| {
        let shape = (matrix.shape.1, 50);
        check_product(
            matrix,
            &if shape.0 == 0 { dense(shape) } else { scattered(shape, 2 * shape.0) },
        )
    })
}

#[test]
fn random_matrices_of_every_type_multiply() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(6, &|matrix, rng| {
            let cols = 1 << rng.usize(..20);
            check_product(matrix, &scattered((matrix.shape.1, cols), rng.usize(1..400)))
        })
    }
    for_each_type!(check)
}

#[test]
fn empty_sides_and_empty_last_rows_give_valid_offsets() -> Result<()> {
    check_product(&dense::<f64>((0, 2)), &dense((2, 2)))?;
    check_product(&dense::<f64>((2, 0)), &dense((0, 2)))?;
    check_product(&dense::<f64>((2, 20)), &with_pattern((20, 2), []))?;
    check_product(
        &with_row_lengths::<f64>(30, &[20, 2, 0, 0]),
        &with_row_lengths(9, &[&[3; 15][..], &[0; 15]].concat()),
    )?;
    assert_csr(&(&upload(&parse("1 1"))? * &upload(&parse("0 2; 3 0"))?), &parse("3 2"))
}

#[test]
fn terms_that_cancel_leave_an_entry() -> Result<()> {
    assert_csr(&(&upload(&parse("1 1"))? * &upload(&parse("1; -1"))?), &row_of(&[0.0]))
}

/// The diagonal, and so many entries of the middle row.
fn arrow(side: usize, long_row: usize) -> Matrix<f64> {
    with_pattern(
        (side, side),
        (0..side).map(|i| (i, i)).chain((0..long_row).map(|col| (side / 2, col))),
    )
}

#[test]
fn an_arrow_times_its_transpose_is_right_around_each_limit() -> Result<()> {
    // The lists and the terms of a merged row, a wave, a task's entries, a tree, and a piece.
    for limit in [8, 12, 16, 32, 48, 64, 96, 125, 249, 497, 1024] {
        for length in limit - 1..=limit + 1 {
            println!("a row of {length}");
            check_product(&arrow(length, length), &arrow(length, length).transpose())?;
            check_product(&parse("1"), &dense((1, length)))?;
        }
    }
    (8191..=8193)
        .try_for_each(|length| check_product(&dense((1, length)), &arrow(length, 9).transpose()))
}

#[test]
fn rows_of_any_width_and_clustering_find_their_columns() -> Result<()> {
    let factors = dense::<f64>((2, 12));
    let lists = |cols, col: &dyn Fn(usize, usize) -> usize| {
        with_pattern((12, cols), (0..12 * 250).map(|k| (k % 12, col(k % 12, k / 12))))
    };
    check_product(&factors, &scattered((12, MAX_SIDE), 700))?;
    check_product(&factors, &scattered((12, MAX_SIDE), 1900))?;
    check_product(&factors, &scattered((12, 150_000), 5000))?;
    // Many neighbouring words and one far away, which share two roots of a tree.
    check_product(
        &factors,
        &lists(MAX_SIDE, &|list, k| if k == 0 { MAX_SIDE - 1 } else { 40 * k + list }),
    )?;
    check_product(&factors, &lists(MAX_SIDE, &|list, k| (list << 27) + 33 * k))?;
    check_product(&dense::<f64>((5, 3)), &widest(3))
}

#[test]
fn lists_that_many_rows_use_are_packed_into_words() -> Result<()> {
    let factors = dense::<f64>((9, 20));
    for (cols, step) in [(300, 10), (100_000, 4999), (MAX_SIDE, 100_000_001)] {
        let runs = (0..20 * 90).map(|k| (k / 90, (k / 90 + k % 90 / 30 * 7) % 20 * step + k % 30));
        check_product(&factors, &with_pattern((20, cols), runs))?;
    }
    Ok(())
}

#[test]
fn a_narrow_row_of_many_terms_is_shared_among_waves() -> Result<()> {
    check_product(&dense::<f64>((1, 300)), &scattered((300, 9000), 40_000))
}

#[test]
fn a_very_long_row_is_cut_into_pieces_among_short_ones() -> Result<()> {
    let a = with_row_lengths::<f32>(20_000, &[3, 0, 17_000, 40, 0]);
    check_product(&a, &scattered((20_000, 7), 15_000))
}

#[test]
fn a_plan_takes_any_matrices_that_fit_its_patterns() -> Result<()> {
    let (a, b) = (upload(&parse("1 2; 0 3"))?, upload(&parse("1 0; 4 5"))?);
    let plan = ProductPlan::new(&a, &b)?;
    assert_eq!(
        plan.multiply(&DeviceCsr::identity(2)?, &b)?.values().to_vec()?,
        [1.0, 0.0, 4.0, 5.0]
    );
    assert_fails!(plan.multiply(&b, &a), PatternMismatch, "row 1, column 0");
    assert_fails!(a.mul_sparse(&upload(&parse("1 2 3"))?), ShapeMismatch, "2x2", "1x3");
    Ok(())
}

#[test]
fn a_dense_matrix_multiplies_a_sparse_one() -> Result<()> {
    let (x, a) =
        (DeviceMatrix::upload((2, 2), &numbers("1 2 3 4"))?, upload(&parse("1 0 5; 0 -1 10"))?);
    assert_eq!(((&x * &a).shape(), (&x * &a).to_vec()?), ((2, 3), numbers("1 -2 25 3 -4 55")));
    assert_fails!(x.mul_sparse(&a.transpose()?), ShapeMismatch, "2x2", "3x2");
    Ok(())
}

#[test]
fn the_kronecker_product_has_a_copy_for_each_entry() -> Result<()> {
    fn check_kron<T: Scalar>(a: &Matrix<T>, b: &Matrix<T>) -> Result<()> {
        let (a, b) = (whole(a), whole(b));
        let copy = |&(i, j, x): &(usize, usize, T)| {
            b.entries.iter().map(move |&(k, l, y)| (i * b.shape.0 + k, j * b.shape.1 + l, x * y))
        };
        let expected = Matrix::new(
            (a.shape.0 * b.shape.0, a.shape.1 * b.shape.1),
            a.entries.iter().flat_map(copy).collect(),
        );
        assert_same(&upload(&a)?.kron(&upload(&b)?)?, &expected)
    }
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(3, &|matrix, rng| {
            check_kron(matrix, &scattered((4, 7), rng.usize(1..12)))
        })
    }
    for_each_type!(check)?;
    for_each_matrix::<f64>(&|matrix| check_kron(&parse("0 1; 0 0; 0.5 1"), matrix))?;
    check_kron(&dense::<f64>((0, 2)), &dense((2, 2)))?;
    let wide = DeviceCsr::<f64>::zeros((1, 1 << 16))?;
    assert_fails!(wide.kron(&wide), ShapeTooLarge, "4294967296");
    Ok(())
}
