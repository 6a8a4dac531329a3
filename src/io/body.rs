//! The entries. Each block of text is cut into pieces at line breaks, the pieces are parsed on
//! several threads, and the results are joined in the order of the file.

use std::iter;

use memchr::memchr_iter;
use num_traits::Zero;
use rayon::prelude::*;

use super::header::{Field, Format, Header, Object};
use super::input::{BLOCK_BYTES, Input};
use super::memory::make_room;
use super::piece::{Entry, Lines, Piece};
use super::problem::Problem;
use super::scanner::{Scanner, line_length};
use super::symmetry;
use crate::runtime::host_memory;
use crate::scalar::Scalar;

/// Enough pieces to a block that the threads finish it together.
const PIECE_BYTES: usize = BLOCK_BYTES / 32;

/// What becomes of the zeros in an `array` file. In a sparse matrix they only hold a place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ArrayZeros {
    Drop,
    Keep,
}

/// Reads the rest of the file, which must list exactly the entries that `header` declares.
pub(super) fn read<T: Scalar>(
    input: &mut Input,
    header: &Header,
    zeros: ArrayZeros,
) -> Result<Vec<Piece<T>>, Problem> {
    let is_array = header.banner.format == Format::Array;
    let mut pieces = Vec::new();
    let mut missing = header.entries;
    let mut array_positions = header.array_positions();

    input.for_each_block(|block, line| {
        let texts: Vec<_> = cut_at_line_breaks(block).collect();
        let attempts: Vec<_> = texts
            .par_iter()
            .map(|text| {
                let mut lines = 0;
                (parse::<T>(text, header, missing, &mut lines), lines)
            })
            .collect();

        for (text, attempt) in texts.into_iter().zip(attempts) {
            let lines_before = *line;
            let mut piece = match attempt {
                (Ok(piece), lines) if piece.listed.len() as u64 <= missing => {
                    *line += lines;
                    piece
                }
                // The first bad line depends on how many entries came before, known only now.
                _ => parse(text, header, missing, line)?,
            };
            piece.lines.before = lines_before;
            missing -= piece.listed.len() as u64;
            if is_array {
                for (entry, position) in piece.listed.iter_mut().zip(&mut array_positions) {
                    (entry.row, entry.col) = position;
                }
            }
            symmetry::check_diagonal(&piece)?;
            if is_array && zeros == ArrayZeros::Drop {
                piece.listed.retain(|entry| !entry.value.is_zero());
            }
            if !piece.listed.is_empty() {
                piece.listed.shrink_to_fit();
                make_room(&mut pieces, 1)?;
                pieces.push(piece);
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
) -> Result<Piece<T>, Problem> {
    let mut listed = host_memory::reserve(memchr_iter(b'\n', text).count())?;
    let mut lines = Lines::default();
    let mut words = Scanner::new(text);
    while !words.is_finished() {
        *line += 1;
        if words.at_line_end() {
            lines.skip_after(listed.len())?;
        } else {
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
    Ok(Piece { listed, banner: header.banner, lines })
}

#[inline(always)]
fn parse_entry<T: Scalar>(words: &mut Scanner, header: &Header) -> Result<Entry<T>, Problem> {
    let (row, col) = match (header.banner.format, header.banner.object) {
        (Format::Coordinate, Object::Matrix) => {
            (parse_index(words, "row", header.rows)?, parse_index(words, "column", header.cols)?)
        }
        (Format::Coordinate, Object::Vector) => (parse_index(words, "row", header.rows)?, 0),
        // `read` fills these in, once it knows how many values came before.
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
