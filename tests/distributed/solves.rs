//! The Krylov methods, multigrid and the solver that chooses.

use std::ops::ControlFlow;

use gpusparse::distributed::mpi::traits::Communicator;
use gpusparse::distributed::{DistributedCsr, DistributedVector, traffic};
use gpusparse::precondition::{Ic0, Identity, Ilu0, Jacobi, Modes, Multigrid};
use gpusparse::solve::{BiCgStab, Cg, Gmres, Lsmr, Minres, Reason, Report, Solver};
use gpusparse::{
    Complex32, Complex64, DeviceCsr, DeviceMatrix, DeviceVector, Error, Result, Scalar,
};
use sprs::CsMat;

use crate::World;
use crate::support::*;

crate::tests! {
    every_method_takes_the_iterations_that_it_takes_on_one_device,
    factors_work_rank_by_rank,
    least_squares_reach_the_serial_minimum,
    multigrid_needs_few_more_iterations_than_on_one_device,
    multigrid_takes_nodes_modes_and_new_values,
    the_solver_chooses_as_on_one_device,
    a_callback_on_one_rank_stops_all,
}

fn serial_sides<T: Scalar>(
    whole: &CsMat<T>,
) -> Result<(DeviceCsr<T>, DeviceVector<T>, DeviceVector<T>)> {
    Ok((
        DeviceCsr::upload(whole)?,
        DeviceVector::upload(&integers(whole.rows()))?,
        DeviceVector::zeros(whole.cols())?,
    ))
}

fn every_method_takes_the_iterations_that_it_takes_on_one_device(world: &World) -> Result<()> {
    fn check<T: Scalar>(world: &World, sharing: Sharing) -> Result<()> {
        let whole = grid::<T>(9, 4.6, [number(-1.0, 0.2), number(-1.0, -0.2)]);
        let (a, (serial, whole_b, zeros)) = (sharing.upload(world, &whole)?, serial_sides(&whole)?);
        let (jacobi, [b, own_zeros]) = (a.on_each_rank(Jacobi::new)?, sides(world, &a)?);
        macro_rules! compare {
            ($method:expr, $reductions:expr) => {
                let (mut x, before) = (own_zeros.clone(), traffic(world)?.collectives);
                let report = $method.solve(&a, &jacobi, &b, &mut x)?;
                assert!(
                    traffic(world)?.collectives - before <= $reductions * report.iterations + 12
                );
                assert_eq!(
                    $method.solve(&a, &jacobi, &b, &mut own_zeros.clone())?.history,
                    report.history
                );
                let alone =
                    $method.solve(&serial, &Jacobi::new(&serial)?, &whole_b, &mut zeros.clone())?;
                assert!(report.iterations.abs_diff(alone.iterations) <= 1, "{report}, but {alone}");
                assert_solves(&whole, &x)?;
            };
        }
        compare!(Cg::new(), 2);
        compare!(Minres::new(), 3);
        compare!(BiCgStab::new(), 3);
        compare!(Gmres::new().restart(40), 2);
        Ok(())
    }
    SHARINGS.into_iter().try_for_each(|sharing| check::<f64>(world, sharing))?;
    check::<Complex32>(world, Sharing::WithGaps)
}

fn factors_work_rank_by_rank(world: &World) -> Result<()> {
    let whole = laplacian(16);
    let a = Sharing::WithGaps.upload(world, &whole)?;
    let [b, zeros] = sides(world, &a)?;
    let (mut x, mut y) = (zeros.clone(), zeros.clone());
    let plain = Cg::new().solve(&a, &Identity, &b, &mut zeros.clone())?;
    assert!(
        Cg::new().solve(&a, &a.on_each_rank(Ic0::new)?, &b, &mut x)?.iterations < plain.iterations
    );
    Gmres::new().restart(7).flexible().solve(&a, &a.on_each_rank(Ilu0::new)?, &b, &mut y)?;
    assert_solves(&whole, &x).and(assert_solves(&whole, &y))
}

fn least_squares_reach_the_serial_minimum(world: &World) -> Result<()> {
    let whole = scattered::<f64>((40, 3), 70).to_csr();
    let (a, (serial, whole_b, mut expected)) =
        (Sharing::Growing.upload(world, &whole)?, serial_sides(&whole)?);
    let [b, mut x] = sides(world, &a)?;
    Lsmr::new().solve(&a, &b, &mut x)?;
    Lsmr::new().solve(&serial, &whole_b, &mut expected)?;
    assert!((x.local() - expected.range(a.own_cols())?).norm()? < 1e-7);
    Ok(())
}

/// Solves with modes, which always brings multigrid, on all ranks and on one device.
fn compare_multigrid<T: Scalar>(world: &World, sharing: Sharing, whole: &CsMat<T>) -> Result<()> {
    let (a, (serial, whole_b, mut whole_x)) = (sharing.upload(world, whole)?, serial_sides(whole)?);
    let ([b, mut x], modes) = (sides(world, &a)?, Modes::constants(1)?);
    let mut solver = Solver::with_modes(&a, &modes)?;
    let (report, alone) = (
        solver.solve(&b, &mut x)?,
        Solver::with_modes(&serial, &modes)?.solve(&whole_b, &mut whole_x)?,
    );
    assert!(report.method == alone.method && report.given_up.is_empty(), "{report}");
    assert!(2 * report.iterations <= 3 * alone.iterations, "{report}, but {alone}");
    assert_eq!(solver.multigrid().unwrap().levels()[0], (whole.rows(), whole.nnz()));
    assert_solves(whole, &x)
}

fn multigrid_needs_few_more_iterations_than_on_one_device(world: &World) -> Result<()> {
    // Two levels stay shared, one does, and none.
    compare_multigrid(world, Sharing::Even, &laplacian(190))?;
    compare_multigrid(world, Sharing::WithGaps, &laplacian(70))?;
    compare_multigrid(world, Sharing::Growing, &laplacian(20))?;
    compare_multigrid(world, Sharing::Growing, &grid(70, 12.0, [-1.0, -5.0]))?;
    compare_multigrid::<Complex64>(
        world,
        Sharing::Even,
        &grid(70, 4.0, [number(-0.99, 0.1), number(-0.99, -0.1)]),
    )
}

fn multigrid_takes_nodes_modes_and_new_values(world: &World) -> Result<()> {
    let coupling = CsMat::new((2, 2), vec![0, 2, 4], vec![0, 1, 0, 1], vec![2.0, 1.0, 1.0, 2.0]);
    let (whole, own) = (
        sprs::kronecker_product(laplacian(50).view(), coupling.view()),
        Sharing::Growing.own(world, 2500),
    );
    let own_rows = whole.slice_outer(2 * own.start..2 * own.end).to_owned();
    let mut a = DistributedCsr::upload(world, &own_rows)?;
    let coordinates: Vec<f64> =
        own.clone().flat_map(|node| [node % 50, node / 50].map(|at| at as f64)).collect();
    let modes = Modes::rigid_body(&DeviceMatrix::upload((own.len(), 2), &coordinates)?)?;
    let (guessed, mut given) = (Multigrid::new(&a)?, Multigrid::with_modes(&a, &modes)?);
    assert_eq!(
        (guessed.levels()[1].0 / 2, guessed.levels()[1].0 % 2),
        (given.levels()[1].0 / 3, 0)
    );

    let [b, mut x] = sides(world, &a)?;
    let iterations = Cg::new().solve(&a, &given, &b, &mut x.clone())?.iterations;
    a.update_from(&own_rows.map(|value| 4.0 * value))?;
    given.refresh(&a)?;
    assert!(iterations <= 25 && Cg::new().solve(&a, &given, &b, &mut x)?.iterations == iterations);
    assert_solves(&whole.map(|value| 4.0 * value), &x)
}

fn the_solver_chooses_as_on_one_device(world: &World) -> Result<()> {
    let mut indefinite = laplacian(8);
    indefinite.set(63, 63, -4.0);
    // It is symmetric but for one link, which joins the first rank to the last.
    let mut corner = sprs::TriMat::new((64, 64));
    corner.add_triplet(0, 63, 0.5);
    let nearly = &laplacian(8) + &corner.to_csr();
    for whole in
        [laplacian(8), laplacian(8).map(|value| -value), indefinite, nearly, laplacian(120)]
    {
        let (a, (serial, whole_b, mut whole_x)) =
            (Sharing::WithGaps.upload(world, &whole)?, serial_sides(&whole)?);
        let ([b, mut x], mut solver) = (sides(world, &a)?, Solver::new(&a)?);
        assert_eq!(
            solver.solve(&b, &mut x)?.method,
            Solver::new(&serial)?.solve(&whole_b, &mut whole_x)?.method
        );
        assert_solves(&whole, &x)?;

        let doubled = whole.map(|value| 2.0 * value);
        solver.refresh(&Sharing::WithGaps.upload(world, &doubled)?)?;
        solver.solve(&b, &mut x).and_then(|_| assert_solves(&doubled, &x))?;
    }
    Ok(())
}

fn a_callback_on_one_rank_stops_all(world: &World) -> Result<()> {
    let a = Sharing::Even.upload(world, &laplacian(12))?;
    let [b, mut x]: [DistributedVector<f64>; 2] = sides(world, &a)?;
    let at_third = |iteration, _| {
        if iteration == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let result: Result<Report> = match world.rank() {
        0 => Solver::new(&a)?.solve_with(&b, &mut x, at_third),
        _ => Solver::new(&a)?.solve(&b, &mut x),
    };
    assert!(matches!(
        result,
        Err(Error::NotConverged { reason: Reason::Stopped, iterations: 3, .. })
    ));
    Ok(())
}
