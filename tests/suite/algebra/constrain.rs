//! Dirichlet conditions.

use fastrand::Rng;
use gpusparse::{DeviceVector, Result, Scalar};

use super::{assert_same, whole};
use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::{Matrix, number};
use crate::support::{assert_fails, for_each_type};

#[test]
fn fixed_unknowns_lose_their_rows_and_columns_and_move_their_terms() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let (side, rng) = (700, &mut Rng::with_seed(3));
        let diagonal = banded::<T>(side, &[0]).map(|_| number(9.0, 1.0));
        let mut matrix = Matrix::new(
            (side, side),
            [whole(&scattered((side, side), 2500)).entries, diagonal.entries].concat(),
        );
        let unknowns: Vec<usize> = (0..150).map(|_| rng.usize(..side)).collect();
        let values: Vec<T> = (0..150).map(|k| number(k as f64, 1.0)).collect();
        let (mut csr, mut b) = (upload(&matrix)?, DeviceVector::upload(&vec![T::one(); side])?);
        csr.constrain(&unknowns, &values, &mut b)?;

        let (mut given, mut expected) = (vec![None; side], vec![T::one(); side]);
        unknowns.iter().zip(values).for_each(|(&unknown, value)| given[unknown] = Some(value));
        for (row, col, entry) in &mut matrix.entries {
            match (given[*row], given[*col]) {
                (None, None) => {}
                (Some(value), _) if row == col => expected[*row] = *entry * value,
                (Some(_), _) => *entry = T::zero(),
                (None, Some(value)) => expected[*row] -= std::mem::take(entry) * value,
            }
        }
        assert_eq!(b.to_vec()?, expected);
        assert_same(&csr, &matrix)
    }
    for_each_type!(check)
}

#[test]
fn a_zero_on_the_diagonal_takes_the_scale_of_the_others() -> Result<()> {
    let matrix = Matrix::new((2, 2), vec![(0, 0, 6.0), (0, 1, 1.0), (1, 0, 1.0), (1, 1, 0.0)]);
    let (mut csr, mut b) = (upload(&matrix)?, DeviceVector::zeros(2)?);
    csr.constrain(&[1], &DeviceVector::upload(&[5.0])?, &mut b)?;
    assert_eq!((csr.values().to_vec()?, b.to_vec()?), (numbers("6 0 0 3"), numbers("-5 15")));
    Ok(())
}

#[test]
fn what_does_not_fit_is_an_error_that_changes_nothing() -> Result<()> {
    let matrix = parse("2 1; 1 0");
    let (mut csr, mut b) = (upload(&matrix)?, DeviceVector::upload(&[3.0, 4.0])?);
    assert_fails!(csr.constrain(&[0, 1], &[1.0, 1.0], &mut b), MissingDiagonal, "row 1");
    assert_fails!(csr.constrain(&[2], &[1.0], &mut b), IndexOutOfRange, "unknown 2");
    assert_fails!(csr.constrain(&[0], &[1.0, 1.0][..], &mut b), SizeMismatch, "values");
    assert_fails!(csr.constrain(&[0], &[1.0], &mut DeviceVector::zeros(3)?), SizeMismatch, "b");
    assert_fails!(upload(&parse("1 2"))?.constrain(&[0], &[1.0], &mut b), NotSquare);
    assert_eq!(b.to_vec()?, [3.0, 4.0]);
    assert_csr(&csr, &matrix)
}
