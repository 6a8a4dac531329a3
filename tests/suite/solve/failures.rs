//! Systems that cannot be solved, or not by the method at hand.

use gpusparse::precondition::{Identity, Jacobi};
use gpusparse::solve::from_fn;

use super::*;
use crate::support::assert_fails;
use crate::support::catalogue::parse;
use crate::support::checks::upload;

/// From `x = 0`. Also checks that `x` is finite, and has the residual that the error gives.
#[track_caller]
fn check<T: Scalar>(
    method: Method,
    tolerance: f64,
    a: &Matrix<T>,
    b: &DeviceVector<T>,
) -> Result<(Reason, usize)> {
    let mut x = DeviceVector::zeros(a.shape.1)?;
    let (reason, iterations, reached) =
        failure(method.solve(tolerance, (&upload(a)?, &Identity), b, &mut x));
    let size: f64 = x.norm()?.into();
    let rounding = 20.0 * size * <T::Real as num_traits::Float>::epsilon().into();
    assert!(
        size.is_finite() && (residual(a, b, &x)? - reached).abs() <= rounding + 1e-6 * reached,
        "{method:?}"
    );
    Ok((reason, iterations))
}

#[test]
fn a_tolerance_below_rounding_is_not_reached() -> Result<()> {
    let line = |row: usize| [(row, row, 2.0_f32), (row, row + 1, -1.0), (row + 1, row, -1.0)];
    let a = Matrix::new(
        (100, 100),
        (0..100).flat_map(line).filter(|it| it.0.max(it.1) < 100).collect(),
    );
    assert_eq!(check(Method::Cg, 1e-7, &a, &random_vector(100)?)?.0, Reason::Rounding);
    for method in METHODS {
        let (reason, iterations) = check(method, 0.0, &definite::<f64>(5), &random_vector(25)?)?;
        assert!(
            reason == Reason::Rounding && iterations < 150,
            "{method:?}: {reason} after {iterations}"
        );
    }
    Ok(())
}

#[test]
fn a_breakdown_leaves_a_finite_x() -> Result<()> {
    let (swap, b) = (parse("0 1; 1 0"), DeviceVector::upload(&[1.0, 0.0])?);
    assert_eq!(check(Method::BiCgStab, 1e-8, &swap, &b)?.0, Reason::Breakdown);
    let cyclic = Matrix::new((40, 40), (0..40).map(|row| (row, (row + 1) % 40, 1.0)).collect());
    let mut b = DeviceVector::zeros(40)?;
    b.set(0, 1.0)?;
    assert_eq!(check(Method::Gmres, 1e-8, &cyclic, &b)?, (Reason::Stalled, 30));
    Ok(())
}

#[test]
fn a_singular_system_with_no_solution_is_called_so_soon() -> Result<()> {
    let ones = DeviceVector::upload(&[1.0; 2])?;
    for method in [Method::Minres, Method::Gmres, Method::Flexible] {
        assert_eq!(
            check(method, 1e-8, &parse("1 0; 0 0"), &ones)?.0,
            Reason::Singular,
            "{method:?}"
        );
    }
    let mut b = random_vector::<f64>(25)?;
    b.shift(1.0)?;
    for method in METHODS {
        let (reason, iterations) = check(method, 1e-8, &neumann(5), &b)?;
        // BiCGSTAB cannot tell, and wanders until it diverges.
        let (expected, most) = if method == Method::BiCgStab {
            (Reason::Breakdown, 1000)
        } else {
            (Reason::Singular, 200)
        };
        assert!(reason == expected && iterations < most, "{method:?}: {reason} after {iterations}");
    }
    // The verdict must not hang on how the last steps round.
    for (side, shift) in (3..=5).flat_map(|side| (1..=4).map(move |k| (side, 0.3 * f64::from(k)))) {
        let mut b = random_vector::<f64>(side * side)?;
        b.shift(shift)?;
        let (reason, iterations) = check(Method::Gmres, 1e-8, &neumann(side), &b)?;
        assert_eq!(reason, Reason::Singular, "{side}, {shift}: after {iterations}");
    }
    Ok(())
}

#[test]
fn cg_and_minres_say_what_is_not_positive_definite() -> Result<()> {
    let (a, b) = (parse("1 0; 0 -2"), DeviceVector::upload(&[1.0, 1.0])?);
    assert_eq!(check(Method::Cg, 1e-8, &a, &b)?, (Reason::NotPositiveDefinite, 0));
    let (a, negative) = (upload(&parse("2 1; 1 3"))?, Jacobi::new(&upload(&parse("-1 0; 0 -1"))?)?);
    for method in [Method::Cg, Method::Minres] {
        let result = method.solve(1e-8, (&a, &negative), &b, &mut DeviceVector::zeros(2)?);
        assert_fails!(result, NotConverged, "the preconditioner is not positive definite");
    }
    Ok(())
}

#[test]
fn a_nan_or_an_infinity_anywhere_is_an_error_at_once() -> Result<()> {
    let (a, b) = (upload(&parse("2 1; 1 3"))?, DeviceVector::upload(&[1.0, 2.0])?);
    for (method, bad) in METHODS.into_iter().flat_map(|it| [(it, f64::NAN), (it, f64::INFINITY)]) {
        let (spoilt, mut x) = (a.scaled(bad)?, DeviceVector::upload(&[1.0, 0.0])?);
        let results = [
            method.solve(1e-8, (&spoilt, &Identity), &b, &mut x),
            method.solve(1e-8, (&a, &spoilt), &b, &mut x),
            method.solve(1e-8, (&a, &Identity), &b.scaled(bad)?, &mut x),
            method.solve(1e-8, (&a, &Identity), &b, &mut b.scaled(bad)?),
        ];
        for result in results {
            assert!(matches!(failure(result), (Reason::NotFinite, 0, _)), "{method:?}");
        }
        assert_eq!(x.to_vec()?, [1.0, 0.0]);
    }
    Ok(())
}

#[test]
fn the_limit_counts_exactly_and_leaves_the_last_iterate() -> Result<()> {
    let (a, b) = (laplacian::<f64>(8), random_vector(64)?);
    for limit in [0, 1, 7] {
        let mut x = [DeviceVector::zeros(64)?, DeviceVector::zeros(64)?];
        let results = [
            Cg::new().max_iterations(limit).solve(&upload(&a)?, &Identity, &b, &mut x[0]),
            Gmres::new().restart(3).max_iterations(limit).solve(
                &upload(&a)?,
                &Identity,
                &b,
                &mut x[1],
            ),
        ];
        for (result, x) in results.into_iter().zip(x) {
            let (reason, iterations, reached) = failure(result);
            assert_eq!((reason, iterations, reached < 1.0), (Reason::Limit, limit, limit > 0));
            assert!((residual(&a, &b, &x)? - reached).abs() < 1e-12);
        }
    }
    Ok(())
}

#[test]
fn what_does_not_fit_is_an_error_that_leaves_x() -> Result<()> {
    let (a, wide, three) =
        (upload(&parse("2 1; 1 3"))?, upload(&parse("1 2 3; 4 5 6"))?, DeviceVector::zeros(3)?);
    let (b, mut x, cg) =
        (DeviceVector::upload(&[1.0, 2.0])?, DeviceVector::upload(&[5.0, 6.0])?, Cg::new());
    assert_fails!(cg.solve(&wide, &Identity, &b, &mut x), NotSquare, "2x3", "Lsmr");
    assert_fails!(cg.solve(&a, &wide, &b, &mut x), SizeMismatch, "columns of the preconditioner");
    assert_fails!(cg.solve(&a, &Identity, &three, &mut x), SizeMismatch, "length of b");
    assert_fails!(cg.solve(&a, &Identity, &b, &mut three.clone()), SizeMismatch, "length of x");
    assert_fails!(cg.tolerance(f64::NAN).solve(&a, &Identity, &b, &mut x), InvalidTolerance);
    let lengthening = from_fn((2, 2), |_, y| DeviceVector::zeros(3).map(|longer| *y = longer));
    assert_fails!(cg.solve(&a, &lengthening, &b, &mut x), SizeMismatch, "that a map left");
    assert_eq!(x.to_vec()?, [5.0, 6.0]);
    Ok(())
}

#[test]
fn a_map_whose_shape_changes_is_refused() -> Result<()> {
    struct Growing(std::cell::Cell<usize>);

    impl gpusparse::solve::LinearMap<f64> for Growing {
        fn shape(&self) -> Option<(usize, usize)> {
            let side = self.0.replace(3000);
            Some((side, side))
        }

        fn apply(&self, x: &DeviceVector<f64>, y: &mut DeviceVector<f64>) -> Result<()> {
            y.copy_from(x)
        }
    }

    let (small, b) =
        (Jacobi::new(&upload(&parse("2 1; 1 3"))?)?, DeviceVector::upload(&[1.0; 3000])?);
    let result = Cg::new().solve(&Growing(2.into()), &small, &b, &mut DeviceVector::zeros(3000)?);
    assert_fails!(result, SizeMismatch, "length of b");
    Ok(())
}
