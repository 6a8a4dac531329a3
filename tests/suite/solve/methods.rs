//! Systems that have a solution.

use std::cell::{Cell, RefCell};

use gpusparse::algebra::MixedPrecision;
use gpusparse::precondition::{Identity, Jacobi};
use gpusparse::solve::from_fn;
use gpusparse::{DeviceCsr, Operator};

use super::*;
use crate::support::catalogue::parse;
use crate::support::checks::upload;
use crate::support::for_each_type;

/// From `x = 0`, and returns the iterations.
#[track_caller]
fn check<T: Scalar, M>(
    method: Method,
    a: &Matrix<T>,
    m: &impl LinearMap<T, M>,
    b: &DeviceVector<T>,
) -> Result<usize> {
    let mut x = DeviceVector::zeros(a.shape.1)?;
    let report = method.solve(default_tolerance::<T>(), (&upload(a)?, m), b, &mut x)?;
    assert_solved(a, b, &x, &report).map(|()| report.iterations)
}

#[test]
fn every_method_solves_in_every_type_with_each_kind_of_preconditioner() -> Result<()> {
    fn check_type<T: Scalar>() -> Result<()> {
        for method in METHODS {
            let is_hermitian = matches!(method, Method::Cg | Method::Minres);
            let (a, b) =
                (if is_hermitian { definite::<T>(6) } else { unsymmetric(6) }, random_vector(36)?);
            let jacobi = Jacobi::new(&upload(&a)?)?;
            let as_matrix = DeviceCsr::from_diagonal(&upload(&a)?.diagonal()?.reciprocal()?)?;
            let (plain, fused) =
                (check(method, &a, &Identity, &b)?, check(method, &a, &jacobi, &b)?);
            assert!(
                fused < plain && fused.abs_diff(check(method, &a, &as_matrix, &b)?) <= 1,
                "{method:?}"
            );
        }
        Ok(())
    }
    for_each_type!(check_type)
}

#[test]
fn vectors_of_several_stretches_give_the_same_bits_each_time() -> Result<()> {
    let (a, b) = (grid::<f64>(47, |at| 20.0 + (at % 9) as f64, [-1.0; 2]), random_vector(47 * 47)?);
    let (csr, zeros) = (upload(&a)?, DeviceVector::zeros(b.len())?);
    for method in METHODS {
        let [mut x, mut again] = [zeros.clone(), zeros.clone()];
        let report = method.solve(1e-8, (&csr, &Jacobi::new(&csr)?), &b, &mut x)?;
        assert_solved(&a, &b, &x, &report)?;
        assert_eq!(method.solve(1e-8, (&csr, &Jacobi::new(&csr)?), &b, &mut again)?, report);
        assert!(x == again);
    }
    assert_eq!(zeros.norm()?, 0.0);
    Ok(())
}

/// scipy 1.17 takes these for `b = 1`, where its true residual first meets 1e-8.
#[test]
fn the_iterations_are_those_of_the_textbook_methods() -> Result<()> {
    let (symmetric, wind, b) =
        (laplacian(16), grid(16, |_| 4.0, [-0.7, -1.3]), DeviceVector::upload(&[1.0; 256])?);
    let cases = [
        (Method::Cg, &symmetric, 28),
        (Method::Minres, &symmetric, 28),
        (Method::BiCgStab, &wind, 32),
        (Method::Gmres, &wind, 65),
    ];
    for (method, a, expected) in cases {
        let found = check(method, a, &Identity, &b)?;
        assert!(found.abs_diff(expected) <= expected / 10, "{method:?} takes {found}");
    }
    Ok(())
}

#[test]
fn every_format_and_a_closure_serve_as_the_matrix() -> Result<()> {
    let (a, b) = (grid(6, |_| 8.0, [-1.0; 2]), random_vector::<f64>(36)?);
    let csr = upload(&a)?;
    let formats: [Box<dyn Operator<f64>>; 4] = [
        Box::new(csr.to_gebsr_with((2, 3))?),
        Box::new(csr.to_hyb(2)?),
        Box::new(csr.optimize()?),
        Box::new(MixedPrecision::new(&csr.cast()?)?),
    ];
    for format in &formats {
        let mut x = DeviceVector::zeros(36)?;
        let report = Cg::new().solve(&**format, &Identity, &b, &mut x)?;
        assert_solved(&a, &b, &x, &report)?;
    }

    // It keeps its inputs and replaces its outputs, and no solver may write into either.
    let kept = RefCell::new(Vec::new());
    let keeping = from_fn((36, 36), |x, y| {
        *y = csr.mul_vec(x)?;
        kept.borrow_mut().extend([(x.clone(), x.to_vec()?), (y.clone(), y.to_vec()?)]);
        Ok(())
    });
    for method in METHODS {
        let mut x = DeviceVector::zeros(36)?;
        let report = method.solve(
            1e-8,
            (
                &keeping,
                &from_fn((36, 36), |x, y| {
                    *y = x.clone();
                    Ok(())
                }),
            ),
            &b,
            &mut x,
        )?;
        assert_solved(&a, &b, &x, &report)?;
    }
    kept.take()
        .into_iter()
        .try_for_each(|(vector, values)| vector.to_vec().map(|now| assert_eq!(now, values)))
}

#[test]
fn minres_solves_an_indefinite_system() -> Result<()> {
    let a = grid::<Complex64>(
        6,
        |at| if at % 3 == 0 { -6.0 } else { 7.0 },
        [number(-1.0, 0.5), number(-1.0, -0.5)],
    );
    check(Method::Minres, &a, &Identity, &random_vector(36)?)?;
    check(Method::Minres, &parse("0 1; 1 0"), &Identity, &DeviceVector::upload(&[1.0, 0.0])?)
        .map(drop)
}

#[test]
fn gmres_restarts_and_if_flexible_takes_an_inner_solve() -> Result<()> {
    let (a, b) = (unsymmetric::<f64>(6), random_vector(36)?);
    let (csr, calls) = (upload(&a)?, Cell::new(0));
    let mut x = DeviceVector::zeros(36)?;
    let short = Gmres::new().restart(3).solve(&csr, &Identity, &b, &mut x)?;
    assert_solved(&a, &b, &x, &short)?;
    assert!(short.iterations > 9 && short.history.is_sorted_by(|a, b| a >= b));

    let inner = from_fn((36, 36), |r, z| {
        let tolerance = [0.3, 0.01][calls.replace(calls.get() + 1) % 2];
        z.fill(0.0)?;
        BiCgStab::new().tolerance(tolerance).solve(&csr, &Identity, r, z).map(drop)
    });
    x.fill(0.0)?;
    let nested = Gmres::new().flexible().solve(&csr, &inner, &b, &mut x)?;
    assert!(nested.iterations <= 7, "{nested}");
    assert_solved(&a, &b, &x, &nested)
}

#[test]
fn an_exact_guess_a_zero_b_and_an_exact_preconditioner_divide_no_zero() -> Result<()> {
    let (a, twice) = (parse("2 1; 1 3"), parse("2 0; 0 2"));
    let (b, inverse) = (DeviceVector::upload(&[3.0, 4.0])?, upload(&parse("0.6 -0.2; -0.2 0.4"))?);
    for method in METHODS {
        let mut x = DeviceVector::upload(&[1.0, 1.0])?;
        let exact = method.solve(1e-8, (&upload(&a)?, &Identity), &b, &mut x)?;
        assert_eq!((exact.iterations, exact.residual, x.to_vec()?), (0, 0.0, vec![1.0, 1.0]));
        let zero =
            method.solve(1e-8, (&upload(&a)?, &Identity), &DeviceVector::zeros(2)?, &mut x)?;
        assert_eq!((zero.iterations, zero.residual, x.to_vec()?), (0, 0.0, vec![0.0, 0.0]));
        assert_eq!(
            [check(method, &twice, &Identity, &b)?, check(method, &a, &inverse, &b)?],
            [1, 1],
            "{method:?}"
        );

        let (empty, mut none) = (DeviceCsr::<f64>::zeros((0, 0))?, DeviceVector::zeros(0)?);
        assert_eq!(
            method.solve(1e-8, (&empty, &Identity), &none.clone(), &mut none)?.iterations,
            0
        );
    }
    Ok(())
}

#[test]
fn the_sizes_of_the_matrix_and_of_b_change_nothing() -> Result<()> {
    let (a, b) = (definite::<f64>(4), random_vector(16)?);
    let single = Matrix::<f32>::new((2, 2), vec![(0, 0, 1.0), (1, 1, 2.0)]);
    for method in METHODS {
        let expected = check(method, &a, &Identity, &b)?;
        for (of_a, of_b) in [(1e60, 1.0), (1e-60, 1e60), (1.0, 1e-200)] {
            assert_eq!(
                check(method, &a.map(|it| it * of_a), &Identity, &b.scaled(of_b)?)?,
                expected,
                "{method:?}"
            );
        }
        check(method, &single, &Identity, &DeviceVector::upload(&[1e-25; 2])?)?;
        check(method, &single.map(|it| it * 1e25), &Identity, &DeviceVector::upload(&[1.0; 2])?)?;
    }
    Ok(())
}

#[test]
fn gmres_solves_a_complex_system_of_two_in_two_steps() -> Result<()> {
    let (one, i) = (Complex64::ONE, Complex64::I);
    let a = Matrix::new((2, 2), vec![(0, 0, one), (0, 1, i), (1, 0, 2.0 * one), (1, 1, 3.0 * i)]);
    let mut x = DeviceVector::zeros(2)?;
    let report =
        Gmres::new().solve(&upload(&a)?, &Identity, &DeviceVector::upload(&[one, one])?, &mut x)?;
    assert!(report.iterations == 2 && norm(&[x.get(0)? - 2.0, x.get(1)? - i]) < 1e-13);
    Ok(())
}

#[test]
fn a_singular_system_that_has_solutions_gets_one() -> Result<()> {
    let (a, mut b) = (neumann(5), random_vector::<f64>(25)?);
    b.shift(-b.sum()? / 25.0)?;
    METHODS.into_iter().try_for_each(|method| check(method, &a, &Identity, &b).map(drop))
}
