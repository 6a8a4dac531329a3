//! A matrix in the format that `optimize()` chose.

use std::fmt;
use std::sync::{Arc, Weak};

use super::operands::{Multiply, Product};
use super::short_csr::ShortIndices;
use super::stencil::Stencil;
use crate::error::Result;
use crate::formats::{
    BlockShape, DeviceCsr, DeviceGebsr, DeviceHyb, DeviceVector, Pattern, Shape, begin,
};
use crate::runtime::{Device, Stream};
use crate::scalar::Scalar;

/// A matrix in the format that multiplies it fastest. See [`DeviceCsr::optimize`].
#[derive(Clone)]
pub struct Optimized<T> {
    shape: Shape,
    entries: usize,
    device: Device,
    storage: Storage<T>,
    /// A CSR pattern that is known to equal this one.
    source: Weak<Pattern>,
}

#[derive(Clone)]
pub(super) enum Storage<T> {
    Csr(DeviceCsr<T>, Aid<T>),
    Gebsr(DeviceGebsr<T>),
    Ell(DeviceHyb<T>),
    Stencil(Arc<Stencil<T>>),
}

/// What speeds up CSR's product with a vector. With a dense matrix, the indices are a small part of
/// what is read, and no panel's rows of it would fit the cache.
#[derive(Clone)]
pub(super) enum Aid<T> {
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
    /// columns. The CPU device gains nothing from it, and keeps CSR.
    ShortCsr,
    /// CSR in ranges of columns, for a matrix that is scattered over an `x` too large for the
    /// cache.
    Panels {
        /// How many.
        count: usize,
    },
    /// Blocks that the entries fill, or nearly so. The rest of a block is never multiplied.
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

impl<T: Scalar> Optimized<T> {
    pub(super) fn new(csr: &DeviceCsr<T>, storage: Storage<T>) -> Self {
        let source = Arc::downgrade(&csr.pattern);
        Self { shape: csr.shape(), entries: csr.nnz(), device: csr.device(), storage, source }
    }

    /// The matrix as it is.
    pub(crate) fn in_csr(csr: &DeviceCsr<T>) -> Self {
        Self::new(csr, Storage::Csr(csr.clone(), Aid::None))
    }

    /// The format that was chosen.
    pub fn format(&self) -> OptimizedFormat {
        match &self.storage {
            Storage::Csr(_, Aid::None) => OptimizedFormat::Csr,
            Storage::Csr(_, Aid::Short(_)) => OptimizedFormat::ShortCsr,
            Storage::Csr(_, Aid::Panels(panels)) => OptimizedFormat::Panels { count: panels.len() },
            Storage::Gebsr(blocks) => OptimizedFormat::Gebsr(blocks.block()),
            Storage::Ell(ell) => OptimizedFormat::Ell { width: ell.width() },
            Storage::Stencil(it) => OptimizedFormat::Stencil { diagonals: it.width() },
        }
    }

    /// The rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// The stored entries of the matrix that was optimized. No fill or padding counts.
    pub fn nnz(&self) -> usize {
        self.entries
    }

    /// The bytes that the matrix holds, the arrays that it shares with its source included.
    pub fn bytes(&self) -> usize {
        match &self.storage {
            Storage::Csr(csr, Aid::None) => csr.bytes(),
            Storage::Csr(csr, Aid::Short(short)) => csr.bytes() + short.bytes(),
            Storage::Csr(csr, Aid::Panels(panels)) => {
                panels.iter().chain([csr]).map(DeviceCsr::bytes).sum()
            }
            Storage::Gebsr(blocks) => blocks.bytes(),
            Storage::Ell(ell) => ell.bytes(),
            Storage::Stencil(stencil) => stencil.bytes(),
        }
    }

    /// Where the matrix lives.
    pub fn device(&self) -> Device {
        self.device
    }

    /// The main diagonal, with 0 where nothing is stored.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn diagonal(&self) -> Result<DeviceVector<T>> {
        match &self.storage {
            Storage::Csr(csr, _) => csr.diagonal(),
            Storage::Gebsr(blocks) => blocks.diagonal(),
            Storage::Ell(ell) => ell.diagonal(),
            Storage::Stencil(stencil) => stencil.diagonal(self.begin("diagonal")?),
        }
    }

    /// The matrix in CSR again, with just the entries that it had.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn to_csr(&self) -> Result<DeviceCsr<T>> {
        match &self.storage {
            Storage::Csr(csr, _) => csr.to_csr(),
            Storage::Gebsr(blocks) => blocks.entries(self.begin("to_csr")?),
            Storage::Ell(ell) => ell.to_csr(),
            Storage::Stencil(stencil) => stencil.to_csr(self.begin("to_csr")?),
        }
    }

    /// Takes the values of `csr`, whose entries must all be in this matrix's pattern. An entry that
    /// `csr` lacks becomes 0. The format stays, and clones of this matrix keep the old values.
    ///
    /// ```
    /// use gpusparse::DeviceCsr;
    ///
    /// let eye = sprs::CsMat::<f64>::eye(100);
    /// let mut a = DeviceCsr::from(&eye).optimize()?;
    /// a.refresh(&DeviceCsr::from(eye.map(|value| 3.0 * value)))?;
    /// assert_eq!(a.to_csr()?.to_sprs()?.data(), [3.0; 100]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`DeviceCsr::refresh`].
    pub fn refresh(&mut self, csr: &DeviceCsr<T>) -> Result<()> {
        let stream = self.begin("refresh")?;
        let stored =
            self.source.upgrade().map_or_else(|| self.to_csr().map(|own| own.pattern), Ok)?;
        let values = csr.values_in(stream, &stored)?;
        let whole =
            if csr.nnz() == self.entries { csr.clone() } else { DeviceCsr::new(stored, values) };
        match &mut self.storage {
            Storage::Csr(own, aid) => {
                if let Aid::Panels(panels) = aid {
                    let parts = whole.to_panels(stream, panels.len())?;
                    panels
                        .iter_mut()
                        .zip(parts)
                        .for_each(|(panel, part)| panel.values = part.values);
                }
                own.values = whole.values.clone();
            }
            Storage::Gebsr(blocks) => blocks.refresh(&whole)?,
            Storage::Ell(ell) => ell.refresh(&whole)?,
            Storage::Stencil(stencil) => *stencil = stencil.refilled(stream, &whole)?.into(),
        }
        self.source = Arc::downgrade(&whole.pattern);
        Ok(())
    }

    pub(super) fn begin(&self, operation: &str) -> Result<Stream> {
        begin(operation, self, self.device())
    }
}

impl<T: Scalar, S: Scalar> Multiply<T> for Optimized<S> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        match &self.storage {
            Storage::Csr(csr, _) if product.cols > 1 => csr.multiply(product),
            Storage::Csr(csr, Aid::None) => csr.multiply(product),
            // SAFETY: the codes were made from this pattern, which never changes.
            Storage::Csr(csr, Aid::Short(short)) => unsafe { short.multiply(csr, product) },
            Storage::Csr(_, Aid::Panels(panels)) => {
                product.add_parts(&panels.iter().map(|panel| panel as _).collect::<Vec<_>>())
            }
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
