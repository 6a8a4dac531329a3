//! A fault on one rank is the same error on all, and never a hang.

use std::cell::Cell;

use gpusparse::distributed::mpi::topology::Color;
use gpusparse::distributed::mpi::traits::Communicator;
use gpusparse::distributed::{DistributedCsr, DistributedVector};
use gpusparse::precondition::{Identity, Ilu0, Jacobi, Multigrid};
use gpusparse::solve::{BiCgStab, Cg, from_fn};
use gpusparse::{Error, Result};

use crate::World;
use crate::support::*;

crate::tests! {
    bad_input_on_one_rank_is_the_error_of_all,
    a_zero_pivot_or_a_nan_on_one_rank_is_the_error_of_all,
    a_rank_that_fails_while_its_neighbours_wait_for_it_tells_them,
    ranks_that_ask_for_different_things_are_told_so,
    no_memory_on_one_rank_is_the_error_of_all,
}

fn bad_input_on_one_rank_is_the_error_of_all(world: &World) -> Result<()> {
    let ((rank, size), odd) = (place(world), usize::from(is_last(world)));
    let from = |row, col| DistributedCsr::from_triplets(world, (1, size), &[row], &[col], &[1.0]);
    assert_fault(world, from(rank + odd, 0), size - 1, &format!("row {size} is out of range"))?;
    assert_fault(world, from(0, 77 * odd), size - 1, "column 77 is out of range")?;
    let x = DistributedVector::zeros(world, 1 + odd)?;
    assert_fault(world, from(rank, 0)?.mul_vec(&x), size - 1, "the length of x must be 1")?;
    assert_fault(world, x.gather(size), 0, "is out of range")?;
    assert_fault(world, DistributedVector::<f64>::scatter(world, None), 0, "exactly one rank")
}

fn a_zero_pivot_or_a_nan_on_one_rank_is_the_error_of_all(world: &World) -> Result<()> {
    let (mut whole, last) = (laplacian(70), place(world).1 - 1);
    whole.set(4899, 4899, 0.0);
    let a = Sharing::Even.upload(world, &whole)?;
    assert_fault(world, a.on_each_rank(Jacobi::new), last, "pivot of 0")?;
    assert_fault(world, Multigrid::new(&a), last, "pivot of 0")?;
    whole.set(4899, 4899, f64::NAN);
    let (a, [b, _]) = (Sharing::Even.upload(world, &whole)?, sides(world, &a)?);
    let half = world.split_by_color(Color::with_value(is_last(world).into())).unwrap();
    let of_others =
        |_: &_| DistributedVector::<f64>::zeros(&half, if is_last(world) { 1 } else { 1 << 55 });
    if last > 0 {
        assert_fault(world, a.on_each_rank(of_others), 0, "out of memory")?;
    }
    assert_fault(world, a.on_each_rank(Ilu0::new), last, "pivot of NaN")?;
    assert_fault(world, a.solve(&b), last, "NaN")
}

fn a_rank_that_fails_while_its_neighbours_wait_for_it_tells_them(world: &World) -> Result<()> {
    let whole = laplacian(30);
    let a = Sharing::Even.upload(world, &whole)?;
    let ([b, mut x], rows) = (sides(world, &a)?, a.own_rows().len());
    for culprit in 0..place(world).1 {
        let calls = Cell::new(0);
        // In BiCGSTAB, a product comes right after the preconditioner.
        let fragile = from_fn((rows, rows), |r, z| match calls.replace(calls.get() + 1) {
            4 if place(world).0 == culprit => Err(Error::NoAdjoint),
            _ => z.copy_from(r),
        });
        assert_fault(world, BiCgStab::new().solve(&a, &fragile, &b, &mut x), culprit, "adjoint")?;
    }
    BiCgStab::new().solve(&a, &Identity, &b, &mut x).and_then(|_| assert_solves(&whole, &x))
}

fn ranks_that_ask_for_different_things_are_told_so(world: &World) -> Result<()> {
    let (a, (rank, size)) = (Sharing::Even.upload(world, &laplacian(6))?, place(world));
    let [b, mut x] = sides(world, &a)?;
    let uneven = Cg::new().max_iterations(99 + rank).solve(&a, &Identity, &b, &mut x);
    let wider = DistributedCsr::<f64>::from_triplets::<usize>(world, (1, 5 + rank), &[], &[], &[]);
    let of_parts = Cg::new().solve(&a, &Identity, b.local(), x.local_mut());
    if size == 1 {
        return uneven.and(wider).and(of_parts).map(drop);
    }
    assert!(matches!(of_parts, Err(Error::Communicator { .. })));
    assert!(matches!(
        std::thread::spawn(move || b.norm()).join().unwrap(),
        Err(Error::Communicator { .. })
    ));
    assert_fault(world, uneven, 0, "differ in their tolerance or their limit")?;
    assert_fault(world, wider, 1, "the number of columns")
}

fn no_memory_on_one_rank_is_the_error_of_all(world: &World) -> Result<()> {
    let len = if is_last(world) { 1 << 55 } else { 3 };
    assert_fault(
        world,
        DistributedVector::<f64>::zeros(world, len),
        place(world).1 - 1,
        "out of memory",
    )?;
    #[cfg(feature = "test-hooks")]
    if gpusparse::Device::current()?.to_string() == "mock" {
        refuse_steps_on_the_first_rank(world)?;
    }
    Ok(())
}

/// Strikes at steps all over an upload, a set-up of multigrid, a refresh and a solve.
#[cfg(feature = "test-hooks")]
fn refuse_steps_on_the_first_rank(world: &World) -> Result<()> {
    use gpusparse::mock::{Fault, Mock};
    use gpusparse::precondition::Modes;
    use gpusparse::solve::Solver;
    let (whole, mock) = (grid(64, 8.0, [-1.0, -3.0]), Mock::named());
    let all_steps = || {
        let a = Sharing::Even.upload(world, &whole)?;
        let [b, mut x] = sides(world, &a)?;
        let mut solver = Solver::with_modes(&a, &Modes::constants(1)?)?.tolerance(0.1);
        solver.refresh(&a).and_then(|()| solver.solve(&b, &mut x))
    };
    let (mut faults, mut recoveries) = (0, 0);
    for spared in (0..).step_by(17) {
        if place(world).0 == 0 {
            mock.inject(Fault::Refused, spared);
        }
        let result = all_steps();
        let has_struck =
            DistributedVector::upload(world, &vec![1.0; mock.disarm().into()])?.len() == 1;
        match result {
            _ if !has_struck => break,
            // The solver goes on without a preconditioner that it could not set up.
            Ok(_) => recoveries += 1,
            error => assert_fault(world, error, 0, "injected fault").map(|()| faults += 1)?,
        }
    }
    assert!(faults > 10 && (recoveries > 10 || place(world).1 == 1), "{faults} and {recoveries}");
    Ok(())
}
