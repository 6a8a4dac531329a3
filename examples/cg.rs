//! Solves `A x = b` by conjugate gradients with a Jacobi preconditioner, all on the device.
//! `A` must be symmetric, or Hermitian, and positive definite.
//!
//! ```sh
//! cargo run --release --example cg [matrix.mtx]
//! ```

mod common {
    pub mod exit;
    pub mod input;
}

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use common::exit::{Outcome, exit_code};
use common::input::{Input, first_argument};
use gpusparse::{DeviceCsr, DeviceVector, Operator, Scalar};
use sprs::CsMat;

/// The solver stops when the residual is this much smaller than `b`.
const TOLERANCE: f64 = 1e-10;
const MAX_ITERATIONS: usize = 20_000;

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Outcome {
    match first_argument()? {
        (name, Input::Real(matrix)) => solve(&name, &matrix),
        (name, Input::Complex(matrix)) => solve(&name, &matrix),
    }
}

fn solve<T: Scalar<Real = f64>>(name: &str, matrix: &CsMat<T>) -> Outcome {
    let csr = DeviceCsr::upload(matrix)?;
    let diagonal = csr.diagonal()?.to_vec()?;
    if matrix.rows() != matrix.cols() || !diagonal.iter().all(|d| d.re_im().0 > 0.0) {
        return Err("the matrix must be square, with a positive diagonal".into());
    }
    let jacobi: Vec<T> = diagonal.iter().map(|&d| T::one() / d).collect();
    let a = csr.optimize()?;
    println!("{name}: {} unknowns, on {} as {}", matrix.rows(), a.device(), a.format());

    // A right-hand side whose solution is all ones.
    let b = host_product(matrix, &vec![T::one(); matrix.cols()]);
    let start = Instant::now();
    let x = conjugate_gradients(&a, &DeviceVector::upload(&jacobi)?, &DeviceVector::upload(&b)?)?;
    let (x, time) = (x.to_vec()?, start.elapsed());

    let residual = host_product(matrix, &x).into_iter().zip(&b).map(|(ax, &b)| b - ax);
    let (residual, b_norm) = (host_norm(residual), host_norm(b.iter().copied()));
    println!("took {time:.1?}; on the host, |b - Ax| = {residual:.1e} for |b| = {b_norm:.1e}");
    if residual <= 10.0 * TOLERANCE * b_norm { Ok(()) } else { Err("x is no solution".into()) }
}

/// Works with any format. Only three numbers leave the device in each iteration.
fn conjugate_gradients<T: Scalar<Real = f64>>(
    a: &impl Operator<T>,
    jacobi: &DeviceVector<T>,
    b: &DeviceVector<T>,
) -> Result<DeviceVector<T>, Box<dyn Error>> {
    let zeros = || DeviceVector::zeros_on(&a.device(), b.len());
    let (mut x, mut z, mut p, mut ap) = (zeros()?, zeros()?, zeros()?, zeros()?);
    let (mut r, b_norm) = (b.clone(), b.norm()?);
    let mut previous_rz = T::one();
    for iteration in 0..MAX_ITERATIONS {
        let r_norm = r.norm()?;
        let is_done = r_norm <= TOLERANCE * b_norm;
        if is_done || iteration % 50 == 0 {
            println!("iteration {iteration:>5}: relative residual {:.1e}", r_norm / b_norm);
        }
        if is_done {
            return Ok(x);
        }
        z.assign_product(jacobi, &r)?;
        let rz = r.dotc(&z)?;
        p.axpby(T::one(), &z, rz / previous_rz)?;
        a.spmv(T::one(), &p, T::zero(), &mut ap)?;
        let (curvature, _) = p.dotc(&ap)?.re_im();
        if curvature <= 0.0 || curvature.is_nan() {
            return Err("the matrix is not positive definite".into());
        }
        x.axpby(rz / curvature, &p, T::one())?;
        r.axpby(-rz / curvature, &ap, T::one())?;
        previous_rz = rz;
    }
    Err(format!("no convergence in {MAX_ITERATIONS} iterations").into())
}

fn host_product<T: Scalar>(matrix: &CsMat<T>, x: &[T]) -> Vec<T> {
    matrix.outer_iterator().map(|row| row.iter().map(|(col, &a)| a * x[col]).sum()).collect()
}

fn host_norm<T: Scalar<Real = f64>>(values: impl Iterator<Item = T>) -> f64 {
    values.map(T::modulus).fold(0.0, f64::hypot)
}
