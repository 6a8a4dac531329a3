//! One matrix on the host and on the device, with what several of its cases need.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use gpusparse::{DeviceCsr, DeviceMatrix, DeviceVector, Scalar};
use rayon::prelude::*;
use sprs::{CompressedStorage, CsMatViewI};

use crate::check::Fingerprint;
use crate::cusparse::Outcome;
use crate::generate::{self, HostCsr, Seed, Structure};
use crate::solvers::factoring::Method;

/// The columns of the dense matrix in SpMM.
pub const SPMM_COLUMNS: usize = 16;

pub struct Input<T: Scalar> {
    pub host: HostCsr<T>,
    pub csr: DeviceCsr<T>,
    /// The time of the peer's CSR product, which three cases are compared with.
    pub peer_spmv_seconds: OnceCell<f64>,
    /// The times of the peer's set-up by a method, and of what it can then repeat.
    pub peer_factoring_seconds: RefCell<HashMap<Method, [f64; 2]>>,
    pub is_checked: bool,
    fingerprint: OnceCell<Fingerprint>,
    stale: OnceCell<DeviceCsr<T>>,
    triplet_count: usize,
    triplets: OnceCell<Triplets<T>>,
    vector: OnceCell<DeviceVector<T>>,
    /// By their number of columns.
    dense: RefCell<HashMap<usize, DeviceMatrix<T>>>,
}

pub struct Triplets<T> {
    pub rows: Vec<i32>,
    pub cols: Vec<i32>,
    pub values: Vec<T>,
}

impl<T: Scalar> Input<T> {
    pub fn new(structure: &Structure, scale: f64, is_checked: bool) -> Outcome<Self> {
        let host = structure.generate(scale)?;
        Ok(Self {
            csr: DeviceCsr::upload(&host)?,
            triplet_count: structure.triplets(scale).unwrap_or(host.nnz()),
            host,
            peer_spmv_seconds: OnceCell::new(),
            peer_factoring_seconds: RefCell::default(),
            is_checked,
            fingerprint: OnceCell::new(),
            stale: OnceCell::new(),
            triplets: OnceCell::new(),
            vector: OnceCell::new(),
            dense: RefCell::default(),
        })
    }

    /// Runs `check`, unless this is a run without checks.
    pub fn check(&self, check: impl FnOnce() -> Outcome) -> Outcome {
        if self.is_checked { check() } else { Ok(()) }
    }

    /// Of the offsets and indices on the device.
    pub fn pattern_bytes(&self) -> usize {
        self.csr.bytes() - size_of_val(self.host.data())
    }

    pub fn longest_row(&self) -> usize {
        let offsets = self.host.indptr().into_raw_storage();
        offsets.par_windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0)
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
        if self.is_checked {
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

    /// The entry and the value of a triplet, before they are shuffled. Duplicates have whole
    /// values, whose sum is the same in any order.
    fn triplet_source(&self) -> impl Fn(usize) -> (usize, T) + Sync {
        let (values, has_duplicates) = (self.host.data(), self.triplet_count > self.host.nnz());
        move |triplet| {
            if !has_duplicates {
                return (triplet, values[triplet]);
            }
            let drawn = generate::hash(triplet, Seed::Duplicates) as usize % values.len();
            let entry = if triplet < values.len() { triplet } else { drawn };
            (entry, T::from(T::real((1 + triplet % 1000) as f64)))
        }
    }

    pub fn fingerprint_of_triplets(&self) -> Fingerprint {
        let (host, mut sums) = (&self.host, vec![T::zero(); self.host.nnz()]);
        for (entry, value) in (0..self.triplet_count).map(self.triplet_source()) {
            sums[entry] += value;
        }
        Fingerprint::of_csr(host.indptr().raw_storage(), host.indices(), &sums)
    }

    /// In random order.
    pub fn triplets(&self) -> &Triplets<T> {
        self.triplets.get_or_init(|| {
            let (host, len, source) = (&self.host, self.triplet_count, self.triplet_source());
            let offsets = host.indptr().into_raw_storage();
            let rows: Vec<i32> = (0..host.nnz())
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
            let origins: Vec<usize> =
                (0..len).into_par_iter().map(|at| shuffled(at, len)).collect();
            let order = || origins.par_iter().map(|&triplet| source(triplet));
            Triplets {
                rows: order().map(|(entry, _)| rows[entry]).collect(),
                cols: order().map(|(entry, _)| host.indices()[entry] as i32).collect(),
                values: order().map(|(_, value)| value).collect(),
            }
        })
    }

    /// The dense right-hand side of a product, row-major.
    pub fn operand(&self, columns: usize) -> Vec<T> {
        generate::values(self.host.cols() * columns, Seed::Operand)
    }

    /// The operand of one column, on the device.
    pub fn vector(&self) -> Outcome<DeviceVector<T>> {
        if let Some(vector) = self.vector.get() {
            return Ok(vector.clone());
        }
        let vector = DeviceVector::upload(&self.operand(1))?;
        Ok(self.vector.get_or_init(|| vector).clone())
    }

    /// The operand on the device. It is kept, since it takes longer to make than to multiply.
    pub fn dense(&self, columns: usize) -> Outcome<DeviceMatrix<T>> {
        let mut kept = self.dense.borrow_mut();
        if let Some(dense) = kept.get(&columns) {
            return Ok(dense.clone());
        }
        let dense = DeviceMatrix::upload((self.host.cols(), columns), &self.operand(columns))?;
        Ok(kept.entry(columns).or_insert(dense).clone())
    }
}

/// A permutation of `0..len` that needs no table. Each step is a bijection of the numbers below a
/// power of two, and a number outside the range goes round again.
pub fn shuffled(mut place: usize, len: usize) -> usize {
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
