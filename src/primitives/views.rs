//! Patterns, offsets and divisors as kernels take them.

use std::sync::Arc;

use crate::formats::{Offsets, Pattern};
use crate::kernels::primitives::basics::Divisor;
use crate::kernels::primitives::pattern as view;

impl Divisor {
    /// `value` is from 1 to 2^31 - 1. Rounding the multiplier up errs by less than `value`, which
    /// times a numerator stays below 2^shift, and so never reaches the quotient.
    pub(crate) fn new(value: usize) -> Self {
        let shift = 31 + value.next_power_of_two().ilog2();
        Self { value: value as u32, multiplier: (1_usize << shift).div_ceil(value) as u32, shift }
    }
}

impl<'a> From<&'a Offsets> for view::Offsets<'a> {
    fn from(offsets: &'a Offsets) -> Self {
        match offsets {
            Offsets::Narrow(narrow) => Self { narrow: narrow.into(), ..Self::default() },
            Offsets::Wide(wide) => Self { wide: wide.into(), ..Self::default() },
        }
    }
}

impl<'a> From<Option<&'a Offsets>> for view::Offsets<'a> {
    fn from(offsets: Option<&'a Offsets>) -> Self {
        offsets.map(Self::from).unwrap_or_default()
    }
}

impl<'a> From<&'a mut Offsets> for view::NewOffsets<'a> {
    fn from(offsets: &'a mut Offsets) -> Self {
        match offsets {
            Offsets::Narrow(narrow) => Self { narrow: narrow.into(), ..Self::default() },
            Offsets::Wide(wide) => Self { wide: wide.into(), ..Self::default() },
        }
    }
}

impl<'a> From<&'a Pattern> for view::Pattern<'a> {
    fn from(pattern: &'a Pattern) -> Self {
        let (offsets, indices) = ((&*pattern.offsets).into(), pattern.indices.view());
        let (rows, cols) = pattern.shape;
        Self { offsets, indices, entries: pattern.entries(), rows, cols }
    }
}

impl<'a> From<&'a Arc<Pattern>> for view::Pattern<'a> {
    fn from(pattern: &'a Arc<Pattern>) -> Self {
        Self::from(&**pattern)
    }
}
