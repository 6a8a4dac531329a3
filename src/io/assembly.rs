//! Entries in the order of the file to CSR, by a counting sort on the row.
//!
//! Each thread owns a band of rows and picks its entries out of the pieces. A row so receives its
//! entries in the order of the file, and sums of duplicates do not depend on the thread count.

use std::mem;
use std::ops::Range;

use rayon::prelude::*;
use sprs::{CompressedStorage, CsMat};

use super::body::Piece;
use super::header::Header;
use super::problem::{Problem, reserve};
use crate::runtime::host_memory;
use crate::scalar::Scalar;

/// In a shuffled file every band scans every entry, so more bands than this only add work.
const MAX_BANDS: usize = 8;

pub(super) fn to_csr<T: Scalar>(
    header: &Header,
    pieces: Vec<Piece<T>>,
) -> Result<CsMat<T>, Problem> {
    let shape = (header.rows as usize, header.cols as usize);
    let mut offsets = zeros(shape.0 + 1)?;
    let cursors = &mut offsets[1..];
    let mut sources = Vec::new();
    reserve(&mut sources, pieces.len())?;
    sources.extend(pieces.into_iter().map(|piece| count_rows(piece, cursors)));
    let mut total = 0;
    for cursor in cursors.iter_mut() {
        total += mem::replace(cursor, total);
    }

    let (mut indices, mut values) = (zeros(total)?, zeros(total)?);
    let whole =
        Band { first_row: 0, first_entry: 0, cursors, indices: &mut indices, values: &mut values };
    if whole.fill(&sources, rayon::current_num_threads().min(MAX_BANDS))? {
        sum_duplicates(&mut offsets, &mut indices, &mut values);
    }
    // SAFETY: the offsets ascend from 0 to the length of both arrays, the parser checked each
    // index against the shape, and each row is now sorted and free of duplicates.
    Ok(unsafe { CsMat::new_unchecked(CompressedStorage::CSR, shape, offsets, indices, values) })
}

/// A short file may claim any number of rows, so this checks that the memory is really there.
fn zeros<T: Clone + Default + Send>(count: usize) -> Result<Vec<T>, Problem> {
    let bytes = count as u128 * size_of::<T>() as u128;
    let mut zeros = host_memory::reserve(count).map_err(|_| Problem::OutOfMemory { bytes })?;
    zeros.par_extend(rayon::iter::repeat_n(T::default(), count));
    Ok(zeros)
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
fn sort_row<T: Copy>(
    indices: &mut [usize],
    values: &mut [T],
    scratch: &mut Vec<(usize, usize, T)>,
) -> Result<(), Problem> {
    scratch.clear();
    reserve(scratch, indices.len())?;
    scratch.extend((0..indices.len()).map(|place| (indices[place], place, values[place])));
    scratch.sort_unstable_by_key(|&(col, place, _)| (col, place));
    for (place, &(col, _, value)) in scratch.iter().enumerate() {
        (indices[place], values[place]) = (col, value);
    }
    Ok(())
}

/// Adds each duplicate in sorted rows to the entry before it, and closes the gaps.
fn sum_duplicates<T: Scalar>(offsets: &mut [usize], indices: &mut Vec<usize>, values: &mut Vec<T>) {
    let (mut start, mut kept) = (0, 0);
    for end in &mut offsets[1..] {
        for place in start..*end {
            let (col, value) = (indices[place], values[place]);
            if place > start && col == indices[kept - 1] {
                values[kept - 1] += value;
            } else {
                (indices[kept], values[kept]) = (col, value);
                kept += 1;
            }
        }
        start = mem::replace(end, kept);
    }
    indices.truncate(kept);
    indices.shrink_to_fit();
    values.truncate(kept);
    values.shrink_to_fit();
}
