//! Products and adjoints of parts. The device does the arithmetic, and only the entries along the
//! borders between ranks pass through the host.

use std::collections::BTreeMap;

use num_traits::Float;

use super::entries::{download, upload};
use super::halo::Numbering;
use super::{HostEntry, Part, Shares};
use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceVector, Pattern};
use crate::scalar::Scalar;

/// Assembly in another order leaves the two triangles so many roundings apart.
const SYMMETRY_ROUNDINGS: f64 = 256.0;

impl<T: Scalar> Part<T> {
    /// `self * other`, by a way to `multiply` on one device. It gets the rows of `other` that this
    /// rank's ghosts name, below this rank's own.
    pub(crate) fn times(
        &self,
        other: &Self,
        multiply: impl FnOnce(&DeviceCsr<T>, &DeviceCsr<T>) -> Result<DeviceCsr<T>>,
    ) -> Result<Self> {
        let (Some(halo), Some(of_other)) = (&self.halo, &other.halo) else {
            return multiply(&self.csr, &other.csr).map(Self::alone);
        };
        let (stream, ranks) = (self.csr.device().stream()?, self.ranks());
        let wanted = other.entries_of(&other.csr.select_rows(&halo.sent)?, (0, 0))?;
        let outgoing = halo.destinations.iter().map(|(rank, run)| {
            let [first, end] =
                [run.start, run.end].map(|row| wanted.partition_point(|it| it.row < row));
            (
                *rank,
                wanted[first..end]
                    .iter()
                    .map(|it| it.at(it.row - run.start, it.col))
                    .collect::<Vec<_>>(),
            )
        });
        let incoming: Vec<Vec<HostEntry>> = ranks.exchange(outgoing, &halo.sources)?;

        let numbering =
            of_other.numbering.clone().including(incoming.iter().flatten().map(|it| it.col));
        let fetched = incoming.iter().zip(&halo.arrivals).flat_map(|(entries, ghosts)| {
            entries.iter().map(|it| it.at(ghosts[it.row], numbering.local(it.col)))
        });
        let fetched = upload(stream, (halo.numbering.ghosts.len(), numbering.len()), fetched)?;
        let DeviceCsr { pattern, values } = &other.csr;
        let (shape, indices) =
            ((other.rows(), numbering.len()), pattern.indices.duplicate(stream)?);
        // SAFETY: it is a pattern with more columns.
        let widened = DeviceCsr::new(
            unsafe { Pattern::new(shape, pattern.offsets.clone(), indices) },
            values.clone(),
        );
        Self::new(multiply(&self.csr, &DeviceCsr::vstack(&[&widened, &fetched])?)?, numbering)
    }

    /// The adjoint, from that of `self.csr`. The ghosts' rows of that go to their owners.
    pub(crate) fn adjoint_from(&self, local: DeviceCsr<T>) -> Result<Self> {
        let Some(halo) = &self.halo else { return Ok(Self::alone(local)) };
        let (rows, cols) = (&halo.numbering, Shares::of(self.ranks(), self.rows())?);
        let theirs = download(&local.submatrix(rows.own().., ..)?)?;
        let addressed = theirs.into_iter().map(|entry| {
            let row = rows.ghosts[entry.row];
            (rows.cols.owner(row), entry.at(row, cols.own().start + entry.col))
        });
        let arrived: Vec<HostEntry> =
            self.ranks().deliver(addressed)?.into_iter().flat_map(|it| it.1).collect();

        let numbering = Numbering::new(cols).including(arrived.iter().map(|entry| entry.col));
        let outside = arrived
            .iter()
            .map(|it| it.at(rows.local(it.row), numbering.local(it.col) - self.rows()));
        let outside =
            upload(local.device().stream()?, (rows.own(), numbering.ghosts.len()), outside)?;
        Self::new(DeviceCsr::hstack(&[&local.submatrix(..rows.own(), ..)?, &outside])?, numbering)
    }

    /// All of a small square matrix, on every rank.
    pub(crate) fn whole(&self) -> Result<Self> {
        let rows = Shares::of(self.ranks(), self.rows())?;
        let entries = self.ranks().gather(&self.entries(rows.own().start)?)?;
        upload(self.csr.device().stream()?, (rows.total(), rows.total()), entries).map(Self::alone)
    }

    /// Whether each row of a square matrix is the adjoint's, but for rounding at its own size. A
    /// norm of the whole would let one huge entry hide the others.
    pub(crate) fn is_nearly_hermitian(&self) -> Result<bool> {
        let (own, one) = (self.own()?, T::one());
        let mut margins =
            DeviceCsr::linear_combination(one, &own, -one, &own.adjoint()?)?.sum_rows(true)?;
        if let Some(halo) = &self.halo {
            margins.axpby(one, &self.skew_sums_outside(&halo.numbering.cols)?, one)?;
        }
        let part = T::from(T::real(SYMMETRY_ROUNDINGS) * T::Real::epsilon());
        margins.axpby(part, &self.csr.sum_rows(true)?, -one)?;
        self.ranks().all(margins.real_part()?.min()?.is_none_or(|least| least >= T::real(0.0)))
    }

    /// Each row's sum of the moduli by which its entries in other ranks' columns differ from the
    /// adjoint's.
    fn skew_sums_outside(&self, shares: &Shares) -> Result<DeviceVector<T>> {
        let entries = self.entries_of(&self.outside()?, (shares.own().start, self.own_cols()))?;
        let mut skew: BTreeMap<_, T> =
            entries.iter().map(|it| ((it.row, it.col), it.value())).collect();
        let mirrored =
            self.ranks().deliver(entries.into_iter().map(|it| (shares.owner(it.col), it)))?;
        for entry in mirrored.iter().flat_map(|it| &it.1) {
            *skew.entry((entry.col, entry.row)).or_default() -= entry.value::<T>().conjugated();
        }
        let mut sums = vec![T::zero(); self.rows()];
        skew.into_iter().for_each(|((row, _), value)| {
            sums[row - shares.own().start] += T::from(value.modulus())
        });
        DeviceVector::upload_to(&self.csr.device(), &sums)
    }
}
