//! The cases of Krylov iterations and of whole solves.

use gpusparse::precondition::{Ic0, Ilu0, Jacobi};
use gpusparse::solve::{BiCgStab, Cg, Gmres, LinearMap, Reason, Report, Solver};
use gpusparse::{DeviceVector, Error, Result, Scalar};

use super::{Measurement, Trial};
use crate::cusparse::Outcome;
use crate::solvers::iterating::{Aid, Iterating};
use crate::timer::{Queue, median_of_few};

/// An iteration is timed as a solve of at most so many, over their number. GMRES restarts after 30.
const ITERATIONS: usize = 120;

impl<T: Scalar> Trial<'_, T> {
    pub fn iterating(&self, case: Iterating) -> Outcome<Measurement> {
        let csr = &self.input.csr;
        let (mut b, mut x) =
            (DeviceVector::zeros(csr.shape().0)?, DeviceVector::zeros(csr.shape().0)?);
        b.fill(T::one())?;
        if let Iterating::Whole(aid) = case {
            return self.whole_solve(aid, &b, &mut x);
        }
        let (a, m) = (csr.optimize()?, Jacobi::new(csr)?);
        let mut solve = || {
            x.fill(T::zero())?;
            iterations_of(match case {
                Iterating::Cg => Cg::new().max_iterations(ITERATIONS).solve(&a, &m, &b, &mut x),
                Iterating::BiCgStab => {
                    BiCgStab::new().max_iterations(ITERATIONS).solve(&a, &m, &b, &mut x)
                }
                _ => Gmres::new().max_iterations(ITERATIONS).solve(&a, &m, &b, &mut x),
            })
        };
        let iterations = solve()?;
        let seconds = median_of_few(|| self.timer.device.sample(&mut solve))? / iterations as f64;
        // The products, and the vectors that are read or written, those of the products included,
        // if each inner product is taken by the kernel that makes its operand. GMRES reads its mean
        // basis twice.
        let (products, vectors) = match case {
            Iterating::Cg => (1, 12),
            Iterating::BiCgStab => (2, 25),
            _ => (1, 37),
        };
        let floor_bytes = Some(products * a.bytes() + vectors * b.len() * size_of::<T>());
        Ok(Measurement {
            floor_bytes,
            note: Some(a.format().to_string()),
            ..Measurement::of(seconds)
        })
    }

    /// It may take seconds, so only two iterations warm it up.
    fn whole_solve(
        &self,
        aid: Aid,
        b: &DeviceVector<T>,
        x: &mut DeviceVector<T>,
    ) -> Outcome<Measurement> {
        let (csr, mut report) = (&self.input.csr, Report::default());
        let is_symmetric = csr.is_hermitian()?;
        let solve = |limit: usize, x: &mut DeviceVector<T>| {
            let m: Box<dyn LinearMap<T>> = match (aid, is_symmetric) {
                (Aid::Chosen, _) => return Solver::new(csr)?.max_iterations(limit).solve(b, x),
                (Aid::Jacobi, _) => Box::new(Jacobi::new(csr)?),
                (Aid::Factors, true) => Box::new(Ic0::new(csr)?),
                (Aid::Factors, false) => Box::new(Ilu0::new(csr)?),
                (Aid::Coloured, true) => Box::new(Ic0::coloured(csr)?),
                (Aid::Coloured, false) => Box::new(Ilu0::coloured(csr)?),
            };
            match is_symmetric {
                true => Cg::new().max_iterations(limit).solve(&csr.optimize()?, &*m, b, x),
                false => BiCgStab::new().max_iterations(limit).solve(&csr.optimize()?, &*m, b, x),
            }
        };
        iterations_of(solve(2, &mut x.clone()))?;
        let seconds = median_of_few(|| {
            x.fill(T::zero())?;
            self.timer.device.sample(|| solve(30_000, x).map(|it| report = it))
        })?;
        self.input.check(|| {
            let residual: f64 = ((csr * &*x - b).norm()? / b.norm()?).into();
            if residual <= 1.1e-8 {
                Ok(())
            } else {
                Err(format!("a residual of {residual:e}").into())
            }
        })?;
        let note = Some(format!("{} iterations; {}", report.iterations, report.method));
        Ok(Measurement { note, ..Measurement::of(seconds) })
    }
}

/// Reaching the limit is no failure here, nor is stalling at a restart.
fn iterations_of(solved: Result<Report>) -> Result<usize> {
    match solved {
        Err(Error::NotConverged {
            reason: Reason::Limit | Reason::Stalled, iterations, ..
        }) => Ok(iterations),
        solved => solved.map(|report| report.iterations),
    }
}
