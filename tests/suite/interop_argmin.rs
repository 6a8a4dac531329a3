//! argmin's solvers, on device vectors.

use argmin::core::{
    CostFunction, Error, Executor, Gradient, Hessian, IterState, Operator, Solver, State,
};
use argmin::solver::conjugategradient::beta::PolakRibiere;
use argmin::solver::conjugategradient::{ConjugateGradient, NonlinearConjugateGradient};
use argmin::solver::gradientdescent::SteepestDescent;
use argmin::solver::linesearch::condition::ArmijoCondition;
use argmin::solver::linesearch::{
    BacktrackingLineSearch, HagerZhangLineSearch, MoreThuenteLineSearch,
};
use argmin::solver::newton::NewtonCG;
use argmin::solver::quasinewton::LBFGS;
use argmin_math::{
    ArgminAdd, ArgminConj, ArgminDiv, ArgminDot, ArgminL1Norm, ArgminL2Norm, ArgminMinMax,
    ArgminMul, ArgminScaledAdd, ArgminScaledSub, ArgminSignum, ArgminSub, ArgminZeroLike,
};
use gpusparse::{Device, DeviceCsr, DeviceVector};

use crate::errors::file_of_panic;
use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::Matrix;

type Vector = DeviceVector<f64>;
type Outcome<T = ()> = Result<T, Error>;

const SIDE: usize = 30;

/// `x . A x / 2 - b . x`, which is smallest where `A x = b`.
struct Quadratic {
    a: DeviceCsr<f64>,
    b: Vector,
}

impl Quadratic {
    /// A problem, and the place of its minimum.
    fn with_minimum() -> Outcome<(Self, Vector)> {
        let sides = (1..SIDE).flat_map(|i| [(i, i - 1, -1.0), (i - 1, i, -1.0)]);
        let entries = sides.chain((0..SIDE).map(|i| (i, i, 4.0))).collect();
        let a = upload(&Matrix::new((SIDE, SIDE), entries))?;
        let minimum = Vector::upload(&random_values(&mut fastrand::Rng::with_seed(1), SIDE))?;
        Ok((Self { b: a.mul_vec(&minimum)?, a }, minimum))
    }
}

impl CostFunction for Quadratic {
    type Param = Vector;
    type Output = f64;

    fn cost(&self, x: &Vector) -> Outcome<f64> {
        Ok(0.5 * x.dot(&self.a.mul_vec(x)?)? - self.b.dot(x)?)
    }
}

impl Gradient for Quadratic {
    type Param = Vector;
    type Gradient = Vector;

    fn gradient(&self, x: &Vector) -> Outcome<Vector> {
        Ok(&self.a.mul_vec(x)? - &self.b)
    }
}

impl Hessian for Quadratic {
    type Param = Vector;
    type Hessian = DeviceCsr<f64>;

    fn hessian(&self, _: &Vector) -> Outcome<DeviceCsr<f64>> {
        Ok(self.a.clone())
    }
}

impl Operator for Quadratic {
    type Param = Vector;
    type Output = Vector;

    fn apply(&self, x: &Vector) -> Outcome<Vector> {
        Ok(self.a.mul_vec(x)?)
    }
}

/// Runs `solver` from 0, and holds its best point against `expected`.
fn assert_finds<G, H, R>(
    (problem, expected): (Quadratic, Vector),
    solver: impl Solver<Quadratic, IterState<Vector, G, (), H, R, f64>>,
    iterations: u64,
) -> Outcome {
    let start = expected.zero_like();
    let executor = Executor::new(problem, solver);
    let result = executor.configure(|state| state.param(start).max_iters(iterations)).run()?;
    let distance = (result.state().get_best_param().unwrap() - &expected).norm()?;
    assert!(distance < 1e-4, "{distance} away, {:?}", result.state().get_termination_status());
    Ok(())
}

#[test]
fn steepest_descent_finds_the_minimum_with_each_line_search() -> Outcome {
    let problem = Quadratic::with_minimum;
    assert_finds(problem()?, SteepestDescent::new(MoreThuenteLineSearch::new()), 20)?;
    assert_finds(problem()?, SteepestDescent::new(HagerZhangLineSearch::new()), 20)?;
    let backtracking = BacktrackingLineSearch::new(ArmijoCondition::new(0.4)?).rho(0.5)?;
    assert_finds(problem()?, SteepestDescent::new(backtracking), 20)
}

#[test]
fn linear_and_nonlinear_conjugate_gradients_find_the_minimum() -> Outcome {
    let (problem, minimum) = Quadratic::with_minimum()?;
    let linear = ConjugateGradient::new(problem.b.clone());
    assert_finds((problem, minimum), linear, 12)?;
    let line_search = MoreThuenteLineSearch::new().with_c(1e-4, 0.1)?;
    let nonlinear = NonlinearConjugateGradient::new(line_search, PolakRibiere::new());
    assert_finds(Quadratic::with_minimum()?, nonlinear, 12)
}

#[test]
fn lbfgs_finds_the_minimum() -> Outcome {
    assert_finds(Quadratic::with_minimum()?, LBFGS::new(MoreThuenteLineSearch::new(), 5), 15)
}

#[test]
fn newton_with_a_sparse_hessian_finds_the_minimum() -> Outcome {
    assert_finds(Quadratic::with_minimum()?, NewtonCG::new(MoreThuenteLineSearch::new()), 20)
}

#[test]
fn lbfgs_with_l1_regularisation_shrinks_towards_zero() -> Outcome {
    let problem = Quadratic { a: DeviceCsr::identity(4)?, b: vec![3.0, 0.5, -0.25, -2.0].into() };
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), 5).with_l1_regularization(1.0)?;
    assert_finds((problem, vec![2.0, 0.0, 0.0, -1.0].into()), solver, 15)
}

#[test]
fn each_trait_gives_its_result_on_the_device_of_its_operands() -> Outcome {
    for device in [Device::current()?, Device::cpu()] {
        let vector = |host: &[f32]| DeviceVector::upload_to(&device, host);
        let (x, y) = (vector(&[3.0, -4.0])?, vector(&[2.0, 8.0])?);
        let a = DeviceCsr::upload_to(&device, &parse("1 2; 0 1").to_sprs())?.cast::<f32>()?;
        let results: [(DeviceVector<f32>, _); _] = [
            (x.add(&y), [5.0, 4.0]),
            (x.sub(&y), [1.0, -12.0]),
            (x.mul(&y), [6.0, -32.0]),
            (x.div(&y), [1.5, -0.5]),
            (x.add(&2.0), [5.0, -2.0]),
            (x.sub(&2.0), [1.0, -6.0]),
            (x.mul(&2.0), [6.0, -8.0]),
            (x.div(&2.0), [1.5, -2.0]),
            (x.scaled_add(&2.0, &y), [7.0, 12.0]),
            (x.scaled_sub(&2.0, &y), [-1.0, -20.0]),
            (x.conj(), [3.0, -4.0]),
            (x.zero_like(), [0.0, 0.0]),
            (x.clone().signum(), [1.0, -1.0]),
            (vector(&[0.0, -0.0])?.signum(), [1.0, -1.0]),
            (ArgminMinMax::min(&x, &y), [2.0, -4.0]),
            (ArgminMinMax::max(&x, &y), [3.0, 8.0]),
            (a.dot(&x), [-5.0, -4.0]),
            (a.optimize()?.dot(&x), [-5.0, -4.0]),
            (a.to_dense()?.dot(&x), [-5.0, -4.0]),
        ];
        for (result, expected) in results {
            assert_eq!((result.device(), result.to_vec()?), (device, expected.to_vec()));
        }
        assert_eq!([ArgminDot::dot(&x, &y), x.l1_norm(), x.l2_norm()], [-26.0, 7.0, 5.0]);
    }
    Ok(())
}

#[test]
fn operands_that_do_not_fit_panic_at_the_callers_line() -> Outcome {
    let (a, x, y) = (DeviceCsr::<f64>::identity(3)?, Vector::zeros(2)?, Vector::zeros(3)?);
    let files = [
        file_of_panic(|| x.scaled_add(&2.0, &y)),
        file_of_panic(|| ArgminDot::dot(&x, &y)),
        file_of_panic(|| ArgminMinMax::max(&x, &y)),
        file_of_panic(|| a.dot(&x)),
    ];
    assert_eq!(files, [file!(); 4]);
    Ok(())
}
