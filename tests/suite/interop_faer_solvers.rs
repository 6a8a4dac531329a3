//! faer's solvers and eigensolvers, driving device matrices.

use std::f64::consts::PI;
use std::panic::{AssertUnwindSafe, catch_unwind};

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::matrix_free::bicgstab::{BicgParams, bicgstab, bicgstab_scratch};
use faer::matrix_free::conjugate_gradient::{
    CgParams, conjugate_gradient, conjugate_gradient_scratch,
};
use faer::matrix_free::eigen::{partial_eigen, partial_eigen_scratch};
use faer::matrix_free::lsmr::{LsmrParams, lsmr, lsmr_scratch};
use faer::matrix_free::{BiLinOp, IdentityPrecond, LinOp};
use faer::traits::ComplexField;
use faer::{Mat, MatMut, MatRef, Par};
use fastrand::Rng;
use gpusparse::algebra::MixedPrecision;
use gpusparse::{Complex64, Device, DeviceCsr, Result, Scalar, WithAdjoint};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::for_each_type;
use crate::support::reference::{Matrix, number};

const SIDE: usize = 80;
const TOLERANCE: f64 = 1e-11;
const MAX_ITERATIONS: usize = 200;

/// `f64` or `Complex64`.
trait Double: Scalar<Real = f64> + ComplexField<Real = f64> {}
impl<T: Scalar<Real = f64> + ComplexField<Real = f64>> Double for T {}

fn random<T: Scalar>(rows: usize, cols: usize) -> Mat<T> {
    let values = random_values(&mut Rng::with_seed(1), rows * cols);
    Mat::from_fn(rows, cols, |row, col| values[row * cols + col])
}

fn row_major<T: Scalar>(matrix: MatRef<'_, T>) -> Vec<T> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}

fn to_faer<T: Double>(matrix: &Matrix<T>) -> Mat<T> {
    let mut dense = Mat::zeros(matrix.shape.0, matrix.shape.1);
    matrix.entries.iter().for_each(|&(row, col, value)| dense[(row, col)] = value);
    dense
}

/// `below`, 4 and `above` on the three middle diagonals.
fn tridiagonal<T: Scalar>(below: T, above: T) -> Matrix<T> {
    let sides = (1..SIDE).flat_map(|i| [(i, i - 1, below), (i - 1, i, above)]);
    Matrix::new((SIDE, SIDE), sides.chain((0..SIDE).map(|i| (i, i, number(4.0, 0.0)))).collect())
}

fn hermitian<T: Scalar>() -> Matrix<T> {
    tridiagonal(number(-1.0, 0.5), number(-1.0, -0.5))
}

#[track_caller]
fn assert_small<T: Double>(residual: Mat<T>) {
    assert!(residual.norm_l2() < 1e3 * TOLERANCE, "the residual is {}", residual.norm_l2());
}

/// Checks a product with operands that are stored by columns, and by rows.
fn check_product<T: Scalar>(
    matrix: &Matrix<T>,
    apply: impl Fn(MatMut<'_, T>, MatRef<'_, T>, Par, &mut MemStack),
) {
    let ((rows, inner), nan) = (matrix.shape, number::<T>(f64::NAN, 0.0));
    for cols in [0, 1, 3] {
        let (by_cols, by_rows) = (random(inner, cols), random(cols, inner));
        let mut outs = [(rows, cols), (cols, rows)].map(|(m, n)| Mat::from_fn(m, n, |_, _| nan));
        let [first, second] = outs.each_mut().map(Mat::as_mut);
        for (mut out, rhs) in
            [(first, by_cols.as_ref()), (second.transpose_mut(), by_rows.transpose())]
        {
            apply(out.as_mut(), rhs, Par::Seq, MemStack::new(&mut []));
            let zeros = vec![T::zero(); rows * cols];
            let expected = matrix.product(T::one(), &row_major(rhs), T::zero(), &zeros, cols);
            assert_sums(&row_major(out.as_ref()), &expected);
        }
    }
}

#[test]
fn every_format_gives_every_product() -> Result<()> {
    fn check<T: Scalar + ComplexField>() -> Result<()> {
        for matrix in [scattered::<T>((11, 14), 60), dense((0, 3)), dense((3, 0))] {
            let (csr, conjugate) = (upload(&matrix)?, matrix.map(Scalar::conjugated));
            let (blocks, hyb) = (csr.to_gebsr_with((2, 3))?, csr.to_hyb(2)?);
            let (optimized, both) = (csr.optimize()?, WithAdjoint::new(&csr)?);
            // It need not be the current device.
            let on_cpu = DeviceCsr::upload_to(&Device::cpu(), &matrix.to_sprs())?;
            for a in [&csr as &dyn LinOp<T>, &blocks, &hyb, &optimized, &both, &on_cpu] {
                assert_eq!((a.nrows(), a.ncols()), matrix.shape);
                check_product(&matrix, |y, x, par, stack| a.apply(y, x, par, stack));
                check_product(&conjugate, |y, x, par, stack| a.conj_apply(y, x, par, stack));
            }
            let (transpose, adjoint) = (matrix.transpose(), conjugate.transpose());
            check_product(&transpose, |y, x, par, stack| both.transpose_apply(y, x, par, stack));
            check_product(&adjoint, |y, x, par, stack| both.adjoint_apply(y, x, par, stack));
        }
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn conjugate_gradients_solve_for_one_right_hand_side_and_for_several() -> Result<()> {
    fn check<T: Double>(a: impl LinOp<T>) {
        let none = IdentityPrecond { dim: SIDE };
        let params =
            CgParams { rel_tolerance: TOLERANCE, max_iters: MAX_ITERATIONS, ..Default::default() };
        for cols in [1, 3] {
            let (b, mut x) = (random::<T>(SIDE, cols), Mat::zeros(SIDE, cols));
            let mut memory = MemBuffer::new(conjugate_gradient_scratch(none, &a, cols, Par::Seq));
            let stack = MemStack::new(&mut memory);
            conjugate_gradient(x.as_mut(), none, &a, b.as_ref(), params, |_| {}, Par::Seq, stack)
                .unwrap();
            assert_small(to_faer(&hermitian::<T>()) * x - b);
        }
    }
    check(&upload(&hermitian::<f64>())?);
    check(&upload(&hermitian::<Complex64>())?.optimize()?);
    check(MixedPrecision::<f64>::new(&upload(&hermitian())?)?);
    Ok(())
}

#[test]
fn bicgstab_solves_an_unsymmetric_system() -> Result<()> {
    fn check<T: Double>() -> Result<()> {
        let matrix = tridiagonal::<T>(number(-1.5, 0.3), number(0.5, 0.2));
        let (a, none) = (upload(&matrix)?.to_hyb(2)?, IdentityPrecond { dim: SIDE });
        let params = BicgParams {
            rel_tolerance: TOLERANCE,
            max_iters: MAX_ITERATIONS,
            ..Default::default()
        };
        for cols in [1, 3] {
            let (b, mut x) = (random::<T>(SIDE, cols), Mat::zeros(SIDE, cols));
            let mut memory = MemBuffer::new(bicgstab_scratch(none, none, &a, cols, Par::Seq));
            let stack = MemStack::new(&mut memory);
            bicgstab(x.as_mut(), none, none, &a, b.as_ref(), params, |_| {}, Par::Seq, stack)
                .unwrap();
            assert_small(to_faer(&matrix) * x - b);
        }
        Ok(())
    }
    check::<f64>().and_then(|()| check::<Complex64>())
}

#[test]
fn lsmr_meets_the_normal_equations_of_a_tall_system() -> Result<()> {
    fn check<T: Double>() -> Result<()> {
        let (rows, unknowns) = (90, 24);
        let matrix = scattered::<T>((rows, unknowns), 500);
        let (a, none) = (WithAdjoint::new(&upload(&matrix)?)?, IdentityPrecond { dim: unknowns });
        let params = LsmrParams {
            rel_tolerance: TOLERANCE,
            max_iters: MAX_ITERATIONS,
            ..Default::default()
        };
        for cols in [1, 3] {
            let (b, mut x) = (random::<T>(rows, cols), Mat::zeros(unknowns, cols));
            let mut memory = MemBuffer::new(lsmr_scratch(none, &a, cols, Par::Seq));
            let stack = MemStack::new(&mut memory);
            lsmr(x.as_mut(), none, &a, b.as_ref(), params, |_| {}, Par::Seq, stack).unwrap();
            assert_small(to_faer(&matrix).adjoint() * (to_faer(&matrix) * x - b));
        }
        Ok(())
    }
    check::<f64>().and_then(|()| check::<Complex64>())
}

#[test]
fn the_eigensolver_finds_the_largest_eigenvalues_of_a_toeplitz_matrix() -> Result<()> {
    fn check<T: Double>() -> Result<()> {
        let (a, start) = (upload(&hermitian::<T>())?, random::<T>(SIDE, 1));
        let (mut vectors, mut values) = (Mat::zeros(SIDE, 3), [Complex64::ZERO; 3]);
        let params = Default::default();
        let mut memory = MemBuffer::new(partial_eigen_scratch(&a, 3, Par::Seq, params));
        let (out, stack) = (vectors.as_mut(), MemStack::new(&mut memory));
        let info =
            partial_eigen(out, &mut values, &a, start.col(0), TOLERANCE, Par::Seq, stack, params);
        assert_eq!(info.n_converged_eigen, 3);
        let coupling = number::<T>(-1.0, 0.5).modulus();
        for (k, value) in (1..).zip(values) {
            let exact = 4.0 + 2.0 * coupling * (f64::from(k) * PI / (SIDE + 1) as f64).cos();
            assert!((value - exact).norm() < 1e-9, "eigenvalue {k} is {value}, not {exact}");
        }
        Ok(())
    }
    check::<f64>().and_then(|()| check::<Complex64>())
}

#[test]
fn operands_that_do_not_fit_panic_with_the_sizes() -> Result<()> {
    let a = upload(&dense::<f64>((2, 3)))?;
    for (out, rhs, message) in [
        ((2, 1), (4, 1), "the number of rows of `rhs` must be 3, but is 4"),
        ((5, 1), (3, 1), "the number of rows of `out` must be 2, but is 5"),
        ((2, 2), (3, 1), "the number of columns of `out` must be 1, but is 2"),
    ] {
        let (mut out, rhs) = (random(out.0, out.1), random(rhs.0, rhs.1));
        let apply = || a.apply(out.as_mut(), rhs.as_ref(), Par::Seq, MemStack::new(&mut []));
        let panic = catch_unwind(AssertUnwindSafe(apply)).unwrap_err();
        assert_eq!(panic.downcast_ref::<String>().unwrap(), message);
    }
    Ok(())
}
