//! One rank's rows of a matrix.

use std::sync::Arc;

use super::entries::{download, upload};
use super::halo::{Halo, Numbering};
use super::{Frame, HostEntry, Ranks, Shares};
use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, DeviceVector};
use crate::runtime::Stream;
use crate::scalar::Scalar;

/// The columns are the rank's own, and then its ghosts. A square matrix shares out its rows and its
/// columns alike, so its diagonal is that of each part.
#[derive(Clone)]
pub struct Part<T> {
    pub(crate) csr: DeviceCsr<T>,
    /// None for a rank that is alone.
    pub(super) halo: Option<Arc<Halo>>,
}

impl<T: Scalar> Part<T> {
    pub(crate) fn alone(csr: DeviceCsr<T>) -> Self {
        Self { csr, halo: None }
    }

    pub(super) fn new(csr: DeviceCsr<T>, numbering: Numbering) -> Result<Self> {
        assert_eq!(csr.shape().1, numbering.len());
        if numbering.cols.ranks.is_alone() {
            return Ok(Self::alone(csr));
        }
        Ok(Self { halo: Some(Halo::new(csr.device().stream()?, numbering)?.into()), csr })
    }

    /// Of the matrix that has each rank's `block` along its diagonal.
    pub(crate) fn of_block(ranks: Ranks, block: DeviceCsr<T>) -> Result<Self> {
        let cols = Shares::of(ranks, block.shape().1)?;
        Self::new(block, Numbering::new(cols))
    }

    /// The sum of entries that lie in this rank's `rows`, with global indices.
    pub(crate) fn of_entries(
        stream: Stream,
        (rows, cols): (&Shares, Shares),
        entries: impl Iterator<Item = HostEntry> + Clone,
    ) -> Result<Self> {
        let numbering = Numbering::new(cols).including(entries.clone().map(|entry| entry.col));
        let local = entries.map(|it| it.at(it.row - rows.own().start, numbering.local(it.col)));
        Self::new(upload(stream, (rows.own().len(), numbering.len()), local)?, numbering)
    }

    /// Another matrix with these columns.
    pub(crate) fn with<U: Scalar>(&self, csr: DeviceCsr<U>) -> Part<U> {
        assert_eq!(csr.shape().1, self.csr.shape().1);
        Part { csr, halo: self.halo.clone() }
    }

    pub(crate) fn ranks(&self) -> Ranks {
        self.halo.as_deref().map(Halo::ranks).unwrap_or_default()
    }

    pub(crate) fn rows(&self) -> usize {
        self.csr.shape().0
    }

    pub(crate) fn own_cols(&self) -> usize {
        self.halo.as_ref().map_or(self.csr.shape().1, |halo| halo.numbering.own())
    }

    /// The rows and the entries of all ranks.
    pub(crate) fn size(&self) -> Result<(usize, usize)> {
        let sizes = self.ranks().gather(&[[self.rows(), self.csr.nnz()]])?;
        Ok(sizes.iter().fold((0, 0), |sum, size| (sum.0 + size[0], sum.1 + size[1])))
    }

    pub(crate) fn check_square(&self, operation: &'static str) -> Result<()> {
        let cols = self.halo.as_ref().map_or(self.own_cols(), |halo| halo.numbering.cols.total());
        Error::check_square(operation, (self.size()?.0, cols)).map(drop)
    }

    /// The entries in the rank's own columns.
    pub(crate) fn own(&self) -> Result<DeviceCsr<T>> {
        match self.own_cols() == self.csr.shape().1 {
            true => Ok(self.csr.clone()),
            false => self.csr.submatrix(.., ..self.own_cols()),
        }
    }

    /// The entries in its ghosts' columns.
    pub(super) fn outside(&self) -> Result<DeviceCsr<T>> {
        self.csr.submatrix(.., self.own_cols()..)
    }

    /// The entries with global indices, where the part starts at `first_row`.
    pub(crate) fn entries(&self, first_row: usize) -> Result<Vec<HostEntry>> {
        self.entries_of(&self.csr, (first_row, 0))
    }

    /// The same for a piece of the part, whose `corner` is at a global row and a local column.
    pub(super) fn entries_of(
        &self,
        piece: &DeviceCsr<T>,
        corner: (usize, usize),
    ) -> Result<Vec<HostEntry>> {
        let global = |col: usize| self.halo.as_ref().map_or(col, |halo| halo.numbering.global(col));
        let moved = |entry: HostEntry| entry.at(corner.0 + entry.row, global(corner.1 + entry.col));
        Ok(download(piece)?.into_iter().map(moved).collect())
    }

    /// This rank's part of a vector, and then the elements of its ghosts.
    pub(crate) fn extended(&self, x: &DeviceVector<T>) -> Result<DeviceVector<T>> {
        let Some(halo) = &self.halo else { return Ok(x.clone()) };
        let mut whole = DeviceVector::zeros_on(&x.device(), self.csr.shape().1)?;
        whole.set_range(..x.len(), x)?;
        whole.set_range(x.len().., &halo.fetch(x, || Ok(()))?).map(|()| whole)
    }

    pub(crate) fn frame(&self) -> Frame {
        Frame { pattern: self.csr.pattern.clone(), halo: self.halo.clone() }
    }
}
