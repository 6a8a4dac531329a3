//! Making a distributed matrix from the host's rows or triplets, and taking it back.

use mpi::traits::Communicator;
use sprs::{CsMat, CsMatI, SpIndex, TriMat};

use super::DistributedCsr;
use super::network::on_ranks;
use super::vector::{from_the_one_giver, gather_on};
use crate::error::{Error, Result};
use crate::formats::check_shape;
use crate::primitives::check_indices;
use crate::ranks::{HostEntry, Part, Shares};
use crate::runtime::Device;
use crate::scalar::Scalar;

impl<T: Scalar> DistributedCsr<T> {
    /// From each rank's `own_rows`, which have all the columns of the whole. They follow those of
    /// the rank before, and there may be any number of them.
    pub fn upload<I: SpIndex, P: SpIndex>(
        communicator: &impl Communicator,
        own_rows: &CsMatI<T, I, P>,
    ) -> Result<Self> {
        on_ranks(communicator, |ranks, device| {
            let rows = Shares::of(ranks, own_rows.rows())?;
            let entries = entries_of(own_rows, rows.own().start);
            Self::of_own_entries(device, rows, own_rows.cols(), entries)
        })
    }

    /// Takes new values for this rank's rows, as [`refresh`](Self::refresh) does.
    pub fn update_from<I: SpIndex, P: SpIndex>(
        &mut self,
        own_rows: &CsMatI<T, I, P>,
    ) -> Result<()> {
        let (rows, cols, device) = (self.rows.clone(), self.cols.clone(), self.device());
        self.renew(|| {
            Error::check_size("the number of this rank's rows", rows.own().len(), own_rows.rows())?;
            Error::check_size("the number of columns", cols.total(), own_rows.cols())?;
            Part::of_entries(
                device.stream()?,
                (&rows, cols),
                entries_of(own_rows, rows.own().start),
            )
        })
    }

    /// From triplets with global indices, each of which any rank may give. This rank is to have
    /// `own_rows` rows, of `width` columns. Duplicates are summed, with the lower ranks' first.
    pub fn from_triplets<I: SpIndex>(
        communicator: &impl Communicator,
        (own_rows, width): (usize, usize),
        rows: &[I],
        cols: &[I],
        values: &[T],
    ) -> Result<Self> {
        on_ranks(communicator, |ranks, device| {
            Error::check_size("the number of the triplets' columns", rows.len(), cols.len())?;
            Error::check_size("the number of the triplets' values", rows.len(), values.len())?;
            check_shape("rank's part", (own_rows, 0))?;
            let shares = Shares::of(ranks, own_rows)?;
            check_indices("row", rows, shares.total()).and(check_indices("column", cols, width))?;
            let entries = (0..rows.len())
                .map(|k| HostEntry::new(rows[k].index(), cols[k].index(), values[k]));
            Self::of_any_entries(device, shares, width, entries)
        })
    }

    /// Shares out evenly the rows of the matrix that one rank gives. The others give `None`.
    pub fn scatter(communicator: &impl Communicator, whole: Option<&CsMat<T>>) -> Result<Self> {
        on_ranks(communicator, |ranks, device| {
            let [height, width] =
                from_the_one_giver(ranks, whole.map(|whole| whole.shape().into()))?;
            let entries = whole.into_iter().flat_map(|whole| entries_of(whole, 0));
            Self::of_any_entries(device, Shares::even(ranks, height), width, entries)
        })
    }

    /// The whole matrix on the rank `root`, and `None` on the others.
    pub fn gather(&self, root: usize) -> Result<Option<CsMat<T>>> {
        let ranks = self.rows.ranks;
        let entries =
            ranks.together(|| gather_on(ranks, root, self.part.entries(self.own_rows().start)?))?;
        Ok(entries.map(|entries| {
            let (rows, cols, values) =
                entries.iter().map(|it| (it.row, it.col, it.value::<T>())).collect();
            TriMat::from_triplets(self.shape(), rows, cols, values).to_csr()
        }))
    }

    fn of_any_entries(
        device: Device,
        rows: Shares,
        width: usize,
        entries: impl Iterator<Item = HostEntry>,
    ) -> Result<Self> {
        let arrived = rows.ranks.deliver(entries.map(|entry| (rows.owner(entry.row), entry)))?;
        Self::of_own_entries(device, rows, width, arrived.iter().flat_map(|it| &it.1).copied())
    }

    fn of_own_entries(
        device: Device,
        rows: Shares,
        width: usize,
        entries: impl Iterator<Item = HostEntry> + Clone,
    ) -> Result<Self> {
        // Before any rank looks at an index that a wider one has sent.
        let widths = rows.ranks.gather(&[width])?;
        rows.ranks.together(|| {
            Error::check_size("the number of columns, as on rank 0,", widths[0], width)
        })?;
        let cols =
            if width == rows.total() { rows.clone() } else { Shares::even(rows.ranks, width) };
        let part = Part::of_entries(device.stream()?, (&rows, cols.clone()), entries)?;
        Self::new(rows, cols, part)
    }
}

fn entries_of<T: Scalar, I: SpIndex, P: SpIndex>(
    host: &CsMatI<T, I, P>,
    first_row: usize,
) -> impl Iterator<Item = HostEntry> + Clone {
    (0..host.outer_dims()).flat_map(move |outer| {
        host.indptr().outer_inds_sz(outer).map(move |k| {
            let inner = host.indices()[k].index();
            let (row, col) = if host.is_csr() { (outer, inner) } else { (inner, outer) };
            HostEntry::new(first_row + row, col, host.data()[k])
        })
    })
}
