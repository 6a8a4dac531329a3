//! The products, and how many of them repay the conversion to a format.

use gpusparse::{BlockShape, DeviceMatrix, DeviceVector, HybWidth, Operator, Result, Scalar};

use super::{Measurement, Trial};
use crate::check;
use crate::cusparse::Outcome;
use crate::input::SPMM_COLUMNS;
use crate::timer::{Queue, median_of_few};

/// A product has to be faster by more than this part to count as faster.
const NOISE: f64 = 0.02;

impl<T: Scalar> Trial<'_, T> {
    /// Measures `multiply`, which overwrites `y`.
    fn product<Y>(
        &self,
        matrix_bytes: usize,
        (x, columns): (&[T], usize),
        mut y: Y,
        multiply: impl Fn(&mut Y) -> Result<()>,
        download: impl FnOnce(&Y) -> Result<Vec<T>>,
    ) -> Outcome<Measurement> {
        let host = &self.input.host;
        let bytes = matrix_bytes + (host.rows() + host.cols()) * columns * size_of::<T>();
        let ((), memory) = self.first_call(bytes, || multiply(&mut y))?;
        (self.input).check(|| check::product(host, x, &download(&y)?, columns))?;
        self.measurement(bytes, memory, || self.timer.device.sample_product(|| multiply(&mut y)))
    }

    pub fn spmv(&self, a: &impl Operator<T>, matrix_bytes: usize) -> Outcome<Measurement> {
        let operand = self.input.operand(1);
        let x = DeviceVector::upload(&operand)?;
        let mut y = DeviceVector::<T>::zeros(a.shape().0)?;
        y.fill(T::from(T::real(f64::NAN)))?; // Shows a row that is not written.
        let multiply = |y: &mut _| a.spmv(T::one(), &x, T::zero(), y);
        self.product(matrix_bytes, (&operand, 1), y, multiply, |y| y.to_vec())
    }

    pub fn spmm(&self) -> Outcome<Measurement> {
        let a = &self.input.csr;
        let operand = self.input.operand(SPMM_COLUMNS);
        let x = DeviceMatrix::upload((a.shape().1, SPMM_COLUMNS), &operand)?;
        let y = DeviceMatrix::zeros((a.shape().0, SPMM_COLUMNS))?;
        let multiply = |y: &mut _| a.spmm(T::one(), &x, T::zero(), y);
        self.product(a.bytes(), (&operand, SPMM_COLUMNS), y, multiply, |y| y.to_vec())
    }

    pub fn spmv_gebsr(&self, block: BlockShape) -> Outcome<Measurement> {
        let convert = || self.input.csr.to_gebsr_with(block);
        self.spmv_after(convert, |blocks| (blocks.bytes(), String::new()))
    }

    pub fn spmv_hyb(&self) -> Outcome<Measurement> {
        let convert = || self.input.csr.to_hyb(HybWidth::Auto);
        self.spmv_after(convert, |hyb| (hyb.bytes(), format!("width {}; ", hyb.width())))
    }

    /// The floor is that of CSR, so a smaller format can have a share above 100%.
    pub fn spmv_optimized(&self) -> Outcome<Measurement> {
        let csr = &self.input.csr;
        self.spmv_after(
            || csr.optimize(),
            |optimized| (csr.bytes(), format!("{}; ", optimized.format())),
        )
    }

    /// The product in the format that `convert` makes. `describe` gives the bytes for its floor
    /// and the start of its note.
    fn spmv_after<A: Operator<T>>(
        &self,
        convert: impl Fn() -> Result<A>,
        describe: impl FnOnce(&A) -> (usize, String),
    ) -> Outcome<Measurement> {
        let converted = convert()?;
        let (bytes, description) = describe(&converted);
        let measurement = self.spmv(&converted, bytes)?;
        drop(converted);
        let payback = self.payback(convert, measurement.seconds)?;
        Ok(Measurement { note: Some(description + &payback), ..measurement })
    }

    /// After how many products the time saved against CSR equals the cost of converting.
    fn payback<A: Operator<T>>(
        &self,
        convert: impl Fn() -> Result<A>,
        product_seconds: f64,
    ) -> Outcome<String> {
        let (device, csr) = (self.timer.device, &self.input.csr);
        let x = DeviceVector::upload(&self.input.operand(1))?;
        let mut y = csr.mul_vec(&x)?;
        let (one, zero) = (T::one(), T::zero());
        let in_csr = median_of_few(|| device.sample_product(|| csr.spmv(one, &x, zero, &mut y)))?;
        if product_seconds > (1.0 - NOISE) * in_csr {
            return Ok("never pays".to_owned());
        }
        // With the first product, which may prepare for the later ones.
        let start_up = median_of_few(|| device.sample(|| convert()?.spmv(one, &x, zero, &mut y)))?;
        let products = (start_up - product_seconds) / (in_csr - product_seconds);
        Ok(format!("pays after {}", products.ceil().max(1.0)))
    }
}
