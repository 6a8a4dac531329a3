//! The cases that put new values into an old pattern.

use gpusparse::Scalar;

use super::selections::HALF;
use super::{Measurement, Trial};
use crate::check::Checkable;
use crate::cusparse::Outcome;
use crate::form::Form;
use crate::timer::Queue;

impl<T: Scalar> Trial<'_, T> {
    /// The floor counts only the values.
    pub fn refresh(&self, form: Form) -> Outcome<Measurement> {
        let (input, csr) = (self.input, &self.input.csr);
        let mut target = form.of(input.stale()?)?;
        let operand_bytes = csr.bytes() + target.floor_bytes();
        let ((), memory) = self.first_call(operand_bytes, || target.refresh(csr))?;
        input.check(|| target.check_holds(input.fingerprint()))?;
        let floor_bytes = (csr.nnz() + target.values()) * size_of::<T>();
        let sample = || self.timer.device.sample(|| target.refresh(csr));
        Ok(self.measurement(floor_bytes, memory, sample)?.by(target.route()))
    }

    /// The floor counts both patterns too, since each entry's place must be found.
    pub fn refresh_part(&self, form: Form) -> Outcome<Measurement> {
        let (input, tol) = (self.input, T::real(HALF));
        let mut target = form.of(input.stale()?)?;
        // Two take turns, since a matrix may remember the pattern of its last refresh.
        let mut parts = [input.csr.compress(tol)?, input.csr.compress(tol)?];
        let bytes = parts[0].bytes() + target.floor_bytes();
        let mut refresh = || {
            parts.reverse();
            target.refresh(&parts[0])
        };
        let ((), memory) = self.first_call(bytes, &mut refresh)?;
        refresh()?; // Warms the other part up.
        let measurement =
            self.measurement(bytes, memory, || self.timer.device.sample(&mut refresh))?;
        // In CSR, since a block of zeros is no defect here.
        input.check(|| target.to_csr()?.check_holds(self.above(tol)))?;
        Ok(measurement.by(target.route()))
    }
}
