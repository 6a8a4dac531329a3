//! A private format for matrices whose entries lie on a few diagonals.

use std::sync::Arc;

use super::ell_product::multiply_slices;
use super::operands::{Multiply, Product};
use crate::convert::overlay_diagonal;
use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceVector, Pattern, Shape};
use crate::kernels::convert::ell::Ell;
use crate::kernels::product::ell_spmv::{GROUP_ROWS, stencil_spmv};
use crate::kernels::product::stencil::{self as kernel, GROUP_THREADS, MOST_DIAGONALS};
use crate::primitives::RowCounts;
use crate::runtime::{Buffer, Stream, Variable};
use crate::scalar::Scalar;

/// ELL with no column indices: slot `p` of row `i` is in column `i + diagonals[p]`, and is an entry
/// if bit `p` of `present[i]` is set.
pub(super) struct Stencil<T> {
    shape: Shape,
    /// Ascending.
    diagonals: Arc<Buffer<i32>>,
    present: Buffer<u32>,
    values: Buffer<T>,
}

impl<T: Scalar> Stencil<T> {
    /// The matrix as a stencil of fewer than `most_bytes`, if a sample of rows shows all of its
    /// diagonals.
    pub(super) fn of(stream: Stream, csr: &DeviceCsr<T>, most_bytes: u128) -> Result<Option<Self>> {
        assert!(csr.nnz() > 0);
        let mut sampled = Buffer::grid(stream, GROUP_THREADS, MOST_DIAGONALS + 1)?;
        // SAFETY: there is an entry to sample, and room for each thread's list.
        unsafe { kernel::sample_diagonals::<T>(stream.groups(1), &csr.pattern, &mut sampled) }?;
        let mut diagonals = sampled.to_vec(stream)?;
        diagonals.sort_unstable();
        diagonals.dedup();
        let bytes = csr.shape().0 * (diagonals.len() * size_of::<T>() + size_of::<u32>());
        if diagonals.len() > MOST_DIAGONALS || bytes as u128 >= most_bytes {
            return Ok(None);
        }
        let (stencil, strays) =
            Self::fill(stream, csr, Buffer::upload(stream, &diagonals)?.into())?;
        Ok((strays.get(stream)? == 0).then_some(stencil))
    }

    /// The entries of `csr` that lie on these diagonals.
    pub(super) fn refilled(&self, stream: Stream, csr: &DeviceCsr<T>) -> Result<Self> {
        Ok(Self::fill(stream, csr, self.diagonals.clone())?.0)
    }

    /// Also a flag for entries that are on none of the diagonals.
    fn fill(
        stream: Stream,
        csr: &DeviceCsr<T>,
        diagonals: Arc<Buffer<i32>>,
    ) -> Result<(Self, Variable<u64>)> {
        let (shape, width) = (csr.shape(), diagonals.len());
        let mut values = Buffer::grid(stream, shape.0, width)?;
        let (mut present, mut strays) = (Buffer::new(stream, shape.0)?, Variable::zero(stream)?);
        let (launch, DeviceCsr { pattern, values: from }) = (stream.threads(shape.0), csr);
        // SAFETY: each row has its word and its slots.
        unsafe {
            kernel::fill_stencil(
                launch,
                pattern,
                from,
                &diagonals,
                width,
                &mut present,
                &mut values,
                &mut strays,
            )
        }?;
        Ok((Self { shape, diagonals, present, values }, strays))
    }

    pub(super) fn width(&self) -> usize {
        self.diagonals.len()
    }

    pub(super) fn bytes(&self) -> usize {
        self.diagonals.bytes() + self.present.bytes() + self.values.bytes()
    }

    fn view(&self) -> Ell<'_> {
        let (diagonals, present) = (self.diagonals.view(), self.present.view());
        Ell { diagonals, present, width: self.width(), rows: self.shape.0, ..Ell::default() }
    }

    pub(super) fn diagonal(&self, stream: Stream) -> Result<DeviceVector<T>> {
        let zeros = Buffer::zeros(stream, self.shape.0.min(self.shape.1))?;
        overlay_diagonal(stream, zeros, self.view(), &self.values)
    }

    pub(super) fn to_csr(&self, stream: Stream) -> Result<DeviceCsr<T>> {
        let (ell, rows) = (self.view(), self.shape.0);
        // SAFETY: the pass covers the rows, and the outputs have room for the entries that it
        // counts.
        unsafe {
            let mut counts = RowCounts::sum(stream, rows, |launch, pass| {
                kernel::count_present::<T>(launch, ell, pass)
            })?;
            let (offsets, entries) = (counts.offsets()?, counts.total());
            let (mut indices, mut values) =
                (Buffer::new(stream, entries)?, Buffer::new(stream, entries)?);
            kernel::stencil_to_csr(
                stream.threads(rows),
                ell,
                &self.values,
                &offsets,
                &mut indices,
                &mut values,
            )?;
            Ok(DeviceCsr::new(Pattern::new(self.shape, offsets, indices), values))
        }
    }
}

impl<T: Scalar, S: Scalar> Multiply<T> for Stencil<S> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        let (queue, update) = ((product.stream, product.batch), product.update());
        let launch = product.groups(self.shape.0.div_ceil(GROUP_ROWS));
        let dense = product.operands(&(0..product.cols));
        // SAFETY: the groups cover the rows, and the operands fit the matrix.
        unsafe {
            match dense.cols {
                1 => stencil_spmv(launch, self.view(), &self.values, dense, update),
                _ => multiply_slices(queue, (self.view(), &self.values), 1, dense, update),
            }
        }
    }
}
