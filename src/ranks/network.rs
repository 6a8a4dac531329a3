//! What ranks need of the library that links them.

use bytemuck::Pod;

use crate::error::{Error, Result};

pub(crate) type Words = Vec<u64>;

/// Once a rank has called [`fail`](Self::fail), the call that each of the others is in, or makes
/// next, gives the same [`Error::OnRank`]. The network is then clean again.
pub(crate) trait Network: Sync {
    fn rank(&self) -> usize;

    fn size(&self) -> usize;

    /// Fails where the calling thread cannot use the network.
    fn check_usable(&self) -> Result<()>;

    /// The words of every rank, in their order.
    fn gather(&self, words: &[u64]) -> Result<Vec<Words>>;

    /// The ranks that have this one among their `destinations`, in their order.
    fn sources(&self, destinations: &[usize]) -> Result<Vec<usize>>;

    /// Sends each message to its rank, and returns one from each source. It involves no other rank.
    fn exchange(&self, outgoing: &[(usize, Words)], sources: &[usize]) -> Result<Vec<Words>>;

    fn fail(&self, message: String) -> Error;

    /// How many errors the ranks have agreed on.
    fn failures(&self) -> usize;
}

/// Their number, and then their bytes.
pub(super) fn pack<V: Pod>(items: &[V]) -> Words {
    let mut words = vec![0; 1 + size_of_val(items).div_ceil(size_of::<u64>())];
    words[0] = items.len() as u64;
    bytemuck::cast_slice_mut(&mut words[1..])[..size_of_val(items)]
        .copy_from_slice(bytemuck::cast_slice::<V, u8>(items));
    words
}

pub(super) fn unpack<V: Pod>(words: &[u64]) -> &[V] {
    let bytes: &[u8] = bytemuck::cast_slice(&words[1..]);
    bytemuck::cast_slice(&bytes[..words[0] as usize * size_of::<V>()])
}
