//! The k-th smallest of many keys, without sorting them: one histogram per digit, from the top.

use crate::error::Result;
use crate::kernels::primitives::histogram::{Digit, SELECT_BITS, SELECT_STRETCH, SelectPass};
use crate::runtime::{Buffer, Launch, Stream};

pub(crate) struct Selected {
    pub(crate) key: u64,
    /// How many keys are smaller.
    pub(crate) below: usize,
    pub(crate) equal: usize,
}

/// The `k`-th smallest of the `len` keys that `kernel` computes, none of which is above `largest`.
pub(crate) fn select(
    stream: Stream,
    len: usize,
    largest: u64,
    k: usize,
    kernel: impl Fn(Launch<'_>, SelectPass<'_>) -> Result<()>,
) -> Result<Selected> {
    let mut found = Selected { key: 0, below: 0, equal: len };
    let mut known_mask = 0;
    for digit in Digit::cover(largest, SELECT_BITS).rev() {
        let mut counts = Buffer::zeros(stream, 1 << SELECT_BITS)?;
        let pass =
            SelectPass { counts: counts.view_mut(), known_bits: found.key, known_mask, digit };
        kernel(stream.groups(len.div_ceil(SELECT_STRETCH)), pass)?;
        for (bin, count) in (0_u64..).zip(counts.to_vec_map(stream, |count| count as usize)?) {
            if found.below + count > k {
                (found.key, found.equal) = (found.key | bin << digit.shift, count);
                break;
            }
            found.below += count;
        }
        known_mask |= u64::from(digit.mask) << digit.shift;
    }
    Ok(found)
}
