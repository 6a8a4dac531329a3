//! The cases that drop small entries, or count the others.

use gpusparse::{BlockShape, DeviceCsr, DeviceGebsr, HybWidth, Scalar};
use rayon::prelude::*;

use super::{Measurement, Trial};
use crate::check::{self, Checkable, Fingerprint};
use crate::cusparse::Outcome;
use crate::form::Sparse;

/// As a fraction, and as a tolerance for real values, this keeps half of the entries.
pub const HALF: f64 = 0.5;

/// Squares for complex values, as on the device: `hypot` rounds differently at the edge.
fn is_above<T: Scalar>(value: T, tol: T::Real) -> bool {
    match value.re_im() {
        (re, im) if T::IS_COMPLEX => re * re + im * im > tol * tol,
        (re, _) => re > tol || re < -tol,
    }
}

impl<T: Scalar> Trial<'_, T> {
    /// Of the input's entries that are above `tol`.
    pub(super) fn above(&self, tol: T::Real) -> Fingerprint {
        let place = |row, col, value| is_above(value, tol).then_some((row, col));
        Fingerprint::of_host(&self.input.host, place)
    }

    fn check_above(&self, kept: &impl Sparse<T>, tol: T::Real) -> Outcome {
        let expected = self.above(tol);
        check::equal("number of entries", kept.nnz(), expected.non_zeros)?;
        kept.check_holds(expected)
    }

    pub fn compress(&self, tol: T::Real) -> Outcome<Measurement> {
        let csr = &self.input.csr;
        self.conversion(csr.bytes(), || csr.compress(tol), |kept| self.check_above(kept, tol))
    }

    pub fn compress_gebsr(&self, block: BlockShape) -> Outcome<Measurement> {
        let (csr, tol) = (&self.input.csr, T::real(HALF));
        let blocks = csr.to_gebsr_with(block)?;
        // A block that stays keeps its small entries too.
        let check = |kept: &DeviceGebsr<T>| {
            check::equal("number of blocks", kept.nnzb(), csr.compress(tol)?.count_blocks(block)?)?;
            self.check_above(&kept.to_csr()?.compress(tol)?, tol)
        };
        self.conversion(blocks.bytes(), || blocks.compress(tol), check)
    }

    pub fn compress_hyb(&self, width: HybWidth) -> Outcome<Measurement> {
        let (hyb, tol) = (self.input.csr.to_hyb(width)?, T::real(HALF));
        self.conversion(hyb.floor_bytes(), || hyb.compress(tol), |kept| self.check_above(kept, tol))
    }

    pub fn prune(&self) -> Outcome<Measurement> {
        let (host, csr) = (&self.input.host, &self.input.csr);
        let check = |kept: &DeviceCsr<T>| {
            let modulus = |value: T| -> f64 { value.modulus().into() };
            let mut moduli: Vec<f64> = host.data().par_iter().copied().map(modulus).collect();
            let dropped = (HALF * host.nnz() as f64) as usize;
            // Random doubles have no ties to break.
            let (_, &mut least, _) = moduli.select_nth_unstable_by(dropped, f64::total_cmp);
            check::equal("number of entries", kept.nnz(), host.nnz() - dropped)?;
            let place = |row, col, value| (modulus(value) >= least).then_some((row, col));
            kept.check_holds(Fingerprint::of_host(host, place))
        };
        self.conversion(csr.bytes(), || csr.prune(HALF), check)
    }

    pub fn count_above(&self) -> Outcome<Measurement> {
        let (input, tol) = (self.input, T::real(HALF));
        let check = |&count: &usize| check::equal("count", count, self.above(tol).non_zeros);
        let values = size_of_val(input.host.data());
        self.making(values, || input.csr.count_above(tol), |_| (0, None), check)
    }

    pub fn row_counts_above(&self) -> Outcome<Measurement> {
        let (host, csr, tol) = (&self.input.host, &self.input.csr, T::real(HALF));
        let expected = |row| {
            let values = &host.data()[host.indptr().outer_inds_sz(row)];
            values.iter().filter(|&&value| is_above(value, tol)).count()
        };
        self.making(
            csr.bytes() - size_of_val(host.indices()),
            || csr.row_counts_above(tol),
            |counts| (size_of_val(counts.as_slice()), None),
            |counts| check::elements(counts, host.rows(), expected),
        )
    }
}
