//! A file as a stream of blocks that hold whole lines.

use std::fs::File;
use std::io::Read;
use std::mem;
use std::path::Path;

use memchr::memrchr2;

use super::memory::make_room;
use super::overlap::overlap;
use super::problem::{Problem, STREAM_NAME};
use super::scanner::line_length;
use super::unpack;
use crate::error::Result;

/// The text read at once, and so the longest line. A fuzzer's short inputs must span blocks too.
pub(super) const BLOCK_BYTES: usize = if cfg!(fuzzing) { 128 } else { 4 << 20 };

/// Runs `parse` on the text of a file, and gives its problem the path and the line.
pub(super) fn from_file<R>(path: &Path, parse: fn(&mut Input) -> Result<R, Problem>) -> Result<R> {
    let mut file = File::open(path).map_err(|error| Problem::Io(error).at(path, 1))?;
    from_named(&mut file, path, parse)
}

/// As [`from_file`], for bytes that have no path.
pub(super) fn from_stream<R>(
    stream: &mut dyn Read,
    parse: fn(&mut Input) -> Result<R, Problem>,
) -> Result<R> {
    from_named(stream, STREAM_NAME.as_ref(), parse)
}

fn from_named<R>(
    bytes: &mut dyn Read,
    name: &Path,
    parse: fn(&mut Input) -> Result<R, Problem>,
) -> Result<R> {
    let mut line = 1;
    let outcome = unpack::with_text(bytes, |text| {
        let mut input = Input::new(text);
        parse(&mut input).inspect_err(|_| line = input.line.max(1))
    });
    outcome.map_err(|problem| problem.at(name, line))
}

pub(super) struct Input<'a> {
    source: Source<'a>,
    block: Vec<u8>,
    /// How much of `block` has been handed out.
    consumed: usize,
    /// The last line that was begun, counted from 1. Errors are reported here.
    line: u64,
}

impl<'a> Input<'a> {
    fn new(text: &'a mut dyn Read) -> Self {
        let source = Source { text, unfinished_line: Vec::new() };
        Self { source, block: Vec::new(), consumed: 0, line: 0 }
    }

    /// The next line with its line break, or `None` at the end of the file.
    pub fn next_line(&mut self) -> Result<Option<&[u8]>, Problem> {
        if self.consumed == self.block.len() {
            self.consumed = 0;
            let outcome = self.source.read_block(&mut self.block);
            outcome.inspect_err(|_| self.line += 1)?;
        }
        let rest = &self.block[self.consumed..];
        if rest.is_empty() {
            return Ok(None);
        }
        let length = line_length(rest);
        self.consumed += length;
        self.line += 1;
        Ok(Some(&rest[..length]))
    }

    /// Gives the remaining lines to `parse`, a block at a time, with the line count to advance.
    /// The calling thread reads and inflates the next block meanwhile.
    pub fn for_each_block(
        &mut self,
        mut parse: impl FnMut(&[u8], &mut u64) -> Result<(), Problem> + Send,
    ) -> Result<(), Problem> {
        let mut next = Vec::new();
        while !self.block.is_empty() {
            let (read, parsed) = overlap(
                || self.source.read_block(&mut next),
                || parse(&self.block[self.consumed..], &mut self.line),
            );
            parsed?;
            read.inspect_err(|_| self.line += 1)?;
            mem::swap(&mut self.block, &mut next);
            self.consumed = 0;
        }
        Ok(())
    }
}

struct Source<'a> {
    text: &'a mut dyn Read,
    /// What was read past the end of the last block.
    unfinished_line: Vec<u8>,
}

impl Source<'_> {
    /// Replaces `block` with the next lines. It is left empty at the end of the file.
    fn read_block(&mut self, block: &mut Vec<u8>) -> Result<(), Problem> {
        block.clear();
        make_room(block, BLOCK_BYTES)?;
        block.append(&mut self.unfinished_line);
        let room = BLOCK_BYTES - block.len();
        if Read::take(&mut self.text, room as u64).read_to_end(block)? < room {
            return Ok(());
        }

        // The last byte cannot end the block: it may be the first half of a CRLF.
        let last_break = memrchr2(b'\n', b'\r', &block[..BLOCK_BYTES - 1]).ok_or_else(|| {
            Problem::Malformed(format!(
                "the line is too long: the limit is {} MiB",
                BLOCK_BYTES >> 20
            ))
        })?;
        let end = last_break + line_length(&block[last_break..]);
        make_room(&mut self.unfinished_line, BLOCK_BYTES - end)?;
        self.unfinished_line.extend(block.drain(end..));
        Ok(())
    }
}
