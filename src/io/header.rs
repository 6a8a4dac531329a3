//! The banner and the size line.

use super::input::Input;
use super::problem::Problem;
use super::scanner::Scanner;
use crate::scalar::Scalar;

/// The most rows or columns that 32-bit indices reach.
pub(super) const MAX_SIDE: u64 = i32::MAX as u64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Object {
    Matrix,
    /// One column, whose size line and entries leave the column out.
    Vector,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Coordinate,
    /// Values without indices, column after column.
    Array,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Field {
    /// Integers too.
    Real,
    Complex,
    Pattern,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Symmetry {
    General,
    Symmetric,
    Skew,
    Hermitian,
}

const OBJECTS: &[(&str, Object)] = &[("matrix", Object::Matrix), ("vector", Object::Vector)];
const FORMATS: &[(&str, Format)] = &[("coordinate", Format::Coordinate), ("array", Format::Array)];
const FIELDS: &[(&str, Field)] = &[
    ("real", Field::Real),
    ("double", Field::Real),
    ("integer", Field::Real),
    ("unsigned-integer", Field::Real),
    ("complex", Field::Complex),
    ("pattern", Field::Pattern),
];
const SYMMETRIES: &[(&str, Symmetry)] = &[
    ("general", Symmetry::General),
    ("symmetric", Symmetry::Symmetric),
    ("skew-symmetric", Symmetry::Skew),
    ("hermitian", Symmetry::Hermitian),
];

/// What the first line says.
#[derive(Clone, Copy)]
pub(super) struct Banner {
    pub object: Object,
    pub format: Format,
    pub field: Field,
    pub symmetry: Symmetry,
}

impl Banner {
    fn parse(line: &[u8]) -> Result<Self, Problem> {
        let mut words = Scanner::new(line);
        let first = words.word();
        // `printf("%%MatrixMarket")` writes one percent sign, and such files are common.
        let name = first.strip_prefix(b"%%").or(first.strip_prefix(b"%"));
        if !name.is_some_and(|name| name.eq_ignore_ascii_case(b"MatrixMarket")) {
            return Err(Problem::expected("the banner `%%MatrixMarket`", first));
        }
        let banner = Self {
            object: keyword(words.word(), OBJECTS)?,
            format: keyword(words.word(), FORMATS)?,
            field: keyword(words.word(), FIELDS)?,
            symmetry: keyword(words.word(), SYMMETRIES)?,
        };
        // Notes may follow, but none that takes a keyword back.
        while !words.at_line_end() {
            let word = words.word();
            check_agrees(word, OBJECTS, banner.object)?;
            check_agrees(word, FORMATS, banner.format)?;
            check_agrees(word, FIELDS, banner.field)?;
            check_agrees(word, SYMMETRIES, banner.symmetry)?;
        }
        Ok(banner)
    }

    fn check<T: Scalar>(self) -> Result<Self, Problem> {
        let conflict = if self.object == Object::Vector && self.symmetry != Symmetry::General {
            "the symmetry of a vector must be `general`"
        } else if self.format == Format::Array && self.field == Field::Pattern {
            "a pattern must have the format `coordinate`"
        } else if self.symmetry == Symmetry::Skew && self.field == Field::Pattern {
            "a pattern has no signs, so it cannot be `skew-symmetric`"
        } else if self.field == Field::Complex && !T::IS_COMPLEX {
            "the values are complex: read them as Complex32 or Complex64"
        } else {
            return Ok(self);
        };
        Err(Problem::Malformed(conflict.to_owned()))
    }

    /// The value across the diagonal from `value`. A real file's imaginary parts stay +0.
    #[inline]
    pub fn mirror<T: Scalar>(self, value: T) -> T {
        match (self.symmetry, self.field) {
            (Symmetry::Hermitian, Field::Complex) => value.conjugated(),
            (Symmetry::Skew, Field::Complex) => -value,
            (Symmetry::Skew, _) => T::from(-value.re_im().0),
            _ => value,
        }
    }
}

fn find<K: Copy>(word: &[u8], choices: &[(&'static str, K)]) -> Option<(&'static str, K)> {
    choices.iter().copied().find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes()))
}

fn check_agrees<K: Copy + PartialEq>(
    word: &[u8],
    choices: &[(&'static str, K)],
    chosen: K,
) -> Result<(), Problem> {
    match find(word, choices) {
        Some((name, choice)) if choice != chosen => Err(Problem::Malformed(format!(
            "`{name}` contradicts an earlier word of the banner: keep one of the two"
        ))),
        _ => Ok(()),
    }
}

fn keyword<K: Copy>(word: &[u8], choices: &[(&'static str, K)]) -> Result<K, Problem> {
    find(word, choices).map(|(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        Problem::expected(&format!("one of {}", names.join(", ")), word)
    })
}

pub(super) struct Header {
    pub banner: Banner,
    pub rows: u32,
    pub cols: u32,
    /// How many entries the file claims to list. No allocation relies on it.
    pub entries: u64,
}

impl Header {
    /// Reads up to the size line of a file whose values must fit `T`.
    pub fn read<T: Scalar>(input: &mut Input) -> Result<Self, Problem> {
        let mut banner = None;
        while let Some(line) = input.next_line()? {
            let mut words = Scanner::new(line);
            match banner {
                None if line.trim_ascii().is_empty() => {}
                None => banner = Some(Banner::parse(line)?.check::<T>()?),
                Some(_) if words.at_line_end() => {}
                Some(banner) => return Self::parse_sizes(banner, words),
            }
        }
        let missing = banner.map_or("banner", |_| "size line");
        let problem = format!("the file ends before its {missing}");
        Err(Problem::Malformed(problem))
    }

    fn parse_sizes(banner: Banner, mut words: Scanner) -> Result<Self, Problem> {
        let mut side =
            |name| words.whole_number(|side| side <= MAX_SIDE, |word| bad_side(name, word));
        let rows = side("rows")?;
        let cols = match banner.object {
            Object::Matrix => side("columns")?,
            Object::Vector => 1,
        };
        if banner.symmetry != Symmetry::General && rows != cols {
            return Err(Problem::Malformed(format!(
                "a matrix with a symmetry must be square, and this one is {rows}x{cols}"
            )));
        }
        let entries = match (banner.format, banner.symmetry) {
            (Format::Coordinate, _) => words
                .whole_number(|_| true, |word| Problem::expected("the number of entries", word))?,
            (Format::Array, Symmetry::General) => rows * cols,
            (Format::Array, Symmetry::Skew) => rows * rows.saturating_sub(1) / 2,
            (Format::Array, _) => rows * (rows + 1) / 2,
        };
        words.end_line()?;
        Ok(Self { banner, rows: rows as u32, cols: cols as u32, entries })
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.rows as usize, self.cols as usize)
    }

    /// The rows and columns of an array file's values, in its order.
    pub fn array_positions(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..self.cols).flat_map(|col| {
            let first_row = match self.banner.symmetry {
                Symmetry::General => 0,
                Symmetry::Symmetric | Symmetry::Hermitian => col,
                Symmetry::Skew => col + 1,
            };
            (first_row..self.rows).map(move |row| (row, col))
        })
    }
}

pub(super) fn bad_side(name: &str, found: &[u8]) -> Problem {
    Problem::expected(&format!("a number of {name} from 0 to {MAX_SIDE}"), found)
}
