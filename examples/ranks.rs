//! Solves a Poisson problem across MPI ranks, each of which makes only its own rows.
//!
//! ```sh
//! cargo build --release --features mpi --example ranks && mpiexec -n 2 target/release/examples/ranks [POINTS]
//! ```
//!
//! The cube has 60 `POINTS` along each side, unless told.

mod common {
    pub mod exit;
    pub mod slab;
}

use std::process::ExitCode;
use std::time::Instant;

use common::exit::{Outcome, exit_code};
use gpusparse::distributed::mpi::traits::Communicator;
use gpusparse::distributed::{DistributedCsr, DistributedVector, mpi};
use gpusparse::solve::Solver;

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Outcome {
    let side = std::env::args().nth(1).map_or(Ok(60), |text| text.parse::<u16>());
    let side = side.map_err(|_| "usage: ranks [POINTS]")?.into();
    let universe = mpi::initialize().ok_or("MPI has started already")?;
    let world = universe.world();
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);

    let a = DistributedCsr::upload(&world, &common::slab::own_rows(side, rank, ranks))?;
    println!("rank {rank} has the rows {:?} on {}", a.own_rows(), a.device());
    let b = DistributedVector::upload(&world, &vec![1.0; a.own_rows().len()])?;
    let mut x = DistributedVector::zeros(&world, a.own_cols().len())?;

    let start = Instant::now();
    let mut solver = Solver::new(&a)?;
    let report = solver.solve(&b, &mut x)?;
    let (time, norm) = (start.elapsed(), x.norm()?);
    if rank == 0 {
        solver.multigrid().inspect(|multigrid| println!("{multigrid}"));
        println!("{report}\n|x| = {norm:.6e}, in {time:.1?}");
    }
    Ok(())
}
