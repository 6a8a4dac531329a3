//! Transposes and adjoints.

use gpusparse::{Complex64, Device, DeviceMatrix, Result, Scalar};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::for_each_type;
use crate::support::reference::Matrix;

#[test]
fn every_named_matrix_transposes_with_sorted_rows() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| assert_csr(&upload(matrix)?.transpose()?, &matrix.transpose()))
}

#[test]
fn random_matrices_of_every_type_transpose_and_only_the_adjoint_conjugates() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(8, &|matrix, _| check_transpose(matrix))
    }
    for_each_type!(check)
}

#[test]
fn a_transpose_moves_signed_zeros_subnormals_and_nan_bit_for_bit() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let matrix = with_fragile_values::<T>(&scattered((20, 300), 200));
        assert_csr(&upload(&matrix)?.transpose()?, &matrix.transpose())
    }
    for_each_type!(check)
}

#[test]
fn transposes_are_right_across_sort_tiles_and_digit_passes() -> Result<()> {
    let cases = [
        (70, 3839),
        (256, 3840),
        (2047, 3841),
        (2048, 7680),
        (2049, 7681),
        (4096, 31_000),
        (65_536, 4096),
        (65_537, 4097),
    ];
    for (cols, nnz) in cases {
        println!("{cols} columns, {nnz} entries");
        let mut lengths = vec![50; nnz / 50];
        lengths.push(nnz % 50);
        let mut matrix = with_row_lengths::<f32>(cols, &lengths);
        // The last column needs the highest bit of the key.
        matrix.entries[49].1 = cols - 1;
        assert_csr(&upload(&matrix)?.transpose()?, &matrix.transpose())?;
    }
    Ok(())
}

#[test]
fn buckets_of_columns_may_be_empty_or_hold_nearly_everything() -> Result<()> {
    let crowded = (0..4000).flat_map(|row| [(row, 2048), (row, 2049 + row % 7), (row, 4095)]);
    let matrix = with_pattern::<Complex64>((4000, 8193), crowded.chain([(7, 8192)]));
    assert_csr(&upload(&matrix)?.transpose()?, &matrix.transpose())
}

fn symmetric<T: Scalar>(matrix: &Matrix<T>) -> Matrix<T> {
    let places = matrix.entries.iter().flat_map(|&(row, col, _)| [(row, col), (col, row)]);
    with_pattern(matrix.shape, places)
}

fn shares_its_pattern_with_its_transpose<T: Scalar>(matrix: &Matrix<T>) -> Result<bool> {
    let csr = upload(matrix)?;
    let transposed = csr.transpose()?;
    Ok(transposed.as_raw()?.col_indices == csr.as_raw()?.col_indices)
}

#[test]
fn a_mesh_keeps_its_symmetric_pattern_and_moves_only_values() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let stencil = banded::<T>(500, &[-40, -1, 0, 1, 40]);
        let with_empty_rows = stencil.filter(|&(row, col, _)| row % 7 != 3 && col % 7 != 3);
        let blocks = symmetric(&blocked((30, 30), (3, 3), 90));
        // The CPU's kernels, which the mock runs too, sort blocks sooner than they search them.
        let sorts = ["cpu", "mock"].contains(&Device::current()?.to_string().as_str());
        for (matrix, shares) in [(blocks, !sorts), (with_empty_rows, true), (stencil, true)] {
            assert_eq!(shares_its_pattern_with_its_transpose(&matrix)?, shares);
            check_transpose(&matrix)?;
            let fragile = with_fragile_values(&matrix);
            assert_csr(&upload(&fragile)?.transpose()?, &fragile.transpose())?;
        }
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn symmetric_patterns_of_any_density_transpose() -> Result<()> {
    for (side, draws) in [(2, 1), (40, 100), (60, 2000), (3000, 2000), (140, 30_000)] {
        check_transpose(&symmetric(&scattered::<f64>((side, side), draws)))?;
    }
    Ok(())
}

#[test]
fn one_entry_without_a_mirror_is_noticed_wherever_it_is() -> Result<()> {
    // There are more entries than samples, so only the full pass sees most of these.
    let stencil = banded::<f32>(2500, &[-40, -1, 0, 1, 40]);
    for gone in [(0, 1), (0, 40), (700, 699), (1300, 1340), (2499, 2459), (2499, 2498)] {
        let matrix = stencil.filter(|&(row, col, _)| (row, col) != gone);
        assert_csr(&upload(&matrix)?.transpose()?, &matrix.transpose())?;
    }
    Ok(())
}

#[test]
fn an_entry_whose_mirror_would_be_in_an_empty_row_is_noticed() -> Result<()> {
    let stencil = banded::<f64>(2500, &[-40, -1, 0, 1, 40]);
    for (empty, kept) in [(0, 1), (1300, 1260), (2499, 2498)] {
        let matrix = stencil.filter(|&(row, col, _)| row != empty && (col != empty || row == kept));
        assert_csr(&upload(&matrix)?.transpose()?, &matrix.transpose())?;
    }
    Ok(())
}

#[test]
fn dense_matrices_transpose_across_tiles() -> Result<()> {
    for (rows, cols) in [(0, 3), (1, 70), (32, 32), (33, 65), (129, 2)] {
        let matrix = dense::<f64>((rows, cols));
        let transposed = DeviceMatrix::upload(matrix.shape, &matrix.values())?.transpose()?;
        assert_eq!(transposed.shape(), (cols, rows));
        assert_bits("elements", &transposed.to_vec()?, &matrix.transpose().values());
    }
    Ok(())
}

#[test]
fn runs_of_empty_rows_may_start_and_end_anywhere() -> Result<()> {
    let cols = [0, 1, 255, 511, 512, 768, 1025, 1278, 1535, 1536, 1793, 40_000, 40_255, 40_256];
    for (first, width) in [(0, 40_257), (0, 40_511), (3, 40_704), (5, 70_000)] {
        check_transpose(&with_pattern::<f32>(
            (2, width),
            cols[first..].iter().map(|&col| (col % 2, col)),
        ))?;
    }
    Ok(())
}
