//! The set `solvers`: which cases run on which system. Each family of cases has a file here, a
//! variant of `Case`, and its measuring functions under `measure` and `peer`.

pub mod factoring;
pub mod iterating;
mod multigrid;
mod systems;

use crate::case::Case;
use crate::generate::Structure;
use crate::workloads::Workload;

pub use factoring::Factoring;
pub use iterating::Iterating;
pub use multigrid::Multilevel;
pub use systems::System;

pub fn workloads(scale: f64) -> Vec<Workload> {
    let workload = |system: System| {
        let cases = Factoring::on(system)
            .map(Case::Factoring)
            .chain(Iterating::on(system).map(Case::Iterating))
            .chain(Multilevel::ALL.map(Case::Multilevel))
            .collect();
        Workload::tuned(system.name(), Structure::System(system), scale, cases)
    };
    System::ALL.map(workload).into()
}
