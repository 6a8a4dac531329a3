//! The shape of a launch, and the figures that tune it.

use crate::runtime::backends::gpu::vendor::Vendor;
use crate::runtime::mock::{Mock, Model};

/// HIP documents fewer than 2^32 threads for each side. Its runtime also takes at most 2^16 rows.
#[test]
fn every_count_of_groups_gets_a_grid_within_the_vendors_limits() {
    for threads in [1, 32, 64, 96, 128, 256, 1024] {
        let one_row = u32::MAX / threads;
        let counts = [1, 53, one_row - 1, one_row, one_row.saturating_add(1), u32::MAX];
        for groups in counts.map(|groups| groups.min(i32::MAX as u32)) {
            let (across, down) = Vendor::Amd.grid_sides(groups, threads);
            assert!(across.checked_mul(threads).is_some() && down < 1 << 16);
            assert_eq!(down == 1, groups <= one_row);
            // A kernel numbers its groups in 32 bits, and each row has at most one to spare.
            assert!((groups..groups + down).contains(&across.checked_mul(down).unwrap()));
            assert_eq!(Vendor::Nvidia.grid_sides(groups, threads), (groups, 1));
        }
    }
}

#[test]
fn properties_come_from_the_driver_unless_it_has_none() {
    let [amd, nvidia] =
        [Model::AMD, Model::NVIDIA].map(|it| Mock::of(it).device.backend().properties());
    for it in [amd, nvidia] {
        assert_eq!([it.compute_units, it.unit_threads], [132, 2048]);
    }
    assert_eq!([amd.cache_bytes, nvidia.cache_bytes], [2 << 20, 50 << 20]);
    assert_eq!([amd.wave_width, nvidia.wave_width], [64, 32]);
}
