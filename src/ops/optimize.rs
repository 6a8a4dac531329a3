//! Choosing the format that multiplies fastest.
//!
//! A product is as fast as the matrix is small, so the choice is by bytes, and then by what
//! helps the gathers from `x`. Only formats that never multiply `x` by anything but the matrix's own
//! entries take part.

use std::fmt;
use std::sync::Arc;

use super::block_estimate::BlockEstimates;
use super::block_pattern::CountedBlocks;
use super::panels::multiply_panels;
use super::product::{Multiply, Product};
use crate::formats::{ShortIndices, Stencil, begin};
use crate::runtime::Stream;
use crate::{
    BlockShape, Device, DeviceCsr, DeviceGebsr, DeviceHyb, DeviceVector, HybWidth, Result, Scalar,
};

/// Blocks are tried only where the sample finds them at least this full. The rest may be overhang.
const PROMISING_FILL: f64 = 0.97;
/// How many promising shapes are converted to see whether they have any fill.
const MOST_TRIES: usize = 4;
/// ELL needs no sums across threads, which is worth this part of CSR's bytes in padding. That holds
/// where there are enough rows to give each thread of a GPU its own, and where they are short:
/// CSR shares the cost of a long row's sum among many entries.
const ELL_ADVANTAGE: usize = 16;
const FEWEST_ELL_ROWS: usize = 1 << 16;
const LONGEST_MEAN_ELL_ROW: usize = 32;

/// A matrix in the format that multiplies it fastest. See [`DeviceCsr::optimize`].
#[derive(Clone)]
pub struct Optimized<T>(Storage<T>);

#[derive(Clone)]
enum Storage<T> {
    Csr(DeviceCsr<T>, Aid<T>),
    Gebsr(DeviceGebsr<T>),
    Ell(DeviceHyb<T>),
    Stencil(Arc<Stencil<T>>),
}

/// What speeds up CSR's product with a vector. With a dense matrix, the indices are a small part of
/// what is read, and no panel's rows of it would fit the cache.
#[derive(Clone)]
enum Aid<T> {
    None,
    Short(Arc<ShortIndices>),
    Panels(Vec<DeviceCsr<T>>),
}

/// What [`DeviceCsr::optimize`] chose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptimizedFormat {
    /// The matrix as it was.
    Csr,
    /// CSR with 16-bit column indices, for a matrix whose neighbouring rows use a few ranges of
    /// columns.
    ShortCsr,
    /// CSR in ranges of columns, for a matrix that is scattered over an `x` too large for the cache.
    Panels {
        /// How many.
        count: usize,
    },
    /// Blocks that the entries fill completely.
    Gebsr(BlockShape),
    /// HYB with no COO part, for many short rows of about equal length.
    Ell {
        /// The longest row's length.
        width: usize,
    },
    /// A few diagonals, which need no column indices.
    Stencil {
        /// How many.
        diagonals: usize,
    },
}

impl<T: Scalar> DeviceCsr<T> {
    /// An [`Operator`](crate::Operator) in whichever format multiplies this matrix fastest.
    ///
    /// The choice follows from the pattern and not from timing, so it is the same on every run. No
    /// fill zero is ever multiplied, so an infinity or NaN in `x` reaches the same rows as in CSR.
    /// [`ShortCsr`](OptimizedFormat::ShortCsr) and [`Panels`](OptimizedFormat::Panels) share this
    /// matrix's arrays and keep them alive, beside their own.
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
        let stream = self.begin("optimize")?;
        let optimized = Optimized(self.fastest_storage(stream)?);
        log::debug!("optimize chose {}", optimized.format());
        Ok(optimized)
    }

    fn fastest_storage(&self, stream: Stream) -> Result<Storage<T>> {
        if self.nnz() == 0 {
            return Ok(Storage::Csr(self.clone(), Aid::None));
        }
        let blocks = self.to_full_blocks(stream)?;
        let fewest_bytes = blocks.as_ref().map_or(self.bytes(), DeviceGebsr::bytes);
        Ok(if let Some(stencil) = self.to_stencil(stream, fewest_bytes as u128)? {
            Storage::Stencil(stencil.into())
        } else if let Some(blocks) = blocks {
            Storage::Gebsr(DeviceGebsr { source: None, ..blocks })
        } else if let Some(panels) = self.to_panels(stream)? {
            Storage::Csr(self.clone(), Aid::Panels(panels))
        } else if let Some(ell) = self.to_ell(stream)? {
            Storage::Ell(ell)
        } else if let Some(short) = self.short_indices(stream)? {
            Storage::Csr(self.clone(), Aid::Short(short.into()))
        } else {
            Storage::Csr(self.clone(), Aid::None)
        })
    }

    fn to_ell(&self, stream: Stream) -> Result<Option<DeviceHyb<T>>> {
        let rows = self.pattern.rows();
        if rows < FEWEST_ELL_ROWS || self.nnz() > LONGEST_MEAN_ELL_ROW * rows {
            return Ok(None);
        }
        let width = self.resolve(stream, HybWidth::Max)?;
        let most_slots = (self.bytes() + self.bytes() / ELL_ADVANTAGE) / Self::ELL_SLOT_BYTES;
        (rows * width <= most_slots).then(|| self.to_hyb(width)).transpose()
    }

    /// The matrix in the smallest candidate shape that adds no fill and is smaller than CSR.
    fn to_full_blocks(&self, stream: Stream) -> Result<Option<DeviceGebsr<T>>> {
        let estimates = BlockEstimates::sample(stream, &self.pattern, size_of::<T>())?;
        let smaller = estimates.ranked.iter().take_while(|(block, _)| block.size() > 1);
        let promising = smaller.filter(|(block, blocks)| {
            self.nnz() as f64 >= PROMISING_FILL * (blocks * block.size()) as f64
        });
        for &(block, _) in promising.take(MOST_TRIES) {
            let counted = CountedBlocks::count(stream, &self.pattern, block)?;
            if estimates.bytes(block, counted.len()) < self.bytes() as u128 {
                let blocks = self.convert(stream, counted)?;
                if blocks.nnz() == self.nnz() {
                    return Ok(Some(blocks));
                }
            }
        }
        Ok(None)
    }
}

impl<T: Scalar> Optimized<T> {
    /// The format that was chosen.
    pub fn format(&self) -> OptimizedFormat {
        match &self.0 {
            Storage::Csr(_, Aid::None) => OptimizedFormat::Csr,
            Storage::Csr(_, Aid::Short(_)) => OptimizedFormat::ShortCsr,
            Storage::Csr(_, Aid::Panels(panels)) => OptimizedFormat::Panels { count: panels.len() },
            Storage::Gebsr(blocks) => OptimizedFormat::Gebsr(blocks.block()),
            Storage::Ell(ell) => OptimizedFormat::Ell { width: ell.width() },
            Storage::Stencil(it) => OptimizedFormat::Stencil { diagonals: it.diagonals.len() },
        }
    }

    /// The rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        match &self.0 {
            Storage::Csr(csr, _) => csr.shape(),
            Storage::Gebsr(blocks) => blocks.shape(),
            Storage::Ell(ell) => ell.shape(),
            Storage::Stencil(stencil) => stencil.shape,
        }
    }

    /// The bytes that a product with a vector reads of the matrix.
    pub fn bytes(&self) -> usize {
        match &self.0 {
            Storage::Csr(csr, Aid::None) => csr.bytes(),
            Storage::Csr(_, Aid::Short(short)) => short.bytes,
            Storage::Csr(_, Aid::Panels(panels)) => panels.iter().map(DeviceCsr::bytes).sum(),
            Storage::Gebsr(blocks) => blocks.bytes(),
            Storage::Ell(ell) => ell.bytes(),
            Storage::Stencil(stencil) => stencil.values.bytes() + stencil.present.bytes(),
        }
    }

    /// Where the matrix lives.
    pub fn device(&self) -> Device {
        match &self.0 {
            Storage::Csr(csr, _) => csr.device(),
            Storage::Gebsr(blocks) => blocks.device(),
            Storage::Ell(ell) => ell.device(),
            Storage::Stencil(stencil) => stencil.values.device(),
        }
    }

    /// The main diagonal, with 0 where nothing is stored.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn diagonal(&self) -> Result<DeviceVector<T>> {
        match &self.0 {
            Storage::Csr(csr, _) => csr.diagonal(),
            Storage::Gebsr(blocks) => blocks.diagonal(),
            Storage::Ell(ell) => ell.diagonal(),
            Storage::Stencil(stencil) => stencil.diagonal(self.begin("diagonal")?),
        }
    }

    pub(super) fn begin(&self, operation: &str) -> Result<Stream> {
        begin(operation, self, self.device())
    }
}

impl<T: Scalar> Multiply<T> for Optimized<T> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        match &self.0 {
            Storage::Csr(csr, _) if product.cols > 1 => csr.multiply(product),
            Storage::Csr(csr, Aid::None) => csr.multiply(product),
            Storage::Csr(csr, Aid::Short(short)) => csr.multiply_short(short, product),
            Storage::Csr(_, Aid::Panels(panels)) => multiply_panels(panels, product),
            Storage::Gebsr(blocks) => blocks.multiply(product),
            Storage::Ell(ell) => ell.multiply(product),
            Storage::Stencil(stencil) => stencil.multiply(product),
        }
    }
}

impl<T: Scalar> fmt::Debug for Optimized<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Optimized")
            .field("shape", &self.shape())
            .field("format", &format_args!("{}", self.format()))
            .field("device", &self.device())
            .finish()
    }
}

impl fmt::Display for OptimizedFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self {
            Self::Csr => "CSR".into(),
            Self::ShortCsr => "CSR with 16-bit indices".into(),
            Self::Panels { count } => format!("CSR in {count} panels"),
            Self::Gebsr(block) => format!("GEBSR {block}"),
            Self::Ell { width } => format!("ELL of width {width}"),
            Self::Stencil { diagonals } => format!("{diagonals}-point stencil"),
        })
    }
}
