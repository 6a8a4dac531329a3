//! Single entries, the diagonal, scaling, sums along rows, norms, casts and comparisons.

use std::sync::Arc;

use gpusparse::algebra::MixedPrecision;
use gpusparse::{Complex32, Complex64, DeviceCsr, DeviceVector, Operator, Result, Scalar};

use super::{assert_same, whole};
use crate::optimize::structures;
use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::{Matrix, modulus, number};
use crate::support::{assert_fails, for_each_type};

fn counting<T: Scalar>(len: usize) -> Vec<T> {
    (0..len).map(|i| number((i % 5 + 1) as f64, (i % 3) as f64)).collect()
}

/// Each change first works on shared values, and then in place.
fn check_changes<T: Scalar>(matrix: &Matrix<T>) -> Result<()> {
    let (old, (rows, cols)) = (whole(matrix), matrix.shape);
    let (original, mut expected) = (upload(&old)?, old.clone());
    let (by_row, by_col, diagonal) =
        (counting::<T>(rows), counting::<T>(cols), counting::<T>(rows.min(cols)));
    let (mut scaled, mut shifted) = ([original.clone(), original.clone()], original.clone());
    for _ in 0..2 {
        scaled[0].scale_rows(&DeviceVector::upload(&by_row)?)?;
        scaled[1].scale_cols(&DeviceVector::upload(&by_col)?)?;
        shifted.shift_diagonal(number(3.0, 1.0))?;
    }
    for (actual, factors, is_by_row) in [(&scaled[0], by_row, true), (&scaled[1], by_col, false)] {
        let times = |&(row, col, value): &(usize, usize, T)| {
            let factor = factors[if is_by_row { row } else { col }];
            (row, col, value * factor * factor)
        };
        assert_same(actual, &Matrix::new(old.shape, old.entries.iter().map(times).collect()))?;
    }
    expected.entries.extend((0..diagonal.len()).map(|i| (i, i, number(6.0, 2.0))));
    assert_same(&shifted, &Matrix::new(old.shape, expected.entries))?;

    let (mut set, mut entries) = (original.clone(), old.filter(|it| it.0 != it.1).entries);
    set.set_diagonal(&DeviceVector::upload(&diagonal)?)?;
    entries.extend(diagonal.iter().enumerate().map(|(i, &value)| (i, i, value)));
    assert_same(&set, &Matrix::new(old.shape, entries))?;
    assert_csr(&original, &old)
}

fn check_sums<T: Scalar>(matrix: &Matrix<T>) -> Result<()> {
    let (matrix, csr) = (whole(matrix), upload(&whole(matrix))?);
    let close = |found: T::Real, exact: f64| {
        assert!((found.into() - exact).abs() <= 1e-5 * exact, "{found} for {exact}")
    };
    for (lines, sums, norm) in [
        (matrix.clone(), csr.row_sums()?, csr.norm_inf()?),
        (matrix.transpose(), csr.col_sums()?, csr.norm_1()?),
    ] {
        let (mut expected, mut sizes) = (vec![T::zero(); lines.shape.0], vec![0.0; lines.shape.0]);
        for (line, _, value) in lines.entries {
            expected[line] += value;
            sizes[line] += modulus(value);
        }
        assert_eq!(sums.to_vec()?, expected);
        close(norm, sizes.into_iter().fold(0.0, f64::max));
    }
    close(
        csr.norm_frobenius()?,
        matrix.values().into_iter().map(|it| modulus(it).powi(2)).sum::<f64>().sqrt(),
    );
    Ok(())
}

#[test]
fn every_named_matrix_is_scaled_shifted_and_summed() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| check_changes(matrix).and(check_sums(matrix)))
}

#[test]
fn random_matrices_of_every_type_are_scaled_shifted_and_summed() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(3, &|matrix, _| check_changes(matrix).and(check_sums(matrix)))
    }
    for_each_type!(check)
}

#[test]
fn single_entries_are_read_changed_and_added() -> Result<()> {
    let mut csr = upload(&parse("1 0 2; 0 0 3"))?;
    let before = csr.clone();
    assert_eq!([csr.get(0, 2)?, csr.get(0, 1)?, csr.get(1, 0)?], [Some(2.0), None, None]);
    csr.set(0, 2, 7.0)?;
    csr.set(1, 0, 8.0)?;
    assert_fails!(csr.get(2, 0), IndexOutOfRange, "row 2");
    assert_fails!(csr.set(0, 3, 1.0), IndexOutOfRange, "column 3");
    let three = DeviceVector::zeros(3)?;
    assert_fails!(csr.set_diagonal(&three), SizeMismatch);
    assert_fails!(csr.scale_rows(&three), SizeMismatch);
    assert_fails!(csr.scale_cols(&three.range(..2)?), SizeMismatch);
    assert_fails!(csr.set_values(&three), SizeMismatch);
    assert_csr(&csr, &parse("1 0 7; 8 0 3"))?;
    assert_csr(&before, &parse("1 0 2; 0 0 3"))
}

#[test]
fn the_values_leave_as_a_vector_and_come_back() -> Result<()> {
    let mut csr = upload(&parse("1 0 2"))?;
    let mut values = csr.values();
    values.scale(3.0)?;
    assert_csr(&csr, &parse("1 0 2"))?;
    csr.set_values(&values)?;
    csr.scale(2.0)?;
    assert_eq!(values.to_vec()?, [3.0, 6.0]);
    assert_csr(&csr, &parse("6 0 12"))
}

#[test]
fn a_change_never_writes_a_callers_arrays() -> Result<()> {
    let owner = Arc::new(upload(&parse("1 0 2"))?);
    let device = owner.device();
    // SAFETY: the owner keeps the arrays, and nothing writes them.
    let mut borrowed = unsafe {
        DeviceCsr::from_raw(&device, owner.as_raw()?, device.stream_handle()?, owner.clone())
    }?;
    borrowed.scale(2.0)?;
    assert_csr(&borrowed, &parse("2 0 4"))?;
    assert_csr(&owner, &parse("1 0 2"))
}

#[test]
fn casts_round_but_lose_nothing_else() -> Result<()> {
    let values = [0.1, -0.0, f64::INFINITY, 1e-60];
    let singles = upload(&row_of(&values))?.cast::<f32>()?;
    assert_csr(&singles, &row_of(&values.map(|it| it as f32)))?;
    let complex = singles.cast::<Complex64>()?;
    assert_csr(&complex, &row_of(&values.map(|it| Complex64::from(f64::from(it as f32)))))?;
    assert!(complex.cast::<Complex32>()?.cast::<f32>()? == singles);
    assert_fails!(upload(&row_of(&[1.0, 1e39, 1e40]))?.cast::<f32>(), LossyCast, "value 1", "f32");
    let z = upload(&row_of(&[Complex64::ONE, Complex64::new(2.0, 3.0)]))?;
    assert_fails!(z.cast::<f64>(), LossyCast, "value 1");
    assert_eq!(
        [z.values().real_part()?.to_vec()?, z.conjugate()?.values().imaginary_part()?.to_vec()?],
        [[1.0, 2.0], [0.0, -3.0]]
    );
    assert_eq!(singles.values().imaginary_part()?.to_vec()?, [0.0; 4]);
    Ok(())
}

#[test]
fn equality_and_symmetry_look_at_patterns_and_values() -> Result<()> {
    let of = |text| upload(&parse(text)).unwrap();
    assert!(of("1 2; 0 3") == of("1 2; 0 3"));
    for other in ["1 2; 0 4", "1 2; 3 0", "1 2 0; 0 3 0", "1 2; 0 NaN"] {
        assert!(of("1 2; 0 3") != of(other));
    }
    let symmetric =
        ["1 2; 2 0", "1 2; 3 0", "1 2; 0 1", "1 0"].map(|text| of(text).is_symmetric().unwrap());
    assert_eq!(symmetric, [true, false, false, false]);
    let z = upload(&Matrix::new((2, 2), vec![(0, 1, Complex64::I), (1, 0, -Complex64::I)]))?;
    assert!(z.is_hermitian()? && !z.is_symmetric()? && !(&z * Complex64::I).is_hermitian()?);
    Ok(())
}

#[test]
fn blocks_are_pruned_by_their_frobenius_norms() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let matrix = scattered::<T>((90, 70), 1500);
        for (sides, tol) in [((1, 1), 0.5), ((3, 2), 0.8), ((20, 20), 4.0)] {
            let block_of = |row: usize, col: usize| (row / sides.0, col / sides.1);
            let mut squares = std::collections::HashMap::new();
            matrix.entries.iter().for_each(|it| {
                *squares.entry(block_of(it.0, it.1)).or_insert(0.0) += modulus(it.2).powi(2)
            });
            let kept = matrix.filter(|it| squares[&block_of(it.0, it.1)] > tol * tol);
            assert!(kept.nnz() > 0 && kept.nnz() < matrix.nnz());
            assert_gebsr(
                &upload(&matrix)?.to_gebsr_with(sides)?.prune_blocks(T::real(tol))?,
                &kept,
                sides.into(),
            )?;
        }
        Ok(())
    }
    for_each_type!(check)?;
    let extremes =
        upload(&row_of(&[3e-200, 4e-200, 3e200, 4e200, 0.0, f64::NAN]))?.to_gebsr_with((1, 2))?;
    let kept = [4.9e-200, 5.1e-200, 4.9e200, 5.1e200]
        .map(|tol| extremes.prune_blocks(tol).unwrap().nnzb());
    assert_eq!(kept, [3, 2, 2, 1]);
    assert_fails!(extremes.prune_blocks(-1.0), InvalidTolerance);
    Ok(())
}

#[test]
fn single_precision_matrices_multiply_double_precision_vectors() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for matrix in structures::<T>() {
            let exact = whole(&matrix);
            let mut mixed = MixedPrecision::<T>::new(&upload(&matrix)?.cast()?)?;
            mixed.refresh(&upload(&exact)?.cast()?)?;
            println!("{mixed:?}");
            check_spmv(&mixed, &exact)?;
            check_spmm(&mixed, &exact, 4)?;
            assert!(mixed.diagonal()? == upload(&exact)?.diagonal()?);
        }
        Ok(())
    }
    check::<f64>().and(check::<Complex64>())
}

#[test]
fn references_boxes_and_arcs_are_operators() -> Result<()> {
    fn product(a: impl Operator<f64>) -> Result<Vec<f64>> {
        a.mul_vec(&DeviceVector::upload(&[1.0, 10.0])?)?.to_vec()
    }
    let csr = upload(&parse("1 2"))?;
    let boxed: Box<dyn Operator<f64>> = Box::new(csr.to_hyb(1)?);
    assert_eq!([product(&csr)?, product(boxed)?, product(Arc::new(csr))?], [[21.0]; 3]);
    Ok(())
}
