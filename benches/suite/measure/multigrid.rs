//! The cases of multigrid.

use gpusparse::precondition::Multigrid;
use gpusparse::solve::{BiCgStab, Cg, Report};
use gpusparse::{DeviceVector, Optimized, Result, Scalar};

use super::{Measurement, Trial};
use crate::cusparse::Outcome;
use crate::solvers::Multilevel;
use crate::timer::Queue;

impl<T: Scalar> Trial<'_, T> {
    pub fn multilevel(&self, case: Multilevel) -> Outcome<Measurement> {
        let csr = &self.input.csr;
        let (a, is_symmetric) = (csr.optimize()?, csr.is_hermitian()?);
        let solve = |multigrid: &Multigrid<T>| solve(&a, is_symmetric, multigrid);
        let check = |multigrid: &Multigrid<T>| Ok(solve(multigrid).map(drop)?);
        match case {
            Multilevel::SetUp => {
                let measurement = self.set_up(csr, Multigrid::new, check)?;
                let multigrid = Multigrid::new(csr)?;
                let (levels, complexity) =
                    (multigrid.levels().len(), multigrid.operator_complexity());
                let peak = measurement.memory.map_or(0, |memory| memory.peak - csr.bytes());
                let times = peak as f64 / csr.bytes() as f64;
                let note =
                    format!("{levels} levels; complexity {complexity:.2}; {times:.1}x the matrix");
                Ok(Measurement { note: Some(note), ..measurement })
            }
            Multilevel::Refresh => self.refactor(Multigrid::new, Multigrid::refresh, check),
            Multilevel::Solve => {
                let multigrid = Multigrid::new(csr)?;
                let note = Some(format!("{} iterations", solve(&multigrid)?.iterations));
                let seconds = self
                    .timer
                    .median(self.id, || self.timer.device.sample(|| solve(&multigrid)))?;
                Ok(Measurement { note, ..Measurement::of(seconds) })
            }
        }
    }
}

fn solve<T: Scalar>(
    a: &Optimized<T>,
    is_symmetric: bool,
    multigrid: &Multigrid<T>,
) -> Result<Report> {
    let (mut b, mut x) = (DeviceVector::zeros(a.shape().0)?, DeviceVector::zeros(a.shape().0)?);
    b.fill(T::one())?;
    match is_symmetric {
        true => Cg::new().solve(a, multigrid, &b, &mut x),
        false => BiCgStab::new().solve(a, multigrid, &b, &mut x),
    }
}
