//! Every choice that depends on the device, in one table.

/// What a device says about itself.
#[derive(Clone, Copy, Debug)]
pub(super) struct Properties {
    /// The last cache before memory.
    pub(super) cache_bytes: usize,
    pub(super) compute_units: usize,
    /// The threads that one unit holds at once.
    pub(super) unit_threads: usize,
    /// 1 where a group is one thread.
    pub(super) wave_width: usize,
    /// Whether kernels can be compiled again for their arguments.
    pub(super) specialises: bool,
}

impl Properties {
    /// The same device, so small that a test's matrix takes the paths of a huge one.
    pub(super) fn shrunk(self) -> Self {
        Self { cache_bytes: 16 << 10, compute_units: 2, unit_threads: 1024, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    properties: Properties,
    /// How many threads it takes to fill the device.
    pub(crate) busy_threads: usize,
    /// How much of a vector stays in the cache while a matrix streams through it.
    pub(crate) cached_bytes: usize,
    /// Whether 16-bit indices save more time than it takes to decode them.
    pub(crate) short_indices_pay: bool,
    /// Whether work runs while the host goes on, so that waiting for it costs time.
    pub(crate) queues_ahead: bool,
    /// Up to this height, blocks are found by searching their rows, whatever the pattern.
    pub(crate) always_searched_rows: usize,
    /// Sorting an entry takes as long as searching so many rows for it.
    pub(crate) searches_per_sort: usize,
    /// Where a sort's pass scatters over all the records, a wider digit costs more than it saves.
    pub(crate) scattering_bits: usize,
    /// A kernel on arrays of up to so many elements is too short to repay a compilation of its own.
    pub(super) most_general_elements: usize,
    /// The largest count that gets 32-bit offsets.
    pub(crate) narrow_limit: usize,
}

impl Tuning {
    pub(super) fn of(properties: Properties) -> Self {
        let properties = if switch("SMALL").is_some() { properties.shrunk() } else { properties };
        let is_serial = properties.wave_width == 1;
        Self {
            properties,
            busy_threads: properties.compute_units * properties.unit_threads,
            cached_bytes: properties.cache_bytes / 2,
            short_indices_pay: !is_serial,
            queues_ahead: !is_serial,
            // The lanes of a wave search their rows side by side.
            always_searched_rows: if is_serial { 8 } else { 32 },
            searches_per_sort: if is_serial { 8 } else { 16 },
            scattering_bits: if is_serial { 11 } else { 8 },
            most_general_elements: match (properties.specialises, switch("SPECIALISE")) {
                (false, _) => usize::MAX,
                (true, Some(_)) => 0,
                (true, None) => 1 << 18,
            },
            narrow_limit: switch("NARROW_LIMIT").unwrap_or(i32::MAX) as usize,
        }
    }

    /// Whether a group is one thread, which takes all tickets of a launch and so never waits.
    pub(crate) fn is_serial(&self) -> bool {
        self.properties.wave_width == 1
    }

    /// How many groups the device runs at once, where each has so many threads.
    pub(crate) fn resident_groups(&self, threads: usize) -> usize {
        let Properties { compute_units, unit_threads, .. } = self.properties;
        compute_units * (unit_threads / threads).max(1)
    }
}

/// The number in a variable by which this crate's tests force a rare path.
fn switch(name: &str) -> Option<i32> {
    let value =
        cfg!(feature = "test-hooks").then(|| std::env::var(format!("GPUSPARSE_TEST_{name}")));
    value?.ok()?.parse().ok()
}
