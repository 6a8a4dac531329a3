//! The operator that `optimize` picks.

use fastrand::Rng;
use gpusparse::{DeviceMatrix, DeviceVector, Optimized, OptimizedFormat, Result, Scalar};

use crate::advice::with_strays;
use crate::refresh::part_of;
use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::for_each_type;
use crate::support::reference::Matrix;

/// A five-point stencil, whose rows at the edges of the grid lack some neighbours.
pub fn stencil<T: Scalar>(side: usize) -> Matrix<T> {
    let band = banded(side * side, &[-(side as isize), -1, 0, 1, side as isize]);
    band.filter(|&(row, col, _)| row / side == col / side || row % side == col % side)
}

/// Checks the products of the optimized matrix, and that its format is the same each time.
pub fn check_optimized<T: Scalar>(matrix: &Matrix<T>) -> Result<OptimizedFormat> {
    let optimized = upload(matrix)?.optimize()?;
    println!("{:?} as {}", matrix.shape, optimized.format());
    assert_eq!(upload(matrix)?.optimize()?.format(), optimized.format());
    check_spmv(&optimized, matrix)?;
    check_spmm(&optimized, matrix, 2)?;
    assert_bits(
        "diagonal",
        &optimized.diagonal()?.to_vec()?,
        &upload(matrix)?.diagonal()?.to_vec()?,
    );
    check_new_values(optimized.clone(), matrix)?;
    assert_eq!(optimized.nnz(), matrix.nnz());
    assert_csr(&optimized.to_csr()?, matrix)?;
    Ok(optimized.format())
}

/// Refreshes from a part of the pattern, then twice from an equal one.
fn check_new_values<T: Scalar>(mut optimized: Optimized<T>, old: &Matrix<T>) -> Result<()> {
    let ((part, whole), format) = (part_of(old), optimized.format());
    optimized.refresh(&upload(&part)?)?;
    check_spmv(&optimized, &whole)?;
    let mut csr = upload(old)?;
    for new in [whole, with_fragile_values(old)] {
        csr.update_from(&new.to_sprs())?;
        optimized.refresh(&csr)?;
        assert_csr(&optimized.to_csr()?, &new)?;
    }
    assert_eq!(optimized.format(), format);
    Ok(())
}

/// With infinities and NaN in `x`, each row must give what its stored entries alone give.
pub fn check_non_finite(matrix: &Matrix<f64>) -> Result<()> {
    // With small integers, the order of a sum does not matter.
    let matrix = matrix.map(|value| (4.0 * value).round());
    let optimized = upload(&matrix)?.optimize()?;
    let mut rng = Rng::with_seed(8);
    let element = |col| match rng.u8(..60) {
        _ if col == 0 || col == matrix.shape.1 - 1 => f64::NAN,
        0 => f64::INFINITY,
        1 => f64::NEG_INFINITY,
        2 => f64::NAN,
        small => f64::from(small),
    };
    let x: Vec<f64> = (0..matrix.shape.1).map(element).collect();
    let mut expected = vec![0.0; matrix.shape.0];
    for &(row, col, value) in &matrix.entries {
        expected[row] += value * x[col];
    }
    let by_vector = optimized.mul_vec(&DeviceVector::upload(&x)?)?.to_vec()?;
    let twice: Vec<f64> = x.iter().flat_map(|&element| [element; 2]).collect();
    let by_matrix = optimized.mul_mat(&DeviceMatrix::upload((x.len(), 2), &twice)?)?.to_vec()?;
    let by_matrix = by_matrix.into_iter().step_by(2).collect();
    for y in [by_vector, by_matrix] {
        let is_wrong = |&i: &usize| y[i] != expected[i] && !(y[i].is_nan() && expected[i].is_nan());
        assert_eq!((0..expected.len()).find(is_wrong), None, "as {}", optimized.format());
    }
    Ok(())
}

/// Matrices with regular rows, exact blocks, nearly full blocks, half-full ones and no structure.
pub fn structures<T: Scalar>() -> [Matrix<T>; 6] {
    [
        stencil(23),
        blocked((40, 40), (3, 3), 200),
        blocked((5, 6), (16, 16), 8),
        blocked((40, 40), (4, 4), 100).filter(|&(row, col, _)| (row + 3 * col) % 101 != 0),
        blocked((40, 40), (4, 4), 100).filter(|&(row, col, _)| (row + col) % 2 != 0),
        with_row_lengths(70_000, &[4, 0, 300, 9, 1, 1, 40, 2]),
    ]
}

#[test]
fn every_structure_multiplies_in_every_type() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        structures::<T>().iter().try_for_each(|matrix| check_optimized(matrix).map(drop))
    }
    for_each_type!(check)
}

/// What a matrix gets that 16-bit indices suit.
pub fn short_csr() -> Result<OptimizedFormat> {
    let is_cpu = gpusparse::Device::current()? == gpusparse::Device::cpu();
    Ok(if is_cpu { OptimizedFormat::Csr } else { OptimizedFormat::ShortCsr })
}

#[test]
fn the_format_follows_the_structure() -> Result<()> {
    use OptimizedFormat::{Csr, Gebsr, Stencil};
    let expected = [
        Stencil { diagonals: 5 },
        Gebsr((3, 3).into()),
        Gebsr((16, 16).into()),
        Gebsr((4, 4).into()),
        short_csr()?,
        Csr,
    ];
    for (matrix, format) in structures::<f64>().iter().zip(expected) {
        assert_eq!(upload(matrix)?.optimize()?.format(), format);
    }
    Ok(())
}

#[test]
fn bands_of_any_width_and_shape_are_right_with_holes_and_strays() -> Result<()> {
    for count in [8, 9, 31, 32, 33, 65] {
        let diagonals: Vec<isize> = (0..count).map(|k| k - count / 2).collect();
        let band = banded::<f64>(150, &diagonals).filter(|&(row, col, _)| (row + col) % 47 != 0);
        check_non_finite(&band)?;
    }
    let band = banded::<f64>(300, &[-7, 0, 1, 30]);
    for shape in [(300, 280), (260, 300)] {
        let entries = band.filter(|&(row, col, _)| row < shape.0 && col < shape.1).entries;
        check_optimized(&Matrix { shape, entries })?;
    }
    check_non_finite(&with_strays(&banded(3000, &[-1, 0, 1]), 1))
}

#[test]
fn short_indices_are_right_where_only_some_rows_use_few_enough_pages() -> Result<()> {
    // Each row is one group's work, and reaches both ends of so many pages of 4096 columns.
    let paged = |pages: &[usize]| {
        let col = |pages: usize, k: usize| (17 - pages + k % pages) * 4096 + (3584 + k) % 4096;
        let row = |(row, &pages)| (0..895).map(move |k| (row, col(pages, k)));
        with_pattern::<f64>((2000, 17 * 4096), pages.iter().enumerate().flat_map(row))
    };
    assert_eq!(check_optimized(&paged(&[16, 3, 17, 15, 16, 17, 2]))?, short_csr()?);
    assert_eq!(check_optimized(&paged(&[17, 16, 17]))?, OptimizedFormat::Csr);
    Ok(())
}

#[test]
fn an_infinity_or_nan_in_x_reaches_only_the_rows_that_store_its_column() -> Result<()> {
    structures().iter().try_for_each(check_non_finite)
}

#[test]
fn the_operator_keeps_its_values_when_its_source_changes() -> Result<()> {
    for matrix in structures::<f64>() {
        let mut csr = upload(&matrix)?;
        let optimized = csr.optimize()?;
        csr.update_from(&matrix.map(|_| 9.0).to_sprs())?;
        check_spmv(&optimized, &matrix)?;
    }
    Ok(())
}

#[test]
fn an_entry_with_the_very_bits_of_a_hole_is_still_an_entry() -> Result<()> {
    let mut matrix =
        blocked::<f64>((9, 9), (4, 4), 20).filter(|it| it.0 * it.1 % 41 != 7).map(|_| 1.0);
    matrix.entries[0].2 = f64::from_bits(0x7ff4_a5c3 << 32);
    let optimized = upload(&matrix)?.optimize()?;
    assert_eq!(optimized.format(), OptimizedFormat::Gebsr((4, 4).into()));
    assert!(optimized.mul_vec(&vec![1.0; 36].into())?.to_vec()?[matrix.entries[0].0].is_nan());
    assert_eq!(optimized.to_csr()?.nnz(), matrix.nnz());
    Ok(())
}
