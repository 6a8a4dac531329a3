//! Transposes and adjoints.

use gpusparse::{DeviceMatrix, Result, Scalar};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::for_each_type;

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
    let cases = [(256, 2047), (257, 2048), (70, 2049), (65_536, 4096), (65_537, 4097), (600, 8300)];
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
fn dense_matrices_transpose_across_tiles() -> Result<()> {
    for (rows, cols) in [(0, 3), (1, 70), (32, 32), (33, 65), (129, 2)] {
        let matrix = dense::<f64>((rows, cols));
        let transposed = DeviceMatrix::upload(matrix.shape, &matrix.values())?.transpose()?;
        assert_eq!(transposed.shape(), (cols, rows));
        assert_bits("elements", &transposed.to_vec()?, &matrix.transpose().values());
    }
    Ok(())
}
