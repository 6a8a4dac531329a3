//! What a set-up and a cycle nearly always launch, so that a GPU can compile it side by side.

use crate::error::Result;
use crate::kernels::algebra::product::{columns, merge, survey, values};
use crate::kernels::algebra::{build, entries, row_parts, row_sums};
use crate::kernels::convert::{block_estimate, compress, triplets};
use crate::kernels::dense::{elementwise, gather};
use crate::kernels::precondition::multigrid::{roots, rounding, scaling, smoothing, strength};
use crate::kernels::primitives::{digits, marks, rows, scan, sort};
use crate::product;
use crate::runtime::Stream;
use crate::scalar::Scalar;

/// For a finest level of so many entries. The slowest programs come first.
pub(super) fn preload<T: Scalar>(stream: Stream, finest: usize) -> Result<()> {
    let hot = [
        columns::instance(),
        values::instance::<T>(),
        sort::instance::<u32>(),
        row_parts::instance::<T>(),
    ];
    let for_large_levels = hot.clone().map(|general| stream.expected_for(general, finest));
    let others = [
        survey::instance(),
        strength::instance::<T>(),
        merge::instance::<T>(),
        marks::instance::<T>(),
        digits::instance(),
        roots::instance(),
        smoothing::instance::<T>(),
        elementwise::instance::<T>(),
        rows::instance(),
        block_estimate::instance(),
        entries::instance::<T>(),
        build::instance::<T>(),
        compress::instance::<T>(),
        rounding::instance::<T, T::Single>(),
        row_sums::instance::<T, T>(),
        gather::instance::<T>(),
        scaling::instance::<T>(),
        scan::instance(),
        triplets::instance(),
    ];
    let cycle = product::programs::<T, T::Single>(stream, finest);
    stream.preload(for_large_levels.into_iter().chain(hot).chain(cycle).chain(others))
}
