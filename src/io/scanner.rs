//! Lines and words of text. It works on bytes, since comments come in any encoding.

use memchr::memchr2;

use super::number::{self, Real};
use super::problem::Problem;

/// The length of the first line of `text` with its line break: LF, CRLF or CR.
pub(super) fn line_length(text: &[u8]) -> usize {
    match memchr2(b'\n', b'\r', text) {
        Some(at) if text[at..].starts_with(b"\r\n") => at + 2,
        Some(at) => at + 1,
        None => text.len(),
    }
}

#[inline]
fn is_separator(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

/// A position in text. Only [`end_line`](Self::end_line) moves it past a line break.
pub(super) struct Scanner<'a> {
    rest: &'a [u8],
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text }
    }

    pub fn is_finished(&self) -> bool {
        self.rest.is_empty()
    }

    /// Whether the rest of the line is blank or a comment.
    #[inline]
    pub fn at_line_end(&mut self) -> bool {
        self.skip_blanks();
        matches!(self.rest, [] | [b'\n' | b'\r' | b'%', ..])
    }

    /// Moves to the next line. An extra word is refused, since it may be part of a value.
    #[inline(always)]
    pub fn end_line(&mut self) -> Result<(), Problem> {
        if let [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] = self.rest {
            self.rest = rest;
        } else if self.at_line_end() {
            self.rest = &self.rest[line_length(self.rest)..];
        } else {
            return Err(Problem::expected("the end of the line", self.word()));
        }
        Ok(())
    }

    /// The next word, which is empty at the end of the line.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        self.skip_blanks();
        let length = self.rest.iter().position(is_separator);
        let (word, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        self.rest = rest;
        word
    }

    /// The next word as a whole number that `accept` takes. Otherwise `refuse` gets the word.
    #[inline(always)]
    pub fn whole_number(
        &mut self,
        accept: impl Fn(u64) -> bool,
        refuse: impl FnOnce(&[u8]) -> Problem,
    ) -> Result<u64, Problem> {
        self.skip_blanks();
        match number::whole_prefix(self.rest) {
            Some((value, length)) if accept(value) && self.take_word_of(length) => Ok(value),
            _ => {
                let word = self.word();
                let value = number::whole_from_real(word)?;
                value.filter(|&value| accept(value)).ok_or_else(|| refuse(word))
            }
        }
    }

    /// The next word as a real number.
    #[inline(always)]
    pub fn real<R: Real>(&mut self) -> Result<R, Problem> {
        self.skip_blanks();
        match number::real_prefix::<R>(self.rest) {
            Some((value, length)) if value.is_finite() && self.take_word_of(length) => Ok(value),
            _ => number::unusual_real(self.word()),
        }
    }

    /// Moves on by `length` bytes if a word ends there.
    #[inline]
    fn take_word_of(&mut self, length: usize) -> bool {
        let rest = &self.rest[length..];
        let ends_word = rest.first().is_none_or(is_separator);
        if ends_word {
            self.rest = rest;
        }
        ends_word
    }

    #[inline]
    fn skip_blanks(&mut self) {
        while let [b' ' | b'\t', rest @ ..] = self.rest {
            self.rest = rest;
        }
    }
}
