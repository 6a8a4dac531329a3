//! Checks of results on the host, in parallel and without building the expected matrix.
//!
//! No generated value is zero. So a result is right when its non-zeros are the expected ones, its
//! indices ascend, and it has no more zeros than its format needs.

use std::fmt::Debug;
use std::iter::Sum;

use bytemuck::bytes_of;
use gpusparse::{
    BlockLayout, CsrParts, DeviceCsr, DeviceGebsr, DeviceHyb, IndexBase, Optimized, Scalar,
};
use num_traits::Float;
use rayon::prelude::*;
use sprs::SpIndex;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::cusparse::Outcome;
use crate::generate::HostCsr;

/// The rounding allowed in a sum, in epsilons of its terms' moduli, which are near 1 or below.
const ROUNDING: f64 = 64.0;

pub fn equal<V: PartialEq + Debug>(what: &str, found: V, expected: V) -> Outcome {
    if found == expected {
        return Ok(());
    }
    Err(format!("wrong {what}: {found:?}, expected {expected:?}").into())
}

/// The positions and bits of a matrix's non-zeros, summed up in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fingerprint {
    pub non_zeros: usize,
    hash: u64,
    /// Rows out of order, and blocks that hold only zeros.
    defects: usize,
}

impl Sum for Fingerprint {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            non_zeros: a.non_zeros + b.non_zeros,
            hash: a.hash.wrapping_add(b.hash),
            defects: a.defects + b.defects,
        })
    }
}

impl Fingerprint {
    fn of_element<T: Scalar>(row: usize, col: usize, value: &T) -> Self {
        if bytes_of(value) == bytes_of(&T::zero()) {
            return Self::default();
        }
        Self {
            non_zeros: 1,
            hash: xxh3_64_with_seed(bytes_of(value), (row as u64) << 32 | col as u64),
            defects: 0,
        }
    }

    /// Sums `of_item(row, item)` over the entries or blocks of a compressed format.
    fn of_rows<P: SpIndex, I: SpIndex>(
        offsets: &[P],
        indices: &[I],
        of_item: impl Fn(usize, usize) -> Self + Sync,
    ) -> Self {
        let of_row = |(row, ends): (usize, &[P])| {
            let items = ends[0].index()..ends[1].index();
            let ascending = indices[items.clone()].is_sorted_by(|a, b| a < b);
            let mut sum: Self = items.map(|item| of_item(row, item)).sum();
            sum.defects += usize::from(!ascending);
            sum
        };
        offsets.par_windows(2).enumerate().map(of_row).sum()
    }

    pub fn of_csr<T: Scalar, P: SpIndex, I: SpIndex>(
        offsets: &[P],
        indices: &[I],
        values: &[T],
    ) -> Self {
        Self::of_rows(offsets, indices, |row, entry| {
            Self::of_element(row, indices[entry].index(), &values[entry])
        })
    }

    /// Of the matrix that results when `place` moves or drops each entry of `host`.
    pub fn of_host<T: Scalar>(
        host: &HostCsr<T>,
        place: impl Fn(usize, usize, T) -> Option<(usize, usize)> + Sync,
    ) -> Self {
        let (indices, values) = (host.indices(), host.data());
        Self::of_rows(host.indptr().raw_storage(), indices, |row, entry| {
            let value = values[entry];
            place(row, indices[entry] as usize, value)
                .map(|(row, col)| Self::of_element(row, col, &value))
                .unwrap_or_default()
        })
    }
}

/// A matrix on the device whose entries can be checked.
pub trait Checkable {
    fn fingerprint(&self) -> Outcome<Fingerprint>;

    fn check_holds(&self, expected: Fingerprint) -> Outcome {
        equal("entries", self.fingerprint()?, expected)
    }
}

impl<T: Scalar> Checkable for DeviceCsr<T> {
    fn fingerprint(&self) -> Outcome<Fingerprint> {
        let parts = self.to_parts::<i64, i32>(IndexBase::Zero)?;
        let (offsets, indices) = (&parts.row_offsets, &parts.col_indices);
        Ok(Fingerprint::of_csr(offsets, indices, &parts.values))
    }
}

impl<T: Scalar> Checkable for DeviceGebsr<T> {
    fn fingerprint(&self) -> Outcome<Fingerprint> {
        let parts = self.to_parts::<i64, i32>(IndexBase::Zero)?;
        let (r, c) = (parts.block.rows(), parts.block.cols());
        let (row_stride, col_stride) = match parts.block.layout() {
            BlockLayout::RowMajor => (c, 1),
            BlockLayout::ColMajor => (1, r),
        };
        let (offsets, indices) = (&parts.row_offsets, &parts.col_indices);
        Ok(Fingerprint::of_rows(offsets, indices, |block_row, block| {
            let (top, left) = (block_row * r, indices[block] as usize * c);
            let values = &parts.values[block * r * c..];
            let element = |i: usize, j: usize| {
                Fingerprint::of_element(top + i, left + j, &values[i * row_stride + j * col_stride])
            };
            let mut sum: Fingerprint = (0..r).map(|i| (0..c).map(|j| element(i, j)).sum()).sum();
            sum.defects += usize::from(sum.non_zeros == 0);
            sum
        }))
    }
}

impl<T: Scalar> Checkable for DeviceHyb<T> {
    fn fingerprint(&self) -> Outcome<Fingerprint> {
        let parts = self.to_parts::<i32, i32>(IndexBase::Zero)?;
        let rows = parts.shape.0;
        let ell = ((&parts.ell_cols, &parts.ell_values).into_par_iter())
            .enumerate()
            .map(|(slot, (&col, value))| Fingerprint::of_element(slot % rows, col as usize, value));
        let coo = ((&parts.coo_rows, &parts.coo_cols, &parts.coo_values).into_par_iter())
            .map(|(&row, &col, value)| Fingerprint::of_element(row as usize, col as usize, value));
        Ok(ell.chain(coo).sum())
    }
}

impl<T: Scalar> Checkable for Optimized<T> {
    fn fingerprint(&self) -> Outcome<Fingerprint> {
        self.to_csr()?.fingerprint()
    }
}

/// Checks that `found` has `len` elements, and that each is the `expected` one.
pub fn elements<V: PartialEq + Debug + Sync>(
    found: &[V],
    len: usize,
    expected: impl Fn(usize) -> V + Sync,
) -> Outcome {
    equal("length", found.len(), len)?;
    let wrong = (0..len).into_par_iter().find_first(|&index| found[index] != expected(index));
    wrong.map_or(Ok(()), |at| equal(&format!("element {at}"), &found[at], &expected(at)))
}

/// Checks `y = host * x`, where `x` and `y` are row-major with the given number of columns.
pub fn product<T: Scalar>(host: &HostCsr<T>, x: &[T], y: &[T], columns: usize) -> Outcome {
    equal("length", y.len(), host.rows() * columns)?;
    let wrong = y.par_iter().enumerate().find_map_any(|(index, &found)| {
        let (row, column) = (index / columns, index % columns);
        let entries = host.indptr().outer_inds_sz(row);
        let allowed = T::real(ROUNDING * entries.len() as f64) * T::Real::epsilon();
        let expected: T = entries
            .map(|entry| host.data()[entry] * x[host.indices()[entry] as usize * columns + column])
            .sum();
        let close = (found - expected).modulus() <= allowed;
        (!close)
            .then(|| format!("wrong product at ({row}, {column}): {found}, expected {expected}"))
    });
    wrong.map_or(Ok(()), |message| Err(message.into()))
}

/// Takes a column, and a term of the entry there.
pub type Term<'a, T> = &'a mut dyn FnMut(usize, T);

/// A matrix from the device, row by row.
pub struct Rows<T>(CsrParts<T, i64, i32>);

impl<T: Scalar> Rows<T> {
    pub fn of(matrix: &DeviceCsr<T>) -> Outcome<Self> {
        Ok(Self(matrix.to_parts(IndexBase::Zero)?))
    }

    fn slices(&self, row: usize) -> (&[i32], &[T]) {
        let own = self.0.row_offsets[row] as usize..self.0.row_offsets[row + 1] as usize;
        (&self.0.col_indices[own.clone()], &self.0.values[own])
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, T)> {
        let (cols, values) = self.slices(row);
        cols.iter().zip(values).map(|(&col, &value)| (col as usize, value))
    }

    pub fn get(&self, row: usize, col: usize) -> Option<T> {
        let (cols, values) = self.slices(row);
        Some(values[cols.binary_search(&(col as i32)).ok()?])
    }

    /// Checks that the rows ascend, and that their entries are the sums of their `terms`.
    pub fn check_sums(&self, terms: impl Fn(usize, Term<'_, T>) + Sync) -> Outcome {
        let is_right = |sums: &mut Vec<(T, f64)>, row: usize| {
            let ((cols, values), mut is_complete) = (self.slices(row), true);
            sums.clear();
            sums.resize(cols.len(), (T::zero(), 0.0));
            terms(row, &mut |col, term| match cols.binary_search(&(col as i32)) {
                Ok(at) => sums[at] = (sums[at].0 + term, sums[at].1 + term.modulus().into()),
                Err(_) => is_complete = false,
            });
            let close = |(&found, &(sum, moduli)): (&T, &(T, f64))| {
                moduli > 0.0
                    && (found - sum).modulus() <= T::real(ROUNDING * moduli) * T::Real::epsilon()
            };
            is_complete && cols.is_sorted_by(|a, b| a < b) && values.iter().zip(&*sums).all(close)
        };
        let rows = (0..self.0.shape.0).into_par_iter();
        let wrong = rows.map_init(Vec::new, |sums, row| (!is_right(sums, row)).then_some(row));
        wrong.find_map_any(|row| row).map_or(Ok(()), |row| Err(format!("wrong row {row}").into()))
    }
}
