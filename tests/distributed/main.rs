//! Matrices across MPI ranks, against the same on one device. Every rank runs every test, in order,
//! so this has no harness. Start it under `mpiexec`, with any number of ranks.

mod faults;
mod matrices;
mod solves;
mod support;

use gpusparse::distributed::mpi::topology::SimpleCommunicator;
use gpusparse::distributed::mpi::traits::Communicator;
use gpusparse::distributed::{DistributedVector, mpi};
use gpusparse::{Error, Result};

type World = SimpleCommunicator;
type Test = (&'static str, fn(&World) -> Result<()>);

/// Lists functions with their names.
#[macro_export]
macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub const TESTS: &[$crate::Test] = &[$((stringify!($name), $name)),*];
    };
}

fn main() {
    let universe = mpi::initialize().expect("MPI starts once");
    let (world, filter) =
        (universe.world(), std::env::args().nth(1).filter(|it| !it.starts_with('-')));
    // The other ranks would wait for one that has panicked.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        World::world().abort(101)
    }));

    let all = [matrices::TESTS, solves::TESTS, faults::TESTS].concat();
    for (name, test) in
        all.iter().filter(|it| filter.as_ref().is_none_or(|part| it.0.contains(part)))
    {
        let start = std::time::Instant::now();
        test(&world).unwrap_or_else(|error| panic!("{name}, on rank {}: {error}", world.rank()));
        if world.rank() == 0 {
            println!("{} ranks: {name} ... ok, {:.1?}", world.size(), start.elapsed());
        }
    }

    let (outlives, is_alone) =
        (DistributedVector::upload(&world, &[2.0_f64]).unwrap(), world.size() == 1);
    drop(universe);
    assert!(is_alone || matches!(outlives.norm(), Err(Error::Communicator { .. })));
}
