//! The pattern of a product.

use super::pieces::PIECE_ENTRIES;
use crate::error::Result;
use crate::formats::{Offsets, Pattern};
use crate::kernels::algebra::product::survey::{self, GROUP_THREADS, Survey};
use crate::kernels::algebra::product::terms::{self, GROUP_TASKS};
use crate::kernels::algebra::product::{columns, merge, values};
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

/// A pattern in words of 32 columns.
struct Words {
    pattern: Pattern,
    masks: Buffer<u32>,
}

impl Words {
    fn of(stream: Stream, csr: &Pattern) -> Result<Self> {
        let (tile_rows, tiles) = (csr.tile_rows(stream)?, csr.entries().div_ceil(TILE));
        // SAFETY: there is a mark per entry, and room for each word. A row's words ascend as it does.
        unsafe {
            let firsts = Marks::set(stream, csr.entries(), |launch, marks| {
                survey::mark_words(launch, csr, &tile_rows, marks)
            })?;
            let mut offsets = Offsets::new(stream, csr.rows() + 1, firsts.count())?;
            let (mut words, mut masks) =
                (Buffer::new(stream, firsts.count())?, Buffer::new(stream, firsts.count())?);
            let launch = stream.groups(tiles + offsets.len().div_ceil(TILE));
            survey::pack_words(launch, csr, &firsts, tiles, &mut offsets, &mut words, &mut masks)?;
            Ok(Self {
                pattern: Pattern::new((csr.rows(), csr.shape.1.div_ceil(32)), offsets, words),
                masks,
            })
        }
    }
}

impl<'a> From<&'a Words> for survey::Words<'a> {
    fn from(words: &'a Words) -> Self {
        Self { pattern: (&words.pattern).into(), masks: words.masks.view() }
    }
}

/// The rows of a product, with the columns of those that are not small.
pub(super) struct Found {
    pub(super) outline: Outline,
    pub(super) indices: Buffer<u32>,
    /// For the values of the rows that are not small, if there are any.
    pub(super) tasks: Option<Tasks>,
}

impl Found {
    /// `None` if a row of `a` is too long. The kernels that are loaded are those for values of `T`.
    pub(super) fn of<T: Scalar>(stream: Stream, a: &Pattern, b: &Pattern) -> Result<Option<Self>> {
        assert_eq!(a.shape.1, b.rows());
        let (rows, cols) = (a.rows(), b.shape.1);
        let hot = |general| stream.expected(general, &[0_u32; 0], a.entries().max(b.entries()));
        stream.preload([hot(merge::instance::<T>()), survey::instance(), scan::instance()])?;
        let mut lengths = Buffer::new(stream, rows)?;
        // SAFETY: the factors fit, and each row has a length.
        let longest_left = stream.read_back(|longest| unsafe {
            merge::count_merged::<T>(stream.threads(rows), a, b, &mut lengths, longest)
        })? as usize;
        if longest_left > PIECE_ENTRIES {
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
        if longest_left == 0 {
            return outline_of(None)
                .map(|(outline, indices)| Some(Self { outline, indices, tasks: None }));
        }

        stream.preload([
            hot(columns::instance()),
            hot(values::instance::<T>()),
            rows::instance(),
        ])?;
        let words = Words::of(stream, b)?;
        let mut surveys = Buffer::new(stream, rows)?;
        // A row's lists are shared among about as many lanes as the mean row has entries.
        let group_rows = GROUP_THREADS / (a.entries() / rows).next_power_of_two().min(32);
        // SAFETY: the words are those of `b`. Each row has a survey, each task a count, and `indices` has
        // room for the columns that the tasks count.
        unsafe {
            let launch = stream.groups(rows.div_ceil(group_rows));
            survey::survey_rows(launch, a, &words.pattern, &lengths, group_rows, &mut surveys)?;
            let parts = RowCounts::sum(stream, rows, |launch, pass| {
                survey::count_parts(launch, &surveys, rows, pass)
            })?;
            let parts = Tasks::of(stream, parts)?;
            let mut counts = Buffer::new(stream, parts.firsts.entries)?;
            columns::count_columns(
                parts.launch(stream),
                a,
                &words,
                &parts,
                &mut surveys,
                &mut counts,
            )?;

            let (outline, mut indices) = outline_of(Some(&surveys))?;
            let tasks = RowCounts::sum(stream, rows, |launch, pass| {
                survey::count_value_tasks(launch, &surveys, rows, pass)
            })?;
            let offsets = &*outline.offsets;
            columns::fill_columns(
                parts.launch(stream),
                a,
                &words,
                &parts,
                &surveys,
                &counts,
                offsets,
                &mut indices,
            )?;
            Ok(Some(Self { tasks: Some(Tasks::of(stream, tasks)?), outline, indices }))
        }
    }
}
