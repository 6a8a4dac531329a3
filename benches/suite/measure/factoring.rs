//! The cases of triangular solves and incomplete factors.

use gpusparse::precondition::{Ic0, Ilu0};
use gpusparse::solve::{LinearMap, Triangular};
use gpusparse::{DeviceCsr, DeviceVector, Result, Scalar};

use super::{Measurement, Trial};
use crate::cusparse::Outcome;
use crate::solvers::factoring::{Factoring, Method, check_close, check_factors};
use crate::timer::Queue;

impl<T: Scalar> Trial<'_, T> {
    pub fn factoring(&self, case: Factoring) -> Outcome<Measurement> {
        let a = &self.input.csr;
        let check_ilu = |ilu: &Ilu0<T>| self.check_preconditioner(ilu, ilu.factors()?);
        let check_ic = |ic: &Ic0<T>| {
            self.check_preconditioner(ic, (ic.factor().clone(), ic.factor().adjoint()?))
        };
        match case {
            Factoring::SetUp(Method::Substitution) => self.analysis(),
            Factoring::Repeat(Method::Substitution) => self.substitution(),
            Factoring::SetUp(Method::Ilu0) => self.set_up(a, Ilu0::new, check_ilu),
            Factoring::SetUp(Method::Ic0) => self.set_up(a, Ic0::new, check_ic),
            Factoring::Repeat(Method::Ilu0) => self.refactor(Ilu0::new, Ilu0::refresh, check_ilu),
            Factoring::Repeat(Method::Ic0) => self.refactor(Ic0::new, Ic0::refresh, check_ic),
        }
    }

    fn analysis(&self) -> Outcome<Measurement> {
        let lower = self.input.csr.lower_triangle()?;
        self.set_up(&lower, Triangular::lower, |solver| self.check_inverse(solver, &[&lower]))
    }

    /// The floor counts the triangle and both vectors.
    fn substitution(&self) -> Outcome<Measurement> {
        let (lower, b) = (self.input.csr.lower_triangle()?, self.input.vector()?);
        let (solver, mut x) = (Triangular::lower(&lower)?, DeviceVector::zeros(b.len())?);
        let bytes = lower.bytes() + 2 * b.len() * size_of::<T>();
        let ((), memory) = self.first_call(bytes, || solver.apply(&b, &mut x))?;
        let sample = || self.timer.sample_product(|| solver.apply(&b, &mut x));
        let measurement = self.measurement(bytes, memory, sample)?;
        self.input.check(|| check_close("L x", &lower.mul_vec(&x)?, &b))?;
        Ok(Measurement { note: Some(format!("{} levels", solver.levels())), ..measurement })
    }

    /// It has no floor, since its time goes into waiting from level to level.
    pub(super) fn set_up<R>(
        &self,
        a: &DeviceCsr<T>,
        new: fn(&DeviceCsr<T>) -> Result<R>,
        check: impl FnOnce(&R) -> Outcome,
    ) -> Outcome<Measurement> {
        let measurement = self.making(a.bytes(), || new(a), |_| (0, None), check)?;
        Ok(Measurement { floor_bytes: None, ..measurement })
    }

    /// It starts from other values, so that a refresh that does nothing fails its check.
    pub(super) fn refactor<R>(
        &self,
        new: fn(&DeviceCsr<T>) -> Result<R>,
        refresh: fn(&mut R, &DeviceCsr<T>) -> Result<()>,
        check: impl FnOnce(&R) -> Outcome,
    ) -> Outcome<Measurement> {
        let a = &self.input.csr;
        let mut factors = new(&a.scaled(T::from(T::real(2.0)))?)?;
        let ((), memory) = self.first_call(a.bytes(), || refresh(&mut factors, a))?;
        self.input.check(|| check(&factors))?;
        let sample = || self.timer.device.sample(|| refresh(&mut factors, a));
        Ok(Measurement { floor_bytes: None, ..self.measurement(0, memory, sample)? })
    }

    fn check_preconditioner(
        &self,
        map: &dyn LinearMap<T>,
        (l, u): (DeviceCsr<T>, DeviceCsr<T>),
    ) -> Outcome {
        check_factors(&self.input.csr, [&l, &u])?;
        self.check_inverse(map, &[&u, &l])
    }

    /// Checks that multiplying by each of the `factors` in turn undoes the map.
    fn check_inverse(&self, map: &dyn LinearMap<T>, factors: &[&DeviceCsr<T>]) -> Outcome {
        let b = self.input.vector()?;
        let mut x = DeviceVector::zeros(b.len())?;
        map.apply(&b, &mut x)?;
        check_close("solve", &factors.iter().try_fold(x, |x, factor| factor.mul_vec(&x))?, &b)
    }
}
