//! Matrices that are made on the device, and dense ones.

use gpusparse::{DeviceCsr, DeviceMatrix, DeviceVector, Result, Scalar};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::Matrix;
use crate::support::{assert_fails, for_each_type};

fn check_dense<T: Scalar>(matrix: &Matrix<T>) -> Result<()> {
    let matrix = with_fragile_values(matrix);
    let mut elements = vec![T::zero(); matrix.shape.0 * matrix.shape.1];
    matrix
        .entries
        .iter()
        .for_each(|&(row, col, value)| elements[row * matrix.shape.1 + col] = value);
    let dense = upload(&matrix)?.to_dense()?;
    assert_eq!(dense.shape(), matrix.shape);
    assert_bits("elements", &dense.to_vec()?, &elements);
    assert_csr(
        &DeviceCsr::from_dense(&DeviceMatrix::upload(matrix.shape, &elements)?)?,
        &matrix.compress(0.0),
    )
}

#[test]
fn every_named_matrix_goes_to_dense_and_back() -> Result<()> {
    for_each_matrix::<f64>(&check_dense)
}

#[test]
fn random_matrices_of_every_type_go_to_dense_and_back() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(4, &|matrix, _| check_dense(matrix))
    }
    for_each_type!(check)
}

#[test]
fn the_identity_a_diagonal_and_zeros_have_just_their_entries() -> Result<()> {
    for side in [0, 1, 1024, 1500] {
        let diagonal = banded::<f64>(side, &[0]);
        assert_csr(&DeviceCsr::identity(side)?, &diagonal.map(|_| 1.0))?;
        assert_csr(
            &DeviceCsr::from_diagonal(&DeviceVector::upload(&diagonal.values())?)?,
            &diagonal,
        )?;
        assert_csr(&DeviceCsr::<f32>::zeros((side, 3))?, &with_pattern((side, 3), []))?;
    }
    assert_fails!(DeviceCsr::<f64>::identity(1 << 31), ShapeTooLarge);
    assert_fails!(DeviceCsr::<f64>::zeros((1 << 20, MAX_SIDE))?.to_dense(), OutOfMemory);
    Ok(())
}
