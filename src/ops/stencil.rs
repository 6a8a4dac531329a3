//! CSR to a stencil.

use bytemuck::Pod;

use super::primitives::GROUP_THREADS;
use crate::formats::{Pattern, Stencil};
use crate::runtime::{Buffer, Stream, kernels};
use crate::{DeviceCsr, Result, Scalar};

kernels! {
    STENCIL;
    fn sample_diagonals<T: Pod>(csr: &Pattern, diagonals: &mut Buffer<i32>);
    fn fill_stencil<T: Pod>(
        csr: &Pattern, values: &Buffer<T>, diagonals: &Buffer<i32>, width: u32,
        present: &mut Buffer<u32>, slots: &mut Buffer<T>, strays: &mut Buffer<u64>,
    );
}

/// A row's slots are the bits of one word.
const MOST_DIAGONALS: usize = 32;

impl<T: Scalar> DeviceCsr<T> {
    /// The matrix as a stencil of fewer than `most_bytes`, if a sample of rows shows all of its
    /// diagonals. The matrix has an entry.
    pub(super) fn to_stencil(
        &self,
        stream: Stream,
        most_bytes: u128,
    ) -> Result<Option<Stencil<T>>> {
        let (csr, rows) = (&*self.pattern, self.pattern.rows());
        let mut sampled = Buffer::grid(stream, GROUP_THREADS, MOST_DIAGONALS + 1)?;
        // SAFETY: there is an entry to sample, and room for each thread's list.
        unsafe { sample_diagonals::<T>(stream.groups(1), csr, &mut sampled) }?;
        let mut diagonals = sampled.to_vec(stream)?;
        diagonals.sort_unstable();
        diagonals.dedup();
        let width = diagonals.len();
        let bytes = rows * (width * size_of::<T>() + size_of::<u32>());
        if width > MOST_DIAGONALS || bytes as u128 >= most_bytes {
            return Ok(None);
        }

        let diagonals = Buffer::upload(stream, &diagonals)?;
        let mut values = Buffer::grid(stream, rows, width)?;
        let mut present = Buffer::new(stream, rows)?;
        let mut strays = Buffer::new(stream, 1)?.zeroed(stream)?;
        let (launch, width) = (stream.threads(rows), width as u32);
        // SAFETY: each row has its word and its slots.
        unsafe {
            fill_stencil(
                launch,
                csr,
                &self.values,
                &diagonals,
                width,
                &mut present,
                &mut values,
                &mut strays,
            )
        }?;
        let stencil = Stencil { shape: self.shape(), diagonals, present, values };
        Ok((strays.get(stream, 0)? == 0).then_some(stencil))
    }
}
