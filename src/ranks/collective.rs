//! What all ranks do together. Each must make the same calls in the same order.

use std::collections::BTreeMap;

use bytemuck::Pod;

use super::network::{Network, pack, unpack};
use crate::error::{Error, Result};
use crate::formats::DeviceVector;
use crate::scalar::Scalar;

/// The processes that share a matrix. The default is one that is alone.
#[derive(Clone, Copy, Default)]
pub struct Ranks(Option<&'static dyn Network>);

impl PartialEq for Ranks {
    fn eq(&self, other: &Self) -> bool {
        let address = |ranks: &Self| ranks.0.map(|network| std::ptr::from_ref(network).addr());
        address(self) == address(other)
    }
}

impl Ranks {
    pub(crate) fn on(network: &'static dyn Network) -> Self {
        Self((network.size() > 1).then_some(network))
    }

    pub(crate) fn is_alone(self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn rank(self) -> usize {
        self.0.map_or(0, Network::rank)
    }

    pub(crate) fn size(self) -> usize {
        self.0.map_or(1, Network::size)
    }

    pub(crate) fn check_same(self, other: Self) -> Result<()> {
        let reason = "the operands are not shared among the same ranks";
        if self == other { Ok(()) } else { Err(Error::Communicator { reason }) }
    }

    /// Makes an error on any rank the error of all. Every other call here must be inside this one.
    pub(crate) fn together<R>(self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let Some(network) = self.0 else { return work() };
        network.check_usable()?;
        let failures = network.failures();
        match work() {
            // A caller's closure may also bring one from other ranks.
            Err(agreed @ Error::OnRank { .. }) if network.failures() > failures => Err(agreed),
            Ok(result) => self.meet().map(|()| result),
            Err(error) => Err(network.fail(error.to_string())),
        }
    }

    /// Fails if any rank has by now. So what follows it happens on all, or on none.
    pub(crate) fn meet(self) -> Result<()> {
        self.0.map_or(Ok(()), |network| network.gather(&[]).map(drop))
    }

    /// The items of every rank, in their order.
    pub(crate) fn gather<V: Pod>(self, items: &[V]) -> Result<Vec<V>> {
        let Some(network) = self.0 else { return Ok(items.to_vec()) };
        Ok(network.gather(&pack(items))?.iter().flat_map(|words| unpack(words)).copied().collect())
    }

    /// The parts of every rank, as one vector on each.
    pub(crate) fn concatenate<T: Scalar>(self, part: &DeviceVector<T>) -> Result<DeviceVector<T>> {
        DeviceVector::upload_to(&part.device(), &self.gather(&part.to_vec()?)?)
    }

    /// In the order of the ranks, so that each gets the same bits.
    pub(crate) fn sum<V: Pod + std::iter::Sum>(self, value: V) -> Result<V> {
        Ok(self.gather(&[value])?.into_iter().sum())
    }

    pub(crate) fn all(self, holds: bool) -> Result<bool> {
        Ok(self.sum(usize::from(!holds))? == 0)
    }

    /// The 2-norm of a whole, from that of each part.
    pub(crate) fn norm(self, of_part: impl Into<f64>) -> Result<f64> {
        Ok(self.gather(&[of_part.into()])?.into_iter().fold(0.0, f64::hypot))
    }

    /// Sends each list to its rank, and returns one from each source.
    pub(super) fn exchange<V: Pod>(
        self,
        outgoing: impl IntoIterator<Item = (usize, impl AsRef<[V]>)>,
        sources: &[usize],
    ) -> Result<Vec<Vec<V>>> {
        let outgoing: Vec<_> =
            outgoing.into_iter().map(|(to, items)| (to, pack(items.as_ref()))).collect();
        let incoming = match self.0 {
            Some(network) => network.exchange(&outgoing, sources)?,
            None => outgoing.into_iter().map(|(_, words)| words).collect(),
        };
        Ok(incoming.iter().map(|words| unpack(words).to_vec()).collect())
    }

    /// Sends each item to its rank. Returns the lists that came, by source, in the order of the
    /// ranks.
    pub(crate) fn deliver<V: Pod>(
        self,
        items: impl IntoIterator<Item = (usize, V)>,
    ) -> Result<Vec<(usize, Vec<V>)>> {
        let mut outgoing: BTreeMap<usize, Vec<V>> = BTreeMap::new();
        items.into_iter().for_each(|(to, item)| outgoing.entry(to).or_default().push(item));
        let destinations: Vec<usize> = outgoing.keys().copied().collect();
        let sources =
            self.0.map_or(Ok(destinations.clone()), |network| network.sources(&destinations))?;
        let incoming = self.exchange(outgoing, &sources)?;
        Ok(sources.into_iter().zip(incoming).collect())
    }
}
