//! The *ghosts* of a rank: the columns of other ranks that its rows use, and how their elements
//! travel.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::{Ranks, Shares};
use crate::dense::gather;
use crate::error::Result;
use crate::formats::DeviceVector;
use crate::primitives::IndexList;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// A rank numbers its own columns from 0, and its ghosts after them.
#[derive(Clone)]
pub(super) struct Numbering {
    pub(super) cols: Shares,
    /// Their global indices.
    pub(super) ghosts: Vec<usize>,
    places: HashMap<usize, usize>,
}

impl Numbering {
    pub(super) fn new(cols: Shares) -> Self {
        Self { cols, ghosts: Vec::new(), places: HashMap::new() }
    }

    /// Makes ghosts of those `used` columns that are new. They come after the old ones, in order.
    pub(super) fn including(mut self, used: impl IntoIterator<Item = usize>) -> Self {
        let mut new: Vec<usize> =
            used.into_iter().filter(|&col| self.find(col).is_none()).collect();
        new.sort_unstable();
        new.dedup();
        self.places.extend(new.iter().copied().zip(self.len()..));
        self.ghosts.extend(new);
        self
    }

    pub(super) fn own(&self) -> usize {
        self.cols.own().len()
    }

    pub(super) fn len(&self) -> usize {
        self.own() + self.ghosts.len()
    }

    pub(super) fn find(&self, global: usize) -> Option<usize> {
        let own = self.cols.own();
        if own.contains(&global) {
            Some(global - own.start)
        } else {
            self.places.get(&global).copied()
        }
    }

    pub(super) fn local(&self, global: usize) -> usize {
        self.find(global).expect("the column was included")
    }

    pub(super) fn global(&self, local: usize) -> usize {
        local
            .checked_sub(self.own())
            .map_or(self.cols.own().start + local, |ghost| self.ghosts[ghost])
    }
}

pub(super) struct Halo {
    pub(super) numbering: Numbering,
    /// The own columns that are others' ghosts, and each neighbour's run of them.
    pub(super) sent: Vec<usize>,
    pub(super) destinations: Vec<(usize, Range<usize>)>,
    sent_on_device: IndexList,
    /// The owners of the ghosts, and which ghosts each sends.
    pub(super) sources: Vec<usize>,
    pub(super) arrivals: Vec<Vec<usize>>,
}

impl Halo {
    /// Tells each owner what is wanted of it.
    pub(super) fn new(stream: Stream, numbering: Numbering) -> Result<Self> {
        let Numbering { cols, ghosts, .. } = &numbering;
        let mut by_owner: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (ghost, &col) in ghosts.iter().enumerate() {
            by_owner.entry(cols.owner(col)).or_default().push(ghost);
        }
        let (mut sent, mut destinations) = (Vec::new(), Vec::new());
        for (rank, wanted) in
            cols.ranks.deliver(ghosts.iter().map(|&col| (cols.owner(col), col)))?
        {
            destinations.push((rank, sent.len()..sent.len() + wanted.len()));
            sent.extend(wanted.iter().map(|col| col - cols.own().start));
        }
        let sent_on_device = IndexList::upload(stream, "column", &sent, numbering.own())?;
        let (sources, arrivals) = by_owner.into_iter().unzip();
        Ok(Self { numbering, sent, destinations, sent_on_device, sources, arrivals })
    }

    pub(super) fn ranks(&self) -> Ranks {
        self.numbering.cols.ranks
    }

    /// The ghosts' elements of a vector of which `x` is this rank's part. What `meanwhile` queues
    /// runs on a GPU while they travel.
    pub(super) fn fetch<T: Scalar>(
        &self,
        x: &DeviceVector<T>,
        meanwhile: impl FnOnce() -> Result<()>,
    ) -> Result<DeviceVector<T>> {
        let stream = x.device().stream()?;
        // This waits for whatever writes `x`.
        let outgoing = gather(stream, &self.sent_on_device, &x.values)?.to_vec(stream)?;
        meanwhile()?;
        let runs = self.destinations.iter().map(|(rank, run)| (*rank, &outgoing[run.clone()]));
        let incoming: Vec<Vec<T>> = self.ranks().exchange(runs, &self.sources)?;
        let mut ghosts = vec![T::zero(); self.numbering.ghosts.len()];
        for (&ghost, &element) in self.arrivals.iter().flatten().zip(incoming.iter().flatten()) {
            ghosts[ghost] = element;
        }
        Ok(DeviceVector::new(Buffer::upload(stream.second()?, &ghosts)?))
    }
}
