//! The cases that start from triplets in random order.

use gpusparse::{Assembly, DeviceCsr, DeviceTriplets, DeviceVector, Scalar};

use super::{Measurement, Trial};
use crate::check::{self, Checkable};
use crate::cusparse::Outcome;

/// A row, a column or a position among the triplets.
const INDEX_BYTES: usize = size_of::<i32>();

impl<T: Scalar> Trial<'_, T> {
    fn check_sums(&self, csr: &DeviceCsr<T>) -> Outcome {
        check::equal("number of entries", csr.nnz(), self.input.host.nnz())?;
        csr.check_holds(self.input.fingerprint_of_triplets())
    }

    pub fn triplets(&self) -> Outcome<Measurement> {
        let (shape, host) = (self.input.host.shape(), self.input.triplets());
        let triplets = DeviceTriplets::upload(shape, &host.rows, &host.cols, &host.values)?;
        let bytes = host.values.len() * (2 * INDEX_BYTES + size_of::<T>());
        self.conversion(bytes, || triplets.to_csr(), |csr| self.check_sums(csr))
    }

    /// The call includes the upload of the coordinates. A plan is a pattern and a position for each
    /// triplet.
    pub fn plan_assembly(&self) -> Outcome<Measurement> {
        let (input, host) = (self.input, self.input.triplets());
        self.making(
            host.values.len() * 2 * INDEX_BYTES,
            || Assembly::new(input.host.shape(), &host.rows, &host.cols),
            |_| (input.pattern_bytes() + host.values.len() * INDEX_BYTES, None),
            |plan| self.check_sums(&plan.assemble(&host.values)?),
        )
    }

    /// The result shares the plan's pattern, so only its values count.
    pub fn assemble(&self) -> Outcome<Measurement> {
        let host = self.input.triplets();
        let plan = Assembly::new(self.input.host.shape(), &host.rows, &host.cols)?;
        let values = DeviceVector::upload(&host.values)?;
        self.making(
            values.len() * (INDEX_BYTES + size_of::<T>()),
            || plan.assemble_vector(&values),
            |csr| (csr.nnz() * size_of::<T>(), None),
            |csr| self.check_sums(csr),
        )
    }
}
