//! LSMR.

use gpusparse::solve::{Lsmr, from_fn};

use super::*;
use crate::support::catalogue::{parse, random_places};
use crate::support::checks::upload;
use crate::support::{assert_fails, for_each_type};

fn random_matrix<T: Scalar>(shape: (usize, usize)) -> Matrix<T> {
    let mut places = random_places(shape, 5 * shape.0.max(shape.1));
    places.extend((0..shape.0.min(shape.1)).map(|at| (at, at)));
    places.sort_unstable();
    places.dedup();
    let values = random_values::<T>(&mut Rng::with_seed(3), places.len());
    Matrix::new(
        shape,
        places.into_iter().zip(values).map(|((row, col), value)| (row, col, value)).collect(),
    )
}

/// Checks the usual pair of tests with the true Frobenius norm, and returns whether the first
/// holds.
#[track_caller]
fn check_minimum<T: Scalar>(
    a: &Matrix<T>,
    b: &DeviceVector<T>,
    x: &DeviceVector<T>,
) -> Result<bool> {
    let (r, mut gradient) = (residual_vector(a, b, x)?, vec![Complex64::ZERO; a.shape.1]);
    a.entries.iter().for_each(|&(row, col, value)| gradient[col] += widened(value).conj() * r[row]);
    let size = norm(&a.values().into_iter().map(widened).collect::<Vec<_>>());
    let (b_norm, x_norm): (f64, f64) = (b.norm()?.into(), x.norm()?.into());
    let tolerance = 1.05 * default_tolerance::<T>();
    let is_solution = norm(&r) <= tolerance * (b_norm + size * x_norm);
    assert!(is_solution || norm(&gradient) <= tolerance * size * norm(&r));
    Ok(is_solution)
}

#[test]
fn tall_and_wide_systems_of_every_type_reach_their_minimum() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for shape in [(40, 9), (9, 40)] {
            let (a, b, mut x) =
                (random_matrix::<T>(shape), random_vector(shape.0)?, DeviceVector::zeros(shape.1)?);
            let report = Lsmr::new().solve(&upload(&a)?.to_hyb(2)?, &b, &mut x)?;
            assert_eq!(check_minimum(&a, &b, &x)?, shape.0 < shape.1);
            assert!(
                report.iterations <= 12 && (residual(&a, &b, &x)? - report.residual).abs() < 1e-5
            );
            assert!((report.history[report.iterations] - report.residual).abs() < 1e-5);
        }
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn a_deficient_rank_gives_the_shortest_x_and_an_unreachable_b_none() -> Result<()> {
    let (a, mut x) = (upload(&parse("1 1 0; 1 1 0"))?, DeviceVector::zeros(3)?);
    Lsmr::new().solve(&a, &DeviceVector::upload(&[1.0, 3.0])?, &mut x)?;
    assert!((&x - DeviceVector::upload(&[1.0, 1.0, 0.0])?).norm()? < 1e-12);
    x.fill(0.0)?;
    let report = Lsmr::new().solve(&a, &DeviceVector::upload(&[1.0, -1.0])?, &mut x)?;
    assert_eq!((report.iterations, report.residual, x.norm()?), (0, 1.0, 0.0));
    Ok(())
}

#[test]
fn a_first_guess_and_any_size_of_the_matrix_work() -> Result<()> {
    for size in [1.0, 1e60, 1e-60] {
        let (a, b) = (random_matrix::<f64>((30, 6)).map(|it| it * size), random_vector(30)?);
        let mut x = random_vector::<f64>(6)?.divided(size)?;
        assert!(Lsmr::new().solve(&upload(&a)?, &b, &mut x)?.iterations <= 7);
        check_minimum(&a, &b, &x)?;
    }
    Ok(())
}

#[test]
fn a_closure_needs_its_adjoint() -> Result<()> {
    let (a, b, mut x) =
        (random_matrix::<Complex64>((12, 4)), random_vector(12)?, DeviceVector::zeros(4)?);
    let (csr, one, zero) = (upload(&a)?, Complex64::ONE, Complex64::ZERO);
    let (adjoint, forward) = (csr.adjoint()?, from_fn((12, 4), |x, y| csr.spmv(one, x, zero, y)));
    assert_fails!(Lsmr::new().solve(&forward, &b, &mut x), NoAdjoint, "with_adjoint");
    Lsmr::new().solve(&forward.with_adjoint(|x, y| adjoint.spmv(one, x, zero, y)), &b, &mut x)?;
    check_minimum(&a, &b, &x)?;
    let spoilt = Lsmr::new().solve(&csr.scaled(one * f64::NAN)?, &b, &mut x);
    assert_eq!(failure(spoilt).0, Reason::NotFinite);
    Ok(())
}
