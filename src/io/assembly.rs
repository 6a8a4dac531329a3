//! Entries in the order of the file to CSR, by a counting sort on the row.
//!
//! Each thread owns a band of rows and picks its entries out of the pieces. A row so receives its
//! entries in the order of the file, and sums of duplicates do not depend on the thread count.

use std::mem;
use std::ops::Range;

use num_complex::Complex64;
use sprs::{CompressedStorage, CsMat};

use super::header::Header;
use super::memory::{make_room, zeros};
use super::piece::Piece;
use super::problem::Problem;
use super::symmetry;
use crate::runtime::host_memory;
use crate::scalar::Scalar;

/// In a shuffled file every band scans every entry, so more bands than this only add work.
const MAX_BANDS: usize = 8;

/// The most duplicates that are summed in the value type. Single precision drifts over a longer
/// run: it stops counting ones at 2^24.
const SHORT_RUN: usize = 128;

pub(super) fn to_csr<T: Scalar>(
    header: &Header,
    pieces: Vec<Piece<T>>,
) -> Result<CsMat<T>, Problem> {
    let shape = header.shape();
    let mut offsets = zeros(shape.0 + 1)?;
    let cursors = &mut offsets[1..];
    let mut sources = host_memory::reserve(pieces.len())?;
    sources.extend(pieces.into_iter().map(|piece| count_rows(piece, cursors)));
    let mut total = 0;
    for cursor in cursors.iter_mut() {
        total += mem::replace(cursor, total);
    }

    let (mut indices, mut values) = (zeros(total)?, zeros(total)?);
    let whole =
        Band { first_row: 0, first_entry: 0, cursors, indices: &mut indices, values: &mut values };
    if whole.fill(&sources, rayon::current_num_threads().min(MAX_BANDS))? {
        // An entry and its listed mirror image are duplicates, so other files need no search.
        symmetry::check_no_mirror_is_listed(sources.iter().map(|source| &source.piece))?;
        sum_duplicates(&mut offsets, &mut indices, &mut values);
    }
    // SAFETY: the offsets ascend from 0 to the length of both arrays, the parser checked each
    // index against the shape, and each row is now sorted and free of duplicates.
    Ok(unsafe { CsMat::new_unchecked(CompressedStorage::CSR, shape, offsets, indices, values) })
}

/// A piece with the rows that it reaches, so that the other bands can pass it by.
struct Source<T> {
    piece: Piece<T>,
    rows: Range<usize>,
}

fn count_rows<T: Scalar>(piece: Piece<T>, counts: &mut [usize]) -> Source<T> {
    let (mut first, mut last) = (usize::MAX, 0);
    piece.for_each_entry(|entry| {
        let row = entry.row as usize;
        counts[row] += 1;
        (first, last) = (first.min(row), last.max(row));
    });
    let rows = first..last + 1;
    Source { piece, rows }
}

/// Consecutive rows and their part of the arrays.
struct Band<'a, T> {
    first_row: usize,
    first_entry: usize,
    /// Where each row's next entry goes: its start at first, and its end at last.
    cursors: &'a mut [usize],
    indices: &'a mut [usize],
    values: &'a mut [T],
}

impl<T: Scalar> Band<'_, T> {
    /// Fills and sorts the rows on `threads` threads. Returns whether any holds duplicates.
    fn fill(mut self, sources: &[Source<T>], threads: usize) -> Result<bool, Problem> {
        if threads == 1 {
            self.scatter(sources);
            return self.sort_rows();
        }
        let upper_threads = threads / 2;
        let share = self.indices.len() / threads * upper_threads;
        let (upper, lower) = self.split_near(share);
        let (upper, lower) = rayon::join(
            || upper.fill(sources, upper_threads),
            || lower.fill(sources, threads - upper_threads),
        );
        Ok(upper? | lower?)
    }

    /// Splits at the first row that starts `entries` or more into the band.
    fn split_near(mut self, entries: usize) -> (Self, Self) {
        let into_band = |start: &usize| start - self.first_entry;
        let rows = self.cursors.partition_point(|start| into_band(start) < entries);
        let entries = self.cursors.get(rows).map_or(self.indices.len(), into_band);
        let (upper_cursors, cursors) = self.cursors.split_at_mut(rows);
        let (upper_indices, indices) = self.indices.split_at_mut(entries);
        let (upper_values, values) = self.values.split_at_mut(entries);
        let lower = Self {
            first_row: self.first_row + rows,
            first_entry: self.first_entry + entries,
            cursors,
            indices,
            values,
        };
        (self.cursors, self.indices, self.values) = (upper_cursors, upper_indices, upper_values);
        (self, lower)
    }

    fn scatter(&mut self, sources: &[Source<T>]) {
        let rows = self.first_row..self.first_row + self.cursors.len();
        for source in sources {
            if source.rows.end <= rows.start || rows.end <= source.rows.start {
                continue;
            }
            source.piece.for_each_entry(|entry| {
                // A row above the band wraps around, and misses like one below it.
                let row = (entry.row as usize).wrapping_sub(rows.start);
                if let Some(cursor) = self.cursors.get_mut(row) {
                    let place = *cursor - self.first_entry;
                    self.indices[place] = entry.col as usize;
                    self.values[place] = entry.value;
                    *cursor += 1;
                }
            });
        }
    }

    /// Returns whether any row holds duplicates.
    fn sort_rows(self) -> Result<bool, Problem> {
        let ascends = |indices: &[usize]| indices.is_sorted_by(|a, b| a < b);
        let mut has_duplicates = false;
        let mut scratch = Vec::new();
        let mut start = 0;
        for end in self.cursors.iter().map(|end| end - self.first_entry) {
            let indices = &mut self.indices[start..end];
            if !ascends(indices) {
                sort_row(indices, &mut self.values[start..end], &mut scratch)?;
                has_duplicates |= !ascends(indices);
            }
            start = end;
        }
        Ok(has_duplicates)
    }
}

/// A stable sort by column. The standard one would abort where it cannot allocate.
fn sort_row<T: Scalar>(
    indices: &mut [usize],
    values: &mut [T],
    scratch: &mut Vec<(usize, usize, T)>,
) -> Result<(), Problem> {
    scratch.clear();
    make_room(scratch, indices.len())?;
    scratch.extend((0..indices.len()).map(|place| (indices[place], place, values[place])));
    scratch.sort_unstable_by_key(|&(col, place, _)| (col, place));
    for (place, &(col, _, value)) in scratch.iter().enumerate() {
        (indices[place], values[place]) = (col, value);
    }
    Ok(())
}

/// Replaces each run of duplicates in sorted rows with its sum, and closes the gaps.
fn sum_duplicates<T: Scalar>(offsets: &mut [usize], indices: &mut Vec<usize>, values: &mut Vec<T>) {
    let (mut start, mut kept) = (0, 0);
    for end in &mut offsets[1..] {
        while start < *end {
            let col = indices[start];
            let run = indices[start..*end].iter().take_while(|&&other| other == col).count();
            (indices[kept], values[kept]) =
                (col, sum(values[start], &values[start + 1..start + run]));
            start += run;
            kept += 1;
        }
        *end = kept;
    }
    indices.truncate(kept);
    indices.shrink_to_fit();
    values.truncate(kept);
    values.shrink_to_fit();
}

/// Starts from `first`, since adding it to 0 would change a -0.0 or a NaN.
fn sum<T: Scalar>(first: T, rest: &[T]) -> T {
    if rest.len() < SHORT_RUN {
        return rest.iter().fold(first, |sum, &value| sum + value);
    }
    let widen = |value: T| Complex64::new(value.re_im().0.into(), value.re_im().1.into());
    let sum = rest.iter().fold(widen(first), |sum, &value| sum + widen(value));
    T::from_re_im(T::real(sum.re), T::real(sum.im))
}
