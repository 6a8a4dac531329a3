//! The Krylov methods and the solver that chooses, judged by residuals computed on the host.

mod choosing;
mod failures;
mod least_squares;
mod methods;
mod multigrid;
mod problems;
mod watching;

use fastrand::Rng;
use gpusparse::solve::{BiCgStab, Cg, Gmres, LinearMap, Minres, Reason, Report};
use gpusparse::{Complex64, DeviceVector, Error, Result, Scalar};

use crate::support::checks::random_values;
use crate::support::reference::{Matrix, number, to_f64};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    Cg,
    Minres,
    BiCgStab,
    Gmres,
    Flexible,
}

const METHODS: [Method; 5] =
    [Method::Cg, Method::Minres, Method::BiCgStab, Method::Gmres, Method::Flexible];

impl Method {
    fn solve<T: Scalar, A, M>(
        self,
        tolerance: f64,
        (a, m): (&(impl LinearMap<T, A> + ?Sized), &(impl LinearMap<T, M> + ?Sized)),
        b: &DeviceVector<T>,
        x: &mut DeviceVector<T>,
    ) -> Result<Report> {
        match self {
            Self::Cg => Cg::new().tolerance(tolerance).solve(a, m, b, x),
            Self::Minres => Minres::new().tolerance(tolerance).solve(a, m, b, x),
            Self::BiCgStab => BiCgStab::new().tolerance(tolerance).solve(a, m, b, x),
            Self::Gmres => Gmres::new().tolerance(tolerance).solve(a, m, b, x),
            Self::Flexible => Gmres::new().flexible().tolerance(tolerance).solve(a, m, b, x),
        }
    }
}

fn default_tolerance<T: Scalar>() -> f64 {
    if size_of::<T::Real>() == 4 { 1e-5 } else { 1e-8 }
}

/// Five points on a grid. The coupling to the next point is `ahead`, and that back is `behind`.
pub fn grid<T: Scalar>(
    side: usize,
    diagonal: impl Fn(usize) -> f64,
    [ahead, behind]: [T; 2],
) -> Matrix<T> {
    let mut entries = Vec::new();
    for at in 0..side * side {
        entries.push((at, at, number(diagonal(at), 0.0)));
        let next = [(at % side + 1 < side, at + 1), (at / side + 1 < side, at + side)];
        for (_, next) in next.into_iter().filter(|it| it.0) {
            entries.extend([(at, next, ahead), (next, at, behind)]);
        }
    }
    Matrix::new((side * side, side * side), entries)
}

/// Hermitian and positive definite, with an uneven diagonal.
fn definite<T: Scalar>(side: usize) -> Matrix<T> {
    grid(side, |at| 4.5 + (at % 7) as f64, [number(-1.0, 0.3), number(-1.0, -0.3)])
}

fn unsymmetric<T: Scalar>(side: usize) -> Matrix<T> {
    grid(side, |at| 4.5 + (at % 7) as f64, [number(-0.4, 0.2), number(-1.6, 0.1)])
}

fn laplacian<T: Scalar>(side: usize) -> Matrix<T> {
    grid(side, |_| 4.0, [-T::one(); 2])
}

/// The Laplacian of an insulated square, whose rows add up to 0.
fn neumann(side: usize) -> Matrix<f64> {
    let neighbours = |at: usize| f64::from(u8::from(at > 0) + u8::from(at + 1 < side));
    grid(side, |at| neighbours(at % side) + neighbours(at / side), [-1.0; 2])
}

fn random_vector<T: Scalar>(len: usize) -> Result<DeviceVector<T>> {
    DeviceVector::upload(&random_values::<T>(&mut Rng::with_seed(len as u64), len))
}

fn widened<T: Scalar>(value: T) -> Complex64 {
    Complex64::new(to_f64(value).0, to_f64(value).1)
}

fn norm(vector: &[Complex64]) -> f64 {
    vector.iter().map(|it| it.norm()).fold(0.0, f64::hypot)
}

fn residual_vector<T: Scalar>(
    a: &Matrix<T>,
    b: &DeviceVector<T>,
    x: &DeviceVector<T>,
) -> Result<Vec<Complex64>> {
    let (mut r, x): (Vec<_>, _) = (b.to_vec()?.into_iter().map(widened).collect(), x.to_vec()?);
    a.entries.iter().for_each(|&(row, col, value)| r[row] -= widened(value) * widened(x[col]));
    Ok(r)
}

fn residual<T: Scalar>(a: &Matrix<T>, b: &DeviceVector<T>, x: &DeviceVector<T>) -> Result<f64> {
    Ok(norm(&residual_vector(a, b, x)?)
        / norm(&b.to_vec()?.into_iter().map(widened).collect::<Vec<_>>()))
}

/// The device computes its residual in `T`, which may move the last digits of the tolerance.
#[track_caller]
fn assert_solved<T: Scalar>(
    a: &Matrix<T>,
    b: &DeviceVector<T>,
    x: &DeviceVector<T>,
    report: &Report,
) -> Result<()> {
    let (found, tolerance) = (residual(a, b, x)?, default_tolerance::<T>());
    assert!(
        report.residual <= tolerance && (found - report.residual).abs() <= 0.05 * tolerance,
        "{found:e}, but {report}"
    );
    assert_eq!(report.history.len(), report.iterations + 1);
    Ok(())
}

/// The reason, the iterations and the residual.
#[track_caller]
fn failure(result: Result<impl std::fmt::Debug>) -> (Reason, usize, f64) {
    match result {
        Err(Error::NotConverged { reason, iterations, residual, .. }) => {
            (reason, iterations, residual)
        }
        other => panic!("expected NotConverged, got {other:?}"),
    }
}
