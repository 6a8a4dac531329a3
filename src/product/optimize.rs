//! Choosing the format that multiplies fastest.
//!
//! A product is as fast as the matrix is small, so the choice is by bytes, and then by what
//! helps the gathers from `x`. No format here multiplies `x` by anything but the matrix's own
//! entries.

use super::optimized::{Aid, Optimized, Storage};
use super::short_csr::{SAVED_BYTES, ShortIndices};
use super::stencil::Stencil;
use crate::convert::BlockEstimates;
use crate::error::Result;
use crate::formats::{BlockShape, DeviceCsr, DeviceHyb, HybWidth};
use crate::kernels::product::cuts::{self, ProductTiling};
use crate::kernels::product::{carries, ell_spmv, short_csr, short_csr_spmv, spmv, stencil};
use crate::runtime::{Instance, Stream};
use crate::scalar::Scalar;

/// ELL needs no sums across threads, which is worth this part of CSR's bytes in padding. That holds
/// where the rows are short, since CSR shares the cost of a long row's sum among many entries, and
/// where they keep this part of the device's threads busy.
const ELL_ADVANTAGE: usize = 16;
const LONGEST_MEAN_ELL_ROW: usize = 32;
const BUSY_PART: usize = 4;

/// With fewer entries to a row, blocks save only offsets, and cost more than that in each row.
const LEAST_MEAN_BLOCK_ROW: usize = 2;

impl<T: Scalar> DeviceCsr<T> {
    /// An [`Operator`](crate::Operator) in whichever format multiplies this matrix fastest.
    ///
    /// The choice follows from the pattern and the device, and not from timing, so it is the same
    /// on every run. No fill zero is ever multiplied, so an infinity or NaN in `x` reaches the same
    /// rows as in CSR. [`ShortCsr`](crate::OptimizedFormat::ShortCsr) and
    /// [`Panels`](crate::OptimizedFormat::Panels) share this matrix's arrays and keep them alive,
    /// beside their own.
    ///
    /// ```
    /// use gpusparse::{DeviceCsr, DeviceVector, OptimizedFormat};
    ///
    /// let a = DeviceCsr::from(sprs::CsMat::<f64>::eye(100)).optimize()?;
    /// assert_eq!(a.format(), OptimizedFormat::Stencil { diagonals: 1 });
    /// assert_eq!(a.mul_vec(&DeviceVector::upload(&[2.0; 100])?)?.norm()?, 20.0);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn optimize(&self) -> Result<Optimized<T>> {
        let optimized = Optimized::new(self, self.fastest_storage(self.begin("optimize")?)?);
        log::debug!("optimize chose {}", optimized.format());
        Ok(optimized)
    }

    fn fastest_storage(&self, stream: Stream) -> Result<Storage<T>> {
        if self.nnz() == 0 {
            return Ok(Storage::Csr(self.clone(), Aid::None));
        }
        let estimates = BlockEstimates::glance(stream, &self.pattern, size_of::<T>())?;
        let counted = estimates.smallest()?;
        let (block, block_bytes) = (counted.block, estimates.bytes(counted.block, counted.len()));
        // Blocks with fill must also beat what 16-bit indices would give.
        let is_full = counted.len() * block.size() == self.nnz();
        let to_beat = self.bytes() - if is_full { 0 } else { SAVED_BYTES * self.nnz() };
        let blocks_pay = block.size() > 1
            && block_bytes < to_beat as u128
            && self.nnz() >= LEAST_MEAN_BLOCK_ROW * self.pattern.rows();
        let fewest_bytes = if blocks_pay { block_bytes } else { self.bytes() as u128 };
        Ok(if let Some(stencil) = Stencil::of(stream, self, fewest_bytes)? {
            Storage::Stencil(stencil.into())
        } else if blocks_pay {
            Storage::Gebsr(self.convert(stream, counted, |it| it.with_holes_beside(self.nnz()))?)
        } else if let Some(count) = self.paying_panels(stream)? {
            Storage::Csr(self.clone(), Aid::Panels(self.to_panels(stream, count)?))
        } else if let Some(ell) = self.to_ell(stream)? {
            Storage::Ell(ell)
        } else if stream.tuning().short_indices_pay
            && let Some(short) = ShortIndices::of(stream, self)?
        {
            Storage::Csr(self.clone(), Aid::Short(short.into()))
        } else {
            Storage::Csr(self.clone(), Aid::None)
        })
    }

    fn to_ell(&self, stream: Stream) -> Result<Option<DeviceHyb<T>>> {
        let rows = self.pattern.rows();
        if rows < stream.tuning().busy_threads / BUSY_PART
            || self.nnz() > LONGEST_MEAN_ELL_ROW * rows
        {
            return Ok(None);
        }
        let width = self.resolve(stream, HybWidth::Max)?;
        let most_slots = (self.bytes() + self.bytes() / ELL_ADVANTAGE) / Self::ELL_SLOT_BYTES;
        (rows * width <= most_slots).then(|| self.to_hyb(width)).transpose()
    }
}

/// What products in `T` often launch after `optimize()`, for so many `entries` of `S`.
pub(crate) fn programs<T: Scalar, S: Scalar>(stream: Stream, entries: usize) -> [Instance; 8] {
    let tiling = ProductTiling::new(BlockShape::SINGLE.into(), entries.max(1), size_of::<S>());
    [
        spmv::instance::<T, S>(),
        stream.expected(spmv::instance::<T, S>(), &tiling, entries),
        carries::instance::<T>(),
        stencil::instance::<S>(),
        stream.expected_for(short_csr_spmv::instance::<T, S>(), entries),
        short_csr::instance(),
        ell_spmv::instance::<T, S>(),
        cuts::instance(),
    ]
}
