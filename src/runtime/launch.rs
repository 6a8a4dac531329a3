//! Launching kernels.

use std::cell::RefCell;

use bytemuck::Pod;

use super::arguments::{Arguments, known_words};
use super::program::{Assumptions, Instance, KnownWords};
use super::step::{Step, Work};
use super::stream::Stream;
use crate::error::Result;

/// Kernels count a little past the end of an array, as when they round up to a tile.
const LONGEST_NARROW_ARRAY: usize = i32::MAX as usize - (1 << 16);

/// Where a kernel runs, and on how many groups.
pub(crate) struct Launch<'a> {
    stream: Stream,
    extent: Extent,
    batch: Option<&'a Batch>,
}

enum Extent {
    Groups(usize),
    Threads(usize),
}

impl Stream {
    pub(crate) fn groups(self, groups: usize) -> Launch<'static> {
        Launch { stream: self, extent: Extent::Groups(groups), batch: None }
    }

    /// A thread per item, for kernels whose items each take many dependent loads.
    pub(crate) fn threads(self, items: usize) -> Launch<'static> {
        Launch { stream: self, extent: Extent::Threads(items), batch: None }
    }

    /// Loads the programs that a call is likely to need, if the device can do that side by side.
    pub(crate) fn preload(self, instances: impl IntoIterator<Item = Instance>) -> Result<()> {
        if !self.device.backend().compiles_side_by_side() {
            return Ok(());
        }
        self.device.load(instances.into_iter().map(|instance| self.device.0.modules.get(instance)))
    }

    /// The instance that a hot kernel would get for its `known` argument and so many `elements`.
    pub(crate) fn expected(self, general: Instance, known: &impl Pod, elements: usize) -> Instance {
        let has_wide_offsets = elements > self.tuning().narrow_limit;
        self.specialised(general, known_words(known), elements, has_wide_offsets)
    }

    /// The same for a hot kernel that has no such argument.
    pub(crate) fn expected_for(self, general: Instance, elements: usize) -> Instance {
        self.expected(general, &[0_u32; 0], elements)
    }

    fn specialised(
        self,
        general: Instance,
        known: KnownWords,
        longest: usize,
        has_wide_offsets: bool,
    ) -> Instance {
        let narrow_offsets = !has_wide_offsets && longest <= LONGEST_NARROW_ARRAY;
        let pays = longest > self.tuning().most_general_elements;
        Instance { assumptions: pays.then_some(Assumptions { known, narrow_offsets }), ..general }
    }
}

impl Launch<'_> {
    pub(crate) fn held_in(self, batch: &Batch) -> Launch<'_> {
        Launch { stream: self.stream, extent: self.extent, batch: Some(batch) }
    }

    /// # Safety
    /// The arguments are those of the program's kernel at `position`, and meet its conditions.
    pub(crate) unsafe fn run(
        self,
        general: Instance,
        position: usize,
        is_hot: bool,
        Arguments { parameters, uses, known, longest, has_wide_offsets }: Arguments,
    ) -> Result<()> {
        let Self { stream, extent, batch } = self;
        uses.iter().try_for_each(|(memory, _)| stream.device.check_same(memory.device))?;
        let groups = match extent {
            Extent::Groups(groups) => groups,
            Extent::Threads(items) => items.div_ceil(general.program.group_threads as usize),
        };
        if groups == 0 {
            return Ok(());
        }
        let instance = match is_hot {
            true => stream.specialised(general, known, longest, has_wide_offsets),
            false => general,
        };
        let module = stream.device.0.modules.get(instance);
        let step = Step { work: Work::Kernel { module, position, groups, parameters }, uses };
        match batch {
            Some(batch) => batch.0.borrow_mut().push(step),
            // SAFETY: passed on to the caller.
            None => unsafe { step.submit(stream) }?,
        }
        Ok(())
    }
}

/// Launches that are held back until all of them have their memory and their code. So a call that
/// runs out of memory has changed nothing.
pub(crate) struct Batch(RefCell<Vec<Step>>);

impl Batch {
    /// Queues the launches that `make` holds back, unless it fails.
    pub(crate) fn run(stream: Stream, make: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        let batch = Self(RefCell::default());
        make(&batch)?;
        let steps = batch.0.into_inner();
        stream.device.load(steps.iter().filter_map(|step| match step.work {
            Work::Kernel { module, .. } => Some(module),
            _ => None,
        }))?;
        // SAFETY: the maker of each launch vouched for it.
        steps.into_iter().try_for_each(|step| unsafe { step.submit(stream) })
    }
}
