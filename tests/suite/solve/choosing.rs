//! `Solver` and `DeviceCsr::solve`.

use std::ops::ControlFlow;

use gpusparse::DeviceCsr;
use gpusparse::solve::Solver;

use super::*;
use crate::support::catalogue::parse;
use crate::support::checks::upload;
use crate::support::{assert_fails, for_each_type};

#[track_caller]
fn check<T: Scalar>(solver: &mut Solver<T>, a: &Matrix<T>) -> Result<Report> {
    let (b, mut x) = (random_vector(a.shape.0)?, DeviceVector::zeros(a.shape.0)?);
    let report = solver.solve(&b, &mut x)?;
    assert_solved(a, &b, &x, &report).map(|()| report)
}

#[track_caller]
fn solved<T: Scalar>(a: &Matrix<T>) -> Result<Report> {
    check(&mut Solver::new(&upload(a)?)?, a)
}

#[test]
fn each_kind_of_matrix_gets_its_method_in_every_type() -> Result<()> {
    fn check_type<T: Scalar>() -> Result<()> {
        let indefinite = grid(5, |at| if at % 3 == 0 { -6.0 } else { 7.0 }, [-T::one(); 2]);
        let kinds = [
            (definite::<T>(5), "CG with Jacobi"),
            (definite(5).map(|it: T| -it), "CG with Jacobi"),
            (indefinite, "MINRES"),
            (unsymmetric(5), "BiCGSTAB with Jacobi"),
        ];
        for (a, method) in kinds {
            let report = solved(&a)?;
            assert!(report.method.starts_with(method) && report.given_up.is_empty(), "{report}");
        }
        Ok(())
    }
    for_each_type!(check_type)
}

#[test]
fn nodes_of_several_unknowns_get_blocks_and_rounding_breaks_no_symmetry() -> Result<()> {
    let nodes = upload(&laplacian(4))?.kron(&upload(&parse("3 1 1; 1 3 1; 1 1 3"))?)?;
    let host = nodes.to_sprs()?;
    let entries = host.iter().map(|(&value, (row, col))| {
        (row, col, value * if row < col { 1.0 + f64::EPSILON } else { 1.0 })
    });
    assert_eq!(
        solved(&Matrix::new(host.shape(), entries.collect()))?.method,
        "CG with block Jacobi"
    );
    Ok(())
}

#[test]
fn a_method_that_fails_makes_way_and_the_next_solve_starts_with_what_worked() -> Result<()> {
    // The diagonal is positive, but the matrix is not.
    let a = grid::<f64>(4, |_| 1.3, [-1.0; 2]);
    let mut solver = Solver::new(&upload(&a)?)?;
    let first = check(&mut solver, &a)?;
    assert!(
        first.method.starts_with("MINRES") && first.to_string().contains("gave up CG with Jacobi"),
        "{first}"
    );
    assert!(
        first.given_up.len() == 1 && first.given_up[0].contains("not positive definite"),
        "{first}"
    );
    let second = check(&mut solver, &a)?;
    assert!(second.method == first.method && second.given_up.is_empty());

    let no_diagonal = solved(&parse("0 1 0; 0 0 2; 3 0 0"))?;
    assert!(
        no_diagonal.method.contains("GMRES") && no_diagonal.given_up[0].contains("row 0"),
        "{no_diagonal}"
    );
    solved(&parse("2 0 1; 0 3 1; 1 1 0")).map(drop)
}

#[test]
fn a_refresh_takes_values_of_any_kind_and_keeps_the_old_ones_on_an_error() -> Result<()> {
    let mut solver = Solver::new(&upload(&definite::<f64>(4))?)?;
    let diagonal = laplacian(4).filter(|it| it.0 == it.1);
    for a in [
        laplacian(4),
        laplacian(4).map(|it: f64| -it),
        diagonal,
        grid(4, |_| 1.3, [-1.0; 2]),
        unsymmetric(4),
    ] {
        solver.refresh(&upload(&a)?)?;
        check(&mut solver, &a)?;
    }
    assert_fails!(solver.refresh(&upload(&laplacian(4))?.scaled(f64::NAN)?), NotConverged, "NaN");
    assert_fails!(solver.refresh(&DeviceCsr::identity(3)?), PatternMismatch);
    check(&mut solver, &unsymmetric(4)).map(drop)
}

#[test]
fn what_cannot_be_solved_says_why() -> Result<()> {
    let b = DeviceVector::upload(&[1.0, 2.0])?;
    assert_fails!(upload(&parse("1 2 3; 4 5 6"))?.solve(&b), NotSquare, "2x3", "Lsmr");
    assert_fails!(DeviceCsr::identity(3)?.solve(&b), SizeMismatch, "length of b");
    assert_fails!(DeviceCsr::identity(2)?.scaled(f64::NAN)?.solve(&b), NotConverged, "NaN");
    assert_fails!(
        DeviceCsr::identity(2)?.solve(&b.scaled(f64::INFINITY)?),
        NotConverged,
        "infinity"
    );
    for singular in ["1 1; 1 1", "1 0; 0 0", "1 2; 3 6", "0 0; 0 0"] {
        assert_eq!(failure(upload(&parse(singular))?.solve(&b)).0, Reason::Singular, "{singular}");
    }
    let error =
        upload(&neumann(5))?.solve(&DeviceVector::upload(&[1.0; 25])?).unwrap_err().to_string();
    assert!(
        error.starts_with("not solved: the matrix is singular") && error.contains("faer"),
        "{error}"
    );
    assert_eq!(DeviceCsr::<f64>::zeros((0, 0))?.solve(&DeviceVector::zeros(0)?)?.len(), 0);
    Ok(())
}

#[test]
fn the_limit_and_the_callback_span_all_methods() -> Result<()> {
    let (a, b) = (upload(&grid::<f64>(5, |_| 3.3, [-1.0; 2]))?, random_vector(25)?);
    let mut count = 0;
    let counting = |iteration, _| {
        count += 1;
        assert_eq!(iteration, count);
        ControlFlow::Continue(())
    };
    let report = Solver::new(&a)?.solve_with(&b, &mut DeviceVector::zeros(25)?, counting)?;
    assert!(
        count == report.iterations
            && !report.given_up.is_empty()
            && !report.given_up[0].contains("after 0"),
        "{report}"
    );
    let limited =
        Solver::new(&a)?.max_iterations(count - 2).solve(&b, &mut DeviceVector::zeros(25)?);
    assert!(matches!(failure(limited), (Reason::Limit, made, _) if made == count - 2));
    Ok(())
}

#[test]
#[cfg(feature = "faer")]
fn the_last_resort_is_a_direct_solver() -> Result<()> {
    // A cycle longer than any restart, on which no Krylov method gains until the end.
    let a = Matrix::new((120, 120), (0..120).map(|row| (row, (row + 1) % 120, 2.0_f32)).collect());
    let (mut b, mut x) = (DeviceVector::zeros(120)?, DeviceVector::zeros(120)?);
    b.set(0, 1.0)?;
    let report = Solver::new(&upload(&a)?)?.solve(&b, &mut x)?;
    assert!(report.method.ends_with("faer's sparse LU"), "{report}");
    assert_solved(&a, &b, &x, &report)
}

#[test]
fn a_finite_matrix_whose_norm_overflows_is_solved() -> Result<()> {
    let a = DeviceCsr::from_diagonal(&DeviceVector::upload(&[2e37_f32; 900])?)?;
    let x = a.solve(&DeviceVector::upload(&[4e35; 900])?)?;
    assert!((x.get(7)? - 0.02).abs() < 1e-6);
    Ok(())
}
