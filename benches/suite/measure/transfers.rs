//! The cases that start or end with a matrix on the host, with `usize` indices.

use gpusparse::{BlockShape, DeviceCsr, Result, Scalar};
use nalgebra_sparse::CsrMatrix;
use sprs::CsMat;

use super::{Measurement, Trial};
use crate::case::Library;
use crate::check::{self, Checkable, Fingerprint};
use crate::cusparse::Outcome;
use crate::timer::Queue;

impl<T: Scalar> Trial<'_, T> {
    pub fn upload(&self, library: Library) -> Outcome<Measurement> {
        let csr = &self.input.csr;
        match library {
            Library::Sprs => {
                let host = csr.to_sprs()?;
                self.transfer(|| DeviceCsr::upload(&host), Checkable::fingerprint)
            }
            Library::Nalgebra => {
                let host = csr.to_nalgebra()?;
                self.transfer(|| DeviceCsr::upload(&host), Checkable::fingerprint)
            }
        }
    }

    pub fn download(&self, library: Library) -> Outcome<Measurement> {
        let csr = &self.input.csr;
        match library {
            Library::Sprs => self.transfer(|| csr.to_sprs(), of_sprs),
            Library::Nalgebra => self.transfer(|| csr.to_nalgebra(), of_nalgebra),
        }
    }

    pub fn trip(&self, block: BlockShape) -> Outcome<Measurement> {
        let host = self.input.csr.to_sprs()?;
        let trip = || DeviceCsr::upload(&host)?.to_gebsr_with(block)?.to_sprs();
        // The rate of one direction says nothing about a whole trip.
        Ok(Measurement::of(self.transfer(trip, of_sprs)?.seconds))
    }

    /// The note is the rate in bytes of the matrix on the device.
    fn transfer<R>(
        &self,
        call: impl Fn() -> Result<R>,
        fingerprint: impl FnOnce(&R) -> Outcome<Fingerprint>,
    ) -> Outcome<Measurement> {
        let (input, timer) = (self.input, self.timer);
        let result = call()?;
        input.check(|| check::equal("entries", fingerprint(&result)?, input.fingerprint()))?;
        drop(result);
        let seconds = timer.median(self.id, || timer.device.sample(&call))?;
        let rate = input.csr.bytes() as f64 / seconds;
        Ok(Measurement {
            transfer_rate: Some(rate),
            note: Some(format!("{:.1} GB/s", rate / 1e9)),
            ..Measurement::of(seconds)
        })
    }
}

fn of_sprs<T: Scalar>(host: &CsMat<T>) -> Outcome<Fingerprint> {
    let offsets = host.indptr().into_raw_storage();
    Ok(Fingerprint::of_csr(offsets, host.indices(), host.data()))
}

fn of_nalgebra<T: Scalar>(host: &CsrMatrix<T>) -> Outcome<Fingerprint> {
    let (offsets, indices, values) = host.csr_data();
    Ok(Fingerprint::of_csr(offsets, indices, values))
}
