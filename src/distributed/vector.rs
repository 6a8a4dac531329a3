//! A vector of which each rank has a part.

use std::fmt;
use std::ops::Range;

use mpi::traits::Communicator;

use super::network::on_ranks;
use crate::error::{Error, Result};
use crate::formats::DeviceVector;
use crate::product::Internal;
use crate::ranks::{Ranks, Shares, SystemVector};
use crate::scalar::Scalar;

/// A vector of which each rank has consecutive elements on its device.
///
/// Work on single elements is that of the [`local`](Self::local) part. Every method that returns a
/// `Result` is collective. Sums are added in the order of the ranks, so each gets the same bits.
#[derive(Clone)]
pub struct DistributedVector<T> {
    pub(super) shares: Shares,
    pub(super) local: DeviceVector<T>,
}

impl<T: Scalar> DistributedVector<T> {
    /// From each rank's own elements, of which it may have any number.
    pub fn upload(communicator: &impl Communicator, own: &[T]) -> Result<Self> {
        on_ranks(communicator, |ranks, device| {
            Self::new(ranks, DeviceVector::upload_to(&device, own)?)
        })
    }

    /// With so many zeros on this rank.
    pub fn zeros(communicator: &impl Communicator, own_len: usize) -> Result<Self> {
        on_ranks(communicator, |ranks, device| {
            Self::new(ranks, DeviceVector::zeros_on(&device, own_len)?)
        })
    }

    /// From parts that are on the ranks' devices already.
    pub fn from_local(communicator: &impl Communicator, local: DeviceVector<T>) -> Result<Self> {
        on_ranks(communicator, |ranks, _| Self::new(ranks, local))
    }

    /// Shares out evenly the vector that one rank gives. The others give `None`.
    pub fn scatter(communicator: &impl Communicator, whole: Option<&[T]>) -> Result<Self> {
        on_ranks(communicator, |ranks, device| {
            let [len] = from_the_one_giver(ranks, whole.map(|whole| [whole.len()]))?;
            let shares = Shares::even(ranks, len);
            let addressed =
                whole.into_iter().flatten().enumerate().map(|(at, &it)| (shares.owner(at), it));
            let own = ranks.deliver(addressed)?.pop().map(|it| it.1).unwrap_or_default();
            Ok(Self { local: DeviceVector::upload_to(&device, &own)?, shares })
        })
    }

    fn new(ranks: Ranks, local: DeviceVector<T>) -> Result<Self> {
        Ok(Self { shares: Shares::of(ranks, local.len())?, local })
    }

    /// The whole vector on the rank `root`, and `None` on the others.
    pub fn gather(&self, root: usize) -> Result<Option<Vec<T>>> {
        let ranks = self.shares.ranks;
        ranks.together(|| gather_on(ranks, root, self.local.to_vec()?))
    }

    /// The elements of all ranks.
    pub fn len(&self) -> usize {
        self.shares.total()
    }

    /// Whether no rank has an element.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The indices of this rank's elements.
    pub fn own_range(&self) -> Range<usize> {
        self.shares.own()
    }

    /// This rank's elements.
    pub fn local(&self) -> &DeviceVector<T> {
        &self.local
    }

    /// This rank's elements, to be changed. Their number must stay.
    pub fn local_mut(&mut self) -> &mut DeviceVector<T> {
        &mut self.local
    }

    /// The sum of the products with the elements of `x`.
    pub fn dot(&self, x: &Self) -> Result<T> {
        self.sum_with(x, DeviceVector::dot)
    }

    /// The same, with this vector's elements conjugated.
    pub fn dotc(&self, x: &Self) -> Result<T> {
        self.sum_with(x, DeviceVector::dotc)
    }

    fn sum_with(
        &self,
        x: &Self,
        of_parts: fn(&DeviceVector<T>, &DeviceVector<T>) -> Result<T>,
    ) -> Result<T> {
        let ranks = self.shares.ranks;
        ranks.together(|| {
            ranks.check_same(x.shares.ranks)?;
            ranks.sum(of_parts(&self.local, &x.local)?)
        })
    }

    /// The 2-norm.
    pub fn norm(&self) -> Result<T::Real> {
        let ranks = self.shares.ranks;
        ranks.together(|| ranks.norm(self.local.norm()?)).map(T::real)
    }
}

/// The sizes that one rank gives.
pub(super) fn from_the_one_giver<const N: usize>(
    ranks: Ranks,
    sizes: Option<[usize; N]>,
) -> Result<[usize; N]> {
    let given = ranks.gather(sizes.as_ref().map_or(&[], |sizes| sizes))?;
    let reason = "exactly one rank must give what is to be scattered";
    given.try_into().map_err(|_| Error::Communicator { reason })
}

/// The items of all ranks on the `root`, in their order.
pub(super) fn gather_on<V: bytemuck::Pod>(
    ranks: Ranks,
    root: usize,
    own: Vec<V>,
) -> Result<Option<Vec<V>>> {
    Error::check_index("rank", root, ranks.size())?;
    let arrived = ranks.deliver(own.into_iter().map(|item| (root, item)))?;
    Ok((ranks.rank() == root).then(|| arrived.into_iter().flat_map(|it| it.1).collect()))
}

impl<T: Scalar> SystemVector<T> for DistributedVector<T> {
    fn part(&self, _: Internal) -> (Ranks, &DeviceVector<T>) {
        (self.shares.ranks, &self.local)
    }

    fn part_mut(&mut self, _: Internal) -> &mut DeviceVector<T> {
        &mut self.local
    }
}

impl<T: Scalar> fmt::Debug for DistributedVector<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DistributedVector")
            .field("len", &self.len())
            .field("own", &self.own_range())
            .field("local", &self.local)
            .finish()
    }
}
