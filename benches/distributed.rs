//! Times a product and a solve across ranks, on the Laplacian of a cube, and counts their traffic.
//!
//! ```sh
//! CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER='mpiexec -n 4' cargo bench --features mpi --bench distributed -- [POINTS]
//! ```
//!
//! The cube has 100 `POINTS` along each side, unless told. Traffic is that of the middle rank. One
//! rank also times the plain matrix.

#[path = "../examples/common/slab.rs"]
mod slab;

use std::time::Instant;

use gpusparse::distributed::mpi::traits::{Communicator, CommunicatorCollectives};
use gpusparse::distributed::{DistributedCsr, DistributedVector, device, mpi, traffic};
use gpusparse::solve::Solver;
use gpusparse::{DeviceCsr, Result};

const SAMPLES: usize = 3;
const PRODUCTS: usize = 10;

/// Prints the median time of `call`, which does something so many `times`, and may return
/// iterations.
fn measure(
    world: &impl Communicator,
    name: &str,
    times: usize,
    mut call: impl FnMut() -> Result<Option<usize>>,
) -> Result<()> {
    let (device, before) = (device(world)?, traffic(world)?);
    let iterations = call()?.map(|count| format!(", {count} iterations")).unwrap_or_default();
    let (after, mut seconds) = (traffic(world)?, Vec::new());
    for _ in 0..SAMPLES {
        device.synchronize()?;
        world.barrier();
        let start = Instant::now();
        call().and_then(|_| device.synchronize())?;
        seconds.push(start.elapsed().as_secs_f64() / times as f64);
    }
    seconds.sort_by(f64::total_cmp);
    if world.rank() == world.size() / 2 {
        println!(
            "{} ranks, {name}: {:.3} ms{iterations}, {} messages, {} bytes, {} collectives",
            world.size(),
            1e3 * seconds[SAMPLES / 2],
            (after.messages - before.messages) / times,
            (after.bytes - before.bytes) / times,
            (after.collectives - before.collectives) / times,
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let side = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(100);
    let universe = mpi::initialize().expect("MPI starts once");
    let world = universe.world();
    let own_rows = slab::own_rows(side, world.rank() as usize, world.size() as usize);
    let a = DistributedCsr::upload(&world, &own_rows)?;
    let b = DistributedVector::upload(&world, &vec![1.0; own_rows.rows()])?;
    let zeros = DistributedVector::zeros(&world, own_rows.rows())?;
    let (mut y, mut solver) = (zeros.clone(), Solver::new(&a)?);

    let mut products = || (0..PRODUCTS).try_for_each(|_| a.spmv(1.0, &b, 0.0, &mut y));
    measure(&world, "spmv", PRODUCTS, || products().map(|()| None))?;
    measure(&world, "set-up", 1, || Solver::new(&a).map(|_| None))?;
    measure(&world, "solve", 1, || Ok(Some(solver.solve(&b, &mut zeros.clone())?.iterations)))?;
    if world.size() == 1 {
        let (a, b, zeros) = (DeviceCsr::upload(&own_rows)?, b.local(), zeros.local());
        let (optimized, mut solver) = (a.optimize()?, Solver::new(&a)?);
        let mut products =
            || (0..PRODUCTS).try_for_each(|_| optimized.spmv(1.0, b, 0.0, y.local_mut()));
        measure(&world, "plain spmv", PRODUCTS, || products().map(|()| None))?;
        measure(&world, "plain set-up", 1, || Solver::new(&a).map(|_| None))?;
        measure(&world, "plain solve", 1, || {
            Ok(Some(solver.solve(b, &mut zeros.clone())?.iterations))
        })?;
    }
    Ok(())
}
