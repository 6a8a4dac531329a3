//! Entries that contradict the symmetry in the banner.

use num_traits::Zero;
use rayon::prelude::*;

use super::header::{Field, Symmetry};
use super::piece::{Entry, Piece};
use super::problem::Problem;
use crate::runtime::host_memory;
use crate::scalar::Scalar;

/// Fails at the first entry on the diagonal that is not its own mirror image.
pub(super) fn check_diagonal<T: Scalar>(piece: &Piece<T>) -> Result<(), Problem> {
    let (fits, rule): (fn(T) -> bool, _) = match (piece.banner.symmetry, piece.banner.field) {
        (Symmetry::Skew, _) => (|value| value.is_zero(), "0 in a skew-symmetric matrix"),
        (Symmetry::Hermitian, Field::Complex) => {
            (|value| value.re_im().1.is_zero(), "real in a Hermitian matrix")
        }
        _ => return Ok(()),
    };
    let misfit = piece.listed.iter().position(|entry| entry.row == entry.col && !fits(entry.value));
    let Some(place) = misfit else { return Ok(()) };
    let index = piece.listed[place].row + 1;
    let problem = format!("the diagonal entry ({index}, {index}) must be {rule}");
    Err(Problem::MalformedAt { line: piece.lines.of_entry(place), problem })
}

/// Fails at the first entry whose mirror image was listed before it. Mirroring would double both.
pub(super) fn check_no_mirror_is_listed<'a, T: Scalar>(
    pieces: impl Iterator<Item = &'a Piece<T>> + Clone,
) -> Result<(), Problem> {
    let pieces = pieces.filter(|piece| piece.banner.symmetry != Symmetry::General);
    let entries = || pieces.clone().flat_map(|piece| &piece.listed);
    let is_upper = |entry: &Entry<T>| entry.row < entry.col;
    if !entries().any(is_upper) || !entries().any(|entry| entry.row > entry.col) {
        return Ok(());
    }

    // Sorting brings an entry and its mirror image together, in the order of the file.
    let mut listings = host_memory::reserve(pieces.clone().map(|piece| piece.listed.len()).sum())?;
    listings.extend(entries().enumerate().map(|(number, entry)| Listing {
        pair: (entry.row.max(entry.col), entry.row.min(entry.col)),
        number,
        is_upper: is_upper(entry),
    }));
    listings.par_sort_unstable();
    let clashes = listings.windows(2).map(|two| (&two[0], &two[1]));
    let clashes = clashes.filter(|(a, b)| a.pair == b.pair && a.is_upper != b.is_upper);
    let Some((earlier, later)) = clashes.min_by_key(|(_, later)| later.number) else {
        return Ok(());
    };

    let (entry, line) = locate(pieces.clone(), later.number);
    let (_, earlier_line) = locate(pieces, earlier.number);
    let (row, col) = (entry.row + 1, entry.col + 1);
    let problem = format!(
        "({row}, {col}) mirrors ({col}, {row}) of line {earlier_line}: list one of the two, or use \
         `general` in the banner"
    );
    Err(Problem::MalformedAt { line, problem })
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Listing {
    /// The row and column in the lower triangle.
    pair: (u32, u32),
    /// How many entries the file lists before this one.
    number: usize,
    is_upper: bool,
}

/// The entry that the file lists after `number` others, and its line.
fn locate<'a, T: Scalar>(
    pieces: impl Iterator<Item = &'a Piece<T>>,
    number: usize,
) -> (Entry<T>, u64) {
    let mut places = pieces.flat_map(|piece| (0..piece.listed.len()).map(move |at| (piece, at)));
    let (piece, place) = places.nth(number).expect("the number was counted in these pieces");
    (piece.listed[place], piece.lines.of_entry(place))
}
