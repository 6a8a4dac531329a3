//! The pattern of a product.

use super::pieces::PIECE_ENTRIES;
use crate::error::Result;
use crate::formats::{Offsets, Pattern};
use crate::kernels::algebra::product::merge::{self, MOST_LISTS};
use crate::kernels::algebra::product::survey::{self, GROUP_THREADS, Survey};
use crate::kernels::algebra::product::terms::{self, GROUP_TASKS};
use crate::kernels::algebra::product::tree::Node;
use crate::kernels::algebra::product::{columns, values};
use crate::kernels::primitives::{rows, scan};
use crate::primitives::{Marks, Outline, RowCounts, TILE};
use crate::runtime::{Buffer, Launch, Stream};
use crate::scalar::Scalar;

/// The work of waves, as a number of tasks for each row.
pub(super) struct Tasks {
    firsts: Outline,
    rows: Buffer<u32>,
}

impl Tasks {
    fn of(stream: Stream, counts: RowCounts<'_>) -> Result<Self> {
        let firsts = Outline::of(0, counts)?;
        Ok(Self { rows: firsts.rows_at_every(stream, 1)?, firsts })
    }

    pub(super) fn launch(&self, stream: Stream) -> Launch<'static> {
        stream.groups(self.firsts.entries.div_ceil(GROUP_TASKS))
    }
}

impl<'a> From<&'a Tasks> for terms::Tasks<'a> {
    fn from(tasks: &'a Tasks) -> Self {
        Self {
            firsts: (&*tasks.firsts.offsets).into(),
            rows: tasks.rows.view(),
            count: tasks.firsts.entries,
        }
    }
}

/// Packing a factor into words costs about as much as one pass over its entries as terms. It pays
/// where each entry gives so many terms, and the words are fewer by this part.
const PAYING_USES: usize = 8;
const PAYING_PART: usize = 4;

/// A pattern in words of 32 columns.
struct Words {
    pattern: Pattern,
    masks: Buffer<u32>,
}

impl Words {
    /// `None` unless they pay for a product of about so many `terms`.
    fn of(stream: Stream, csr: &Pattern, terms: usize) -> Result<Option<Self>> {
        if terms / PAYING_USES < csr.entries() {
            return Ok(None);
        }
        let (tile_rows, tiles) = (csr.tile_rows(stream)?, csr.entries().div_ceil(TILE));
        // SAFETY: there is a mark per entry.
        let firsts = unsafe {
            Marks::set(stream, csr.entries(), |launch, marks| {
                survey::mark_words(launch, csr, &tile_rows, marks)
            })
        }?;
        let count = firsts.count();
        if csr.entries() - count <= csr.entries() / PAYING_PART {
            return Ok(None);
        }
        let mut offsets = Offsets::new(stream, csr.rows() + 1, count)?;
        let (mut words, mut masks) = (Buffer::new(stream, count)?, Buffer::new(stream, count)?);
        let launch = stream.groups(tiles + offsets.len().div_ceil(TILE));
        // SAFETY: there is room for each word, and a row's words ascend as it does.
        let pattern = unsafe {
            survey::pack_words(launch, csr, &firsts, tiles, &mut offsets, &mut words, &mut masks)?;
            Pattern::new((csr.rows(), csr.shape.1.div_ceil(32)), offsets, words)
        };
        Ok(Some(Self { pattern, masks }))
    }

    fn view(&self) -> survey::Words<'_> {
        survey::Words { pattern: (&self.pattern).into(), masks: self.masks.view() }
    }
}

/// How many words each of so many tasks may keep from the count. Together they get a quarter of the
/// factors' bytes, unless that is too little to be worth the work of keeping.
fn room_for_words<T>(entries: usize, tasks: usize) -> usize {
    let bytes = entries * (size_of::<T>() + size_of::<u32>()) / 4;
    Some((bytes / size_of::<Node>() / tasks.max(1)).min(128))
        .filter(|&room| room >= 16)
        .unwrap_or(0)
}

/// Enough for the stencils of grids in three dimensions, at half the cost of the most.
const USUAL_LISTS: usize = 8;

/// The rows of a product, with the columns of those that are not small.
pub(super) struct Found {
    pub(super) outline: Outline,
    pub(super) indices: Buffer<u32>,
    /// The most entries that the left factor has in a small row.
    pub(super) lists: usize,
    /// For the values of the rows that are not small, if there are any.
    pub(super) tasks: Option<Tasks>,
}

impl Found {
    /// `None` if a row of `a` is too long. The kernels that are loaded are those for values of `T`.
    pub(super) fn of<T: Scalar>(stream: Stream, a: &Pattern, b: &Pattern) -> Result<Option<Self>> {
        assert_eq!(a.shape.1, b.rows());
        let (rows, cols) = (a.rows(), b.shape.1);
        let elements = a.entries().max(b.entries());
        let merging = stream.expected(merge::instance::<T>(), &(USUAL_LISTS as u32), elements);
        stream.preload([merging, survey::instance(), scan::instance()])?;
        let mut lengths = Buffer::new(stream, rows)?;
        let mut count_small = |lists: usize| {
            // SAFETY: the factors fit, each row has a length, and there are not too many lists.
            stream.read_back(|left| unsafe {
                merge::count_merged::<T>(stream.threads(rows), a, b, lists, &mut lengths, left)
            })
        };
        let (mut lists, mut left) = (USUAL_LISTS, count_small(USUAL_LISTS)?);
        let (longest, terms) = (left.longest as usize, left.terms as usize);
        // More lists pay if they take all the rest, or most of many rows that have few terms.
        let are_many_and_light =
            longest <= 4 * MOST_LISTS && (4 * rows..=MOST_LISTS * rows).contains(&terms);
        if longest > lists && (longest <= MOST_LISTS || are_many_and_light) {
            lists = longest.next_multiple_of(4).min(MOST_LISTS);
            left = count_small(lists)?;
        }
        if left.longest as usize > PIECE_ENTRIES {
            return Ok(None);
        }
        let outline_of = |surveys: Option<&Buffer<Survey>>| {
            // SAFETY: the pass covers the rows, and each that is not small has been counted.
            let counts = unsafe {
                RowCounts::sum(stream, rows, |launch, pass| {
                    survey::count_entries(launch, &lengths, surveys, rows, pass)
                })
            }?;
            let indices = Buffer::new(stream, counts.total())?;
            Outline::of(cols, counts).map(|outline| (outline, indices))
        };
        if left.longest == 0 {
            return outline_of(None)
                .map(|(outline, indices)| Some(Self { outline, indices, lists, tasks: None }));
        }

        let hot = |general| stream.expected_for(general, elements);
        stream.preload([
            hot(columns::instance()),
            hot(values::instance::<T>()),
            rows::instance(),
        ])?;
        let packed = Words::of(stream, b, left.terms as usize)?;
        let unpacked = survey::Words { pattern: b.into(), ..Default::default() };
        let words = packed.as_ref().map_or(unpacked, Words::view);
        let mut surveys = Buffer::new(stream, rows)?;
        // A row's lists are shared among about as many lanes as the mean row has entries.
        let group_rows = GROUP_THREADS / (a.entries() / rows).next_power_of_two().min(32);
        // SAFETY: the words are those of `b`. Each row has a survey, each task a tally and its
        // room, and `indices` has room for the columns that the tasks count.
        unsafe {
            let launch = stream.groups(rows.div_ceil(group_rows));
            survey::survey_rows(launch, a, words, &lengths, group_rows, &mut surveys)?;
            let parts = RowCounts::sum(stream, rows, |launch, pass| {
                survey::count_parts(launch, &surveys, rows, pass)
            })?;
            let parts = Tasks::of(stream, parts)?;
            let mut tallies = Buffer::new(stream, parts.firsts.entries)?;
            let room = room_for_words::<T>(a.entries() + b.entries(), tallies.len());
            let mut kept = Buffer::grid(stream, tallies.len(), room)?;
            columns::count_columns(
                parts.launch(stream),
                a,
                words,
                &parts,
                &mut surveys,
                &mut tallies,
                room,
                &mut kept,
            )?;

            let (outline, mut indices) = outline_of(Some(&surveys))?;
            let tasks = RowCounts::sum(stream, rows, |launch, pass| {
                survey::count_value_tasks(launch, &surveys, rows, pass)
            })?;
            let offsets = &*outline.offsets;
            columns::fill_columns(
                parts.launch(stream),
                a,
                words,
                &parts,
                &surveys,
                &tallies,
                room,
                &kept,
                offsets,
                &mut indices,
            )?;
            Ok(Some(Self { tasks: Some(Tasks::of(stream, tasks)?), outline, indices, lists }))
        }
    }
}
