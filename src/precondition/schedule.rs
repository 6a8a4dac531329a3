//! The order in which a triangle's rows are worked on. `kernels/precondition/slices.h` has the
//! terms.

use super::triangle::{Marks, Triangle};
use crate::error::Result;
use crate::formats::Offsets;
use crate::kernels::precondition::slices::{
    self as kernel, Extremes, Head, SLICE_TILE, Slices, SortedRows,
};
use crate::primitives::{Records, RowCounts, Sorted};
use crate::runtime::{Buffer, Launch, Stream};

/// All that a solve needs apart from the values.
pub(super) struct Schedule {
    pub(super) triangle: Triangle,
    pub(super) levels: usize,
    heads: Option<Buffer<Head>>,
    starts: Offsets,
    rows: Buffer<u32>,
    /// By position, where they differ from the rows.
    unknowns: Option<Buffer<u32>>,
    /// By slot: where a solve finds the result that the entry needs.
    pub(super) needs: Buffer<u32>,
}

/// What a schedule is for, besides a solve in the triangle's own numbering.
#[derive(Clone, Copy, Default)]
pub(super) struct Purpose<'a> {
    /// If the marks are the levels of the other triangle: how many that has.
    pub(super) mirrored_levels: Option<usize>,
    /// Whether whole rows will be factored in this order.
    pub(super) factors: bool,
    /// Each row's element of the vectors.
    pub(super) order: Option<&'a Buffer<u32>>,
}

impl Schedule {
    /// # Safety
    /// The marks are the triangle's levels, or serve it in reverse as `purpose` says. An order is a
    /// permutation of the rows.
    pub(super) unsafe fn new(
        stream: Stream,
        triangle: Triangle,
        marks: &Marks,
        purpose: Purpose<'_>,
    ) -> Result<Self> {
        let (mut listed, Extremes { levels, team_bits }) =
            list_rows(stream, &triangle, marks, purpose)?;
        let (levels, mut heads, mut slots) = (levels as usize, None, None);
        // One thread is best off in the order of turns, where neighbours share their cache lines.
        if !stream.tuning().is_serial() && levels > 0 {
            listed = sort_rows(stream, listed, levels, team_bits as usize)?;
            // SAFETY: they are the triangle's rows, sorted, and no level is empty.
            (heads, slots) = Some(unsafe { cut(stream, &triangle, &listed, levels) }?).unzip();
        }
        let rows = listed.values;
        let (starts, slot_count) = {
            let slices = slots.as_ref().map_or(rows.len(), Buffer::len);
            // SAFETY: each slice has a count of slots, or else is a row.
            let mut counts = unsafe {
                RowCounts::sum(stream, slices, |launch, pass| {
                    kernel::count_slots(launch, &triangle, &rows, slots.as_ref(), slices, pass)
                })
            }?;
            (counts.offsets()?, counts.total())
        };

        let (count, order) = (rows.len(), purpose.order);
        let (mut names, mut needs) =
            (Buffer::new(stream, count)?, Buffer::new(stream, slot_count)?);
        let mut unknowns = order.map(|_| Buffer::new(stream, count)).transpose()?;
        let slices = view(heads.as_ref(), &starts, &rows, slot_count, levels);
        // SAFETY: each row has one position and a name, and the slices cover the slots.
        unsafe {
            let new_unknowns = unknowns.as_mut().map(Buffer::view_mut).unwrap_or_default();
            kernel::name_rows(stream.tiles(count), &rows, count, order, new_unknowns, &mut names)?;
            let launch = slice_tiles(stream, slices.count);
            kernel::fill_needs(launch, &triangle, slices, &names, &mut needs)?;
        }
        Ok(Self { triangle, levels, heads, starts, rows, unknowns, needs })
    }

    pub(super) fn slices(&self) -> Slices<'_> {
        view(self.heads.as_ref(), &self.starts, &self.rows, self.needs.len(), self.levels)
    }

    /// By position.
    pub(super) fn unknowns(&self) -> &Buffer<u32> {
        self.unknowns.as_ref().unwrap_or(&self.rows)
    }
}

fn view<'a>(
    heads: Option<&'a Buffer<Head>>,
    starts: &'a Offsets,
    rows: &'a Buffer<u32>,
    slots: usize,
    levels: usize,
) -> Slices<'a> {
    let count = starts.len() - 1;
    Slices { heads: heads.into(), starts: starts.into(), rows: rows.view(), slots, count, levels }
}

/// A group for each tile of slices.
pub(super) fn slice_tiles(stream: Stream, slices: usize) -> Launch<'static> {
    stream.groups(slices.div_ceil(SLICE_TILE))
}

/// Records of a level, the bits of a team's size, and a row. They are in the order of turns.
fn list_rows(
    stream: Stream,
    triangle: &Triangle,
    marks: &Marks,
    Purpose { mirrored_levels, factors, .. }: Purpose<'_>,
) -> Result<(Sorted<u32>, Extremes)> {
    let (count, mirrored) = (triangle.rows(), mirrored_levels.unwrap_or(0));
    assert!(marks.len() >= count);
    let new = || Buffer::new(stream, count);
    let (mut keys, mut others, mut values) = (new()?, new()?, new()?);
    // SAFETY: each array has an element for each row.
    let extremes = stream.read_back(|extremes| unsafe {
        let (launch, keys, others) = (stream.tiles(count), &mut keys, &mut others);
        kernel::list_rows(
            launch,
            triangle,
            marks,
            mirrored,
            factors,
            keys,
            others,
            &mut values,
            extremes,
        )
    })?;
    Ok((Sorted { keys, others, values }, extremes))
}

/// By level, then by team, and then by turn.
fn sort_rows(
    stream: Stream,
    Sorted { keys: levels, others: team_bits, values: rows }: Sorted<u32>,
    level_count: usize,
    most_team_bits: usize,
) -> Result<Sorted<u32>> {
    let sort = |keys, others, bound| {
        Records::new(keys, others, Some(&rows)).start_sort(stream, bound)?.finish(stream)
    };
    if most_team_bits == 0 {
        return sort(&levels, &team_bits, level_count);
    }
    sort(&team_bits, &levels, most_team_bits + 1)?.sort_by_others(stream, level_count)
}

/// The head of each slice, and how many slots it has.
///
/// # Safety
/// `sorted` lists the triangle's rows in their positions, with some of each of so many `levels`.
unsafe fn cut(
    stream: Stream,
    triangle: &Triangle,
    Sorted { keys, others, values }: &Sorted<u32>,
    levels: usize,
) -> Result<(Buffer<Head>, Buffer<u32>)> {
    let count = values.len();
    let sorted =
        SortedRows { levels: keys.view(), team_bits: others.view(), rows: values.view(), count };
    // SAFETY: the launches cover the positions and then the slices, which have the room counted.
    unsafe {
        let mut counts = RowCounts::sum(stream, count, |launch, pass| {
            kernel::count_slices(launch, sorted, pass)
        })?;
        let (slices, before) = (counts.total(), counts.offsets()?);
        let (mut of_slices, mut of_levels) =
            (Buffer::new(stream, slices + 1)?, Buffer::new(stream, levels + 1)?);
        kernel::list_firsts(stream.tiles(count), sorted, &before, &mut of_slices, &mut of_levels)?;
        let (mut heads, mut slots) = (Buffer::new(stream, slices)?, Buffer::new(stream, slices)?);
        kernel::describe_slices(
            slice_tiles(stream, slices),
            triangle,
            sorted,
            &of_slices,
            &of_levels,
            slices,
            &mut heads,
            &mut slots,
        )?;
        Ok((heads, slots))
    }
}
