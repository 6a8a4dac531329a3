//! The k-th smallest of many keys, without sorting them: one histogram per digit, from the top.

use super::TILE;
use super::sort::Digit;
use crate::Result;
use crate::runtime::{Address, Buffer, Launch, Stream, by_value};

const DIGIT_BITS: u32 = 11;
const SPAN: usize = 16 * TILE;

/// `SelectPass` of `kernels/primitives/histogram.h`.
#[repr(C)]
pub(in crate::ops) struct SelectPass {
    counts: Address,
    known_bits: u64,
    known_mask: u64,
    digit: Digit,
}

by_value!(SelectPass);

pub(in crate::ops) struct Selected {
    pub(in crate::ops) key: u64,
    /// How many keys are smaller.
    pub(in crate::ops) below: usize,
    pub(in crate::ops) equal: usize,
}

/// The `k`-th smallest of the `len` keys that `kernel` computes, none of which is above `largest`.
pub(in crate::ops) fn select(
    stream: Stream,
    len: usize,
    largest: u64,
    k: usize,
    kernel: impl Fn(Launch, SelectPass) -> Result<()>,
) -> Result<Selected> {
    let mut found = Selected { key: 0, below: 0, equal: len };
    let mut known_mask = 0;
    for digit in Digit::cover(largest, DIGIT_BITS).rev() {
        let mut counts = Buffer::<usize>::new(stream, 1 << DIGIT_BITS)?.zeroed(stream)?;
        let pass =
            SelectPass { counts: counts.write(stream)?, known_bits: found.key, known_mask, digit };
        kernel(stream.groups(len.div_ceil(SPAN)), pass)?;
        for (bin, count) in (0_u64..).zip(counts.to_vec(stream)?) {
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
