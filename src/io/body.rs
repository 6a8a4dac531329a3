//! The entries. Each block of text is cut into pieces at line breaks, the pieces are parsed on
//! several threads, and the results are joined in the order of the file.

use std::iter;

use memchr::memchr_iter;
use num_traits::Zero;
use rayon::prelude::*;

use super::header::{Banner, Field, Format, Header, Object, Symmetry};
use super::input::{BLOCK_BYTES, Input};
use super::memory::make_room;
use super::problem::Problem;
use super::scanner::{Scanner, line_length};
use crate::runtime::host_memory;
use crate::scalar::Scalar;

/// Enough pieces to a block that the threads finish it together.
const PIECE_BYTES: usize = BLOCK_BYTES / 32;

/// An entry with indices from 0, inside the header's shape.
#[derive(Clone, Copy)]
pub(super) struct Entry<T> {
    pub row: u32,
    pub col: u32,
    pub value: T,
}

/// Consecutive entries of the file.
pub(super) struct Piece<T> {
    listed: Vec<Entry<T>>,
    banner: Banner,
}

impl<T: Scalar> Piece<T> {
    /// Visits each listed entry, and then its mirror image if it has one.
    #[inline(always)]
    pub fn for_each_entry(&self, mut visit: impl FnMut(Entry<T>)) {
        if self.banner.symmetry == Symmetry::General {
            return self.listed.iter().copied().for_each(visit);
        }
        for &entry in &self.listed {
            visit(entry);
            if entry.row != entry.col {
                visit(Entry {
                    row: entry.col,
                    col: entry.row,
                    value: self.banner.mirror(entry.value),
                });
            }
        }
    }
}

/// Reads the rest of the file, which must list exactly the entries that `header` declares.
pub(super) fn read<T: Scalar>(
    input: &mut Input,
    header: &Header,
) -> Result<Vec<Piece<T>>, Problem> {
    let banner = header.banner;
    let mut pieces = Vec::new();
    let mut missing = header.entries;
    let mut array_positions = header.array_positions();

    input.for_each_block(|block, line| {
        let texts: Vec<_> = cut_at_line_breaks(block).collect();
        let attempts: Vec<_> = texts
            .par_iter()
            .map(|text| {
                let mut lines = 0;
                (parse(text, header, missing, &mut lines), lines)
            })
            .collect();

        for (text, attempt) in texts.into_iter().zip(attempts) {
            let mut listed = match attempt {
                (Ok(listed), lines) if listed.len() as u64 <= missing => {
                    *line += lines;
                    listed
                }
                // The first bad line depends on how many entries came before, known only now.
                _ => parse(text, header, missing, line)?,
            };
            missing -= listed.len() as u64;
            if banner.format == Format::Array {
                keep_non_zeros(&mut listed, &mut array_positions);
            }
            if !listed.is_empty() {
                listed.shrink_to_fit();
                make_room(&mut pieces, 1)?;
                pieces.push(Piece { listed, banner });
            }
        }
        Ok(())
    })?;

    if missing > 0 {
        return Err(Problem::Malformed(format!(
            "the file ends after {} of the {} entries that it declares",
            header.entries - missing,
            header.entries
        )));
    }
    Ok(pieces)
}

fn cut_at_line_breaks(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter::from_fn(move || {
        let least = PIECE_BYTES.min(text.len());
        let piece = text.split_off(..least + line_length(&text[least..]))?;
        (!piece.is_empty()).then_some(piece)
    })
}

/// Parses at most `limit` entries, and adds each line that it begins to `line`.
fn parse<T: Scalar>(
    text: &[u8],
    header: &Header,
    limit: u64,
    line: &mut u64,
) -> Result<Vec<Entry<T>>, Problem> {
    let mut listed = host_memory::reserve(memchr_iter(b'\n', text).count())?;
    let mut words = Scanner::new(text);
    while !words.is_finished() {
        *line += 1;
        if !words.at_line_end() {
            if listed.len() as u64 == limit {
                return Err(Problem::Malformed(format!(
                    "the file has more entries than the {} that it declares",
                    header.entries
                )));
            }
            make_room(&mut listed, 1)?;
            listed.push(parse_entry(&mut words, header)?);
        }
        words.end_line()?;
    }
    Ok(listed)
}

#[inline(always)]
fn parse_entry<T: Scalar>(words: &mut Scanner, header: &Header) -> Result<Entry<T>, Problem> {
    let (row, col) = match (header.banner.format, header.banner.object) {
        (Format::Coordinate, Object::Matrix) => {
            (parse_index(words, "row", header.rows)?, parse_index(words, "column", header.cols)?)
        }
        (Format::Coordinate, Object::Vector) => (parse_index(words, "row", header.rows)?, 0),
        // `keep_non_zeros` fills these in.
        (Format::Array, _) => (0, 0),
    };
    let value = match header.banner.field {
        Field::Real => T::from_re_im(words.real()?, Zero::zero()),
        Field::Complex => T::from_re_im(words.real()?, words.real()?),
        Field::Pattern => T::one(),
    };
    Ok(Entry { row, col, value })
}

#[inline(always)]
fn parse_index(words: &mut Scanner, name: &str, side: u32) -> Result<u32, Problem> {
    let is_inside = |index| (1..=side.into()).contains(&index);
    Ok(words.whole_number(is_inside, |word| bad_index(name, side, word))? as u32 - 1)
}

#[cold]
fn bad_index(name: &str, side: u32, found: &[u8]) -> Problem {
    Problem::expected(&format!("a {name} index from 1 to {side}"), found)
}

/// Gives an array's values their positions. Its zeros only hold a place, so they go.
fn keep_non_zeros<T: Scalar>(
    listed: &mut Vec<Entry<T>>,
    positions: impl Iterator<Item = (u32, u32)>,
) {
    for (entry, position) in listed.iter_mut().zip(positions) {
        (entry.row, entry.col) = position;
    }
    listed.retain(|entry| !entry.value.is_zero());
}
