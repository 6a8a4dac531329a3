//! The cases that put the same entries into another format or another order.

use gpusparse::{BlockLayout, BlockShape, DeviceCsr, DeviceMatrix, Result, Scalar};

use super::{Measurement, Trial};
use crate::case::block_name;
use crate::check::{self, Checkable, Fingerprint};
use crate::cusparse::Outcome;
use crate::form::{Form, Sparse};
use crate::timer::{Queue, median_of_few};

impl<T: Scalar> Trial<'_, T> {
    /// A conversion from CSR, whose result is the input matrix in another format.
    pub fn convert<R: Sparse<T>>(&self, call: impl Fn() -> Result<R>) -> Outcome<Measurement> {
        self.convert_from(self.input.csr.bytes(), call)
    }

    pub fn convert_from<R: Sparse<T>>(
        &self,
        bytes: usize,
        call: impl Fn() -> Result<R>,
    ) -> Outcome<Measurement> {
        self.conversion(bytes, call, |result| result.check_holds(self.input.fingerprint()))
    }

    pub fn to_csr(&self, form: Form) -> Outcome<Measurement> {
        let from = form.of(&self.input.csr)?;
        // Only the fill of GEBSR becomes entries.
        let entries = if let Form::Gebsr(_) = form { from.nnz() } else { self.input.host.nnz() };
        let check = |csr: &DeviceCsr<T>| {
            check::equal("number of entries", csr.nnz(), entries)?;
            csr.check_holds(self.input.fingerprint())
        };
        Ok(self.conversion(from.floor_bytes(), || from.to_csr(), check)?.by(from.route()))
    }

    /// The peer is the time allowed: the conversion to the chosen shape, and one more for choosing.
    pub fn choose_shape(&self) -> Outcome<Measurement> {
        let (csr, device) = (&self.input.csr, self.timer.device);
        let choosing = self.convert(|| csr.to_gebsr())?;
        if self.timer.is_brief() {
            return Ok(choosing);
        }
        let time_of = |block: BlockShape| {
            csr.to_gebsr_with(block)?;
            median_of_few(|| device.sample(|| csr.to_gebsr_with(block)))
        };
        let chosen = csr.to_gebsr()?.block();
        let given = time_of(chosen)?;
        // 1x1 blocks share the arrays of CSR, which takes no time and is no measure for choosing.
        let is_csr = (chosen.rows(), chosen.cols()) == (1, 1);
        let one_conversion = if is_csr { time_of(BlockShape::new(2, 2))? } else { given };
        Ok(Measurement {
            peer_seconds: Some(given + one_conversion),
            note: Some(block_name(chosen)),
            ..choosing
        })
    }

    pub fn transpose(&self) -> Outcome<Measurement> {
        let (host, csr) = (&self.input.host, &self.input.csr);
        let indices = |matrix: &DeviceCsr<T>| matrix.as_raw().ok().map(|raw| raw.col_indices);
        let output = |result: &DeviceCsr<T>| {
            let shares_pattern = indices(result) == indices(csr);
            (result.bytes(), Some(if shares_pattern { "mirrors" } else { "sorts" }))
        };
        let check = |result: &DeviceCsr<T>| {
            check::equal("number of entries", result.nnz(), host.nnz())?;
            result.check_holds(Fingerprint::of_host(host, |row, col, _| Some((col, row))))
        };
        self.making(csr.bytes(), || csr.transpose(), output, check)
    }

    pub fn dense_transpose(&self, layout: BlockLayout) -> Outcome<Measurement> {
        let host = &self.input.host;
        let (rows, cols) = match layout {
            BlockLayout::RowMajor => (host.rows(), host.nnz() / host.rows()),
            BlockLayout::ColMajor => (host.nnz() / host.rows(), host.rows()),
        };
        let values = &host.data()[..rows * cols];
        let (dense, bytes) = (DeviceMatrix::upload((rows, cols), values)?, size_of_val(values));
        let check = |result: &DeviceMatrix<T>| {
            let expected = |index| values[index % rows * cols + index / rows];
            check::elements(&result.to_vec()?, values.len(), expected)
        };
        let measurement = self.making(bytes, || dense.transpose(), |_| (bytes, None), check)?;
        Ok(Measurement { note: Some(format!("{rows} x {cols}")), ..measurement })
    }
}
