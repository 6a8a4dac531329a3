//! The products, and how many of them repay the conversion to a format.

use gpusparse::{DeviceMatrix, DeviceVector, Result, Scalar};

use super::{Measurement, Trial};
use crate::check;
use crate::cusparse::Outcome;
use crate::form::{Form, Sparse};
use crate::timer::{Queue, median_of_few};

/// A product has to be faster by more than this part to count as faster.
const NOISE: f64 = 0.02;

impl<T: Scalar> Trial<'_, T> {
    /// Measures `multiply`, which overwrites `y`.
    fn product<Y>(
        &self,
        (form, a): (Form, &dyn Sparse<T>),
        columns: usize,
        mut y: Y,
        multiply: impl Fn(&mut Y) -> Result<()>,
        download: impl FnOnce(&Y) -> Result<Vec<T>>,
    ) -> Outcome<Measurement> {
        let (input, host) = (self.input, &self.input.host);
        // The floor of `optimize()` is that of CSR, so a smaller format can pass a share of 100%.
        let matrix = if form == Form::Optimized { &input.csr } else { a };
        let bytes = matrix.floor_bytes() + (host.rows() + host.cols()) * columns * size_of::<T>();
        let ((), memory) = self.first_call(bytes, || multiply(&mut y))?;
        input.check(|| check::product(host, &input.operand(columns), &download(&y)?, columns))?;
        let sample = || self.timer.sample_product(|| multiply(&mut y));
        Ok(Measurement { note: a.choice(), ..self.measurement(bytes, memory, sample)? }
            .by(a.route()))
    }

    pub fn spmv(&self, form: Form) -> Outcome<Measurement> {
        let (a, x) = (form.of(&self.input.csr)?, self.input.vector()?);
        let mut y = DeviceVector::<T>::zeros(a.shape().0)?;
        y.fill(T::from(T::real(f64::NAN)))?; // Shows a row that is not written.
        let multiply = |y: &mut _| a.spmv(T::one(), &x, T::zero(), y);
        let mut measurement = self.product((form, &*a), 1, y, multiply, |y| y.to_vec())?;
        drop(a);
        if form != Form::Csr && !self.timer.is_brief() {
            let choice = measurement.note.map(|choice| choice + "; ").unwrap_or_default();
            measurement.note = Some(choice + &self.payback(form, measurement.seconds)?);
        }
        Ok(measurement)
    }

    pub fn spmm(&self, form: Form, columns: usize) -> Outcome<Measurement> {
        let (a, x) = (form.of(&self.input.csr)?, self.input.dense(columns)?);
        let y = DeviceMatrix::zeros((a.shape().0, columns))?;
        let multiply = |y: &mut _| a.spmm(T::one(), &x, T::zero(), y);
        self.product((form, &*a), columns, y, multiply, |y| y.to_vec())
    }

    /// After how many products the time saved against CSR equals the cost of converting.
    fn payback(&self, form: Form, product_seconds: f64) -> Outcome<String> {
        let (device, csr, x) = (self.timer.device, &self.input.csr, self.input.vector()?);
        let mut y = csr.mul_vec(&x)?;
        let (one, zero) = (T::one(), T::zero());
        let in_csr = median_of_few(|| device.sample_product(|| csr.spmv(one, &x, zero, &mut y)))?;
        if product_seconds > (1.0 - NOISE) * in_csr {
            return Ok("never pays".to_owned());
        }
        // With the first product, which may prepare for the later ones.
        let start_up =
            median_of_few(|| device.sample(|| form.of(csr)?.spmv(one, &x, zero, &mut y)))?;
        let products = (start_up - product_seconds) / (in_csr - product_seconds);
        Ok(format!("pays after {}", products.ceil().max(1.0)))
    }
}
