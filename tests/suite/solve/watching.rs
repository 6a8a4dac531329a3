//! Callbacks, histories and reports.

use std::ops::ControlFlow;

use gpusparse::precondition::Identity;

use super::*;
use crate::support::checks::upload;

#[test]
fn a_callback_sees_the_history_and_changes_nothing() -> Result<()> {
    let (a, b, mut seen) = (upload(&laplacian::<f64>(8))?, random_vector(64)?, vec![1.0]);
    let (gmres, [mut x, mut watched]) =
        (Gmres::new().restart(11), [DeviceVector::zeros(64)?, DeviceVector::zeros(64)?]);
    let report = gmres.solve(&a, &Identity, &b, &mut x)?;
    let note = |iteration, residual| {
        assert_eq!(iteration, seen.len());
        seen.push(residual);
        ControlFlow::Continue(())
    };
    assert_eq!(gmres.solve_with(&a, &Identity, &b, &mut watched, note)?, report);
    assert!(seen == report.history && x == watched);
    let expected = format!(
        "solved by GMRES(11) in {} iterations, to a relative residual of ",
        report.iterations
    );
    assert!(report.to_string().starts_with(&expected), "{report}");
    Ok(())
}

#[test]
fn a_callback_stops_at_its_own_iteration() -> Result<()> {
    let (a, b, mut x) = (laplacian::<f64>(8), random_vector(64)?, DeviceVector::zeros(64)?);
    let mut last = 0.0;
    let stop = |iteration, residual| {
        last = residual;
        if iteration < 5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let (reason, iterations, _) =
        failure(Cg::new().solve_with(&upload(&a)?, &Identity, &b, &mut x, stop));
    assert!(
        (reason, iterations) == (Reason::Stopped, 5)
            && (residual(&a, &b, &x)? - last).abs() < 1e-12
    );
    Ok(())
}

mod large {
    use super::*;

    #[test]
    fn a_solve_longer_than_the_devices_journal_loses_no_iteration() -> Result<()> {
        let (a, b, mut x) =
            (laplacian::<f64>(150), random_vector(150 * 150)?, DeviceVector::zeros(150 * 150)?);
        let report = Minres::new().solve(&upload(&a)?, &Identity, &b, &mut x)?;
        assert!(report.iterations > 400 && report.history.is_sorted_by(|a, b| a > b), "{report}");
        assert_solved(&a, &b, &x, &report)
    }
}
