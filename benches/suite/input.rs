//! One matrix on the host and on the device, with what several of its cases need.

use std::cell::OnceCell;

use gpusparse::{DeviceCsr, Scalar};
use rayon::prelude::*;
use sprs::{CompressedStorage, CsMatViewI};

use crate::check::Fingerprint;
use crate::cusparse::Outcome;
use crate::generate::{self, HostCsr, Seed};

/// The columns of the dense matrix in SpMM.
pub const SPMM_COLUMNS: usize = 16;

pub struct Input<T: Scalar> {
    pub host: HostCsr<T>,
    pub csr: DeviceCsr<T>,
    /// The time of the peer's CSR product, which three cases are compared with.
    pub peer_spmv_seconds: OnceCell<f64>,
    checked: bool,
    fingerprint: OnceCell<Fingerprint>,
    stale: OnceCell<DeviceCsr<T>>,
    triplets: OnceCell<Triplets<T>>,
}

pub struct Triplets<T> {
    pub rows: Vec<i32>,
    pub cols: Vec<i32>,
    pub values: Vec<T>,
}

impl<T: Scalar> Input<T> {
    pub fn upload(host: HostCsr<T>, checked: bool) -> Outcome<Self> {
        Ok(Self {
            csr: DeviceCsr::upload(&host)?,
            host,
            peer_spmv_seconds: OnceCell::new(),
            checked,
            fingerprint: OnceCell::new(),
            stale: OnceCell::new(),
            triplets: OnceCell::new(),
        })
    }

    /// Runs `check`, unless this is a run without checks.
    pub fn check(&self, check: impl FnOnce() -> Outcome) -> Outcome {
        if self.checked { check() } else { Ok(()) }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let all = || Fingerprint::of_host(&self.host, |row, col, _| Some((row, col)));
        *self.fingerprint.get_or_init(all)
    }

    /// The same pattern with other values, so that a refresh that does nothing fails its check.
    pub fn stale(&self) -> Outcome<&DeviceCsr<T>> {
        if let Some(stale) = self.stale.get() {
            return Ok(stale);
        }
        let mut stale = self.csr.clone();
        if self.checked {
            let values = generate::values::<T>(self.host.nnz(), Seed::StaleValues);
            let (storage, shape) = (CompressedStorage::CSR, self.host.shape());
            let (offsets, indices) = (self.host.indptr().into_raw_storage(), self.host.indices());
            // SAFETY: the pattern is that of a valid matrix, with as many values.
            let view =
                unsafe { CsMatViewI::new_unchecked(storage, shape, offsets, indices, &values) };
            stale.update_from(&view)?;
        }
        Ok(self.stale.get_or_init(|| stale))
    }

    /// The entries in random order.
    pub fn triplets(&self) -> &Triplets<T> {
        self.triplets.get_or_init(|| {
            let (host, len) = (&self.host, self.host.nnz());
            let offsets = host.indptr().into_raw_storage();
            let rows: Vec<i32> = (0..len)
                .into_par_iter()
                .map_init(
                    || None,
                    |row, entry| {
                        let search = || offsets.partition_point(|&start| start <= entry) - 1;
                        let same = row.filter(|&row: &usize| entry < offsets[row + 1]);
                        *row.insert(same.unwrap_or_else(search)) as i32
                    },
                )
                .collect();
            let order = || (0..len).into_par_iter().map(|place| shuffled(place, len));
            Triplets {
                rows: order().map(|entry| rows[entry]).collect(),
                cols: order().map(|entry| host.indices()[entry] as i32).collect(),
                values: order().map(|entry| host.data()[entry]).collect(),
            }
        })
    }

    /// The dense right-hand side of a product, row-major.
    pub fn operand(&self, columns: usize) -> Vec<T> {
        generate::values(self.host.cols() * columns, Seed::Operand)
    }
}

/// A permutation of `0..len` that needs no table. Each step is a bijection of the numbers below a
/// power of two, and a number outside the range goes round again.
fn shuffled(mut place: usize, len: usize) -> usize {
    let mask = len.next_power_of_two() - 1;
    loop {
        for odd in [0x9e37_79b1, 0x85eb_ca6b, 0xc2b2_ae35] {
            place = place.wrapping_mul(odd) & mask;
            place ^= place >> (mask.count_ones() / 2 + 1);
        }
        if place < len {
            return place;
        }
    }
}
