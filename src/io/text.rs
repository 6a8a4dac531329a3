//! Matrices as Matrix Market text, made on all cores.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;
use sprs::{CsMatViewI, SpIndex};

use super::number::push_real;
use super::overlap::overlap;
use crate::scalar::Scalar;

/// What one thread turns into text at a time. Enough that the cost of a system call vanishes.
const PIECE_ENTRIES: usize = 1 << 12;
const ROUND_ENTRIES: usize = 32 * PIECE_ENTRIES;

/// A matrix that can be written.
pub(super) trait Text {
    fn shape(&self) -> (usize, usize);

    fn write(&self, out: &mut dyn Write) -> io::Result<()>;
}

/// Written as `coordinate general`, in the order of its storage.
pub(super) struct Sparse<'a, T, I: SpIndex, P: SpIndex>(pub CsMatViewI<'a, T, I, P>);

impl<T: Scalar, I: SpIndex, P: SpIndex> Text for Sparse<'_, T, I, P> {
    fn shape(&self) -> (usize, usize) {
        self.0.shape()
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self(matrix) = self;
        let ((rows, cols), nnz) = (matrix.shape(), matrix.nnz());
        let header = format!("{}\n{rows} {cols} {nnz}\n", banner::<T>("coordinate"));
        let offsets = matrix.proper_indptr();
        write_lines(out, header, nnz, |entries| {
            let mut text = String::new();
            let mut outer = offsets.partition_point(|offset| offset.index() <= entries.start) - 1;
            for entry in entries {
                while offsets[outer + 1].index() <= entry {
                    outer += 1;
                }
                let inner = matrix.indices()[entry].index();
                for index in if matrix.is_csr() { [outer, inner] } else { [inner, outer] } {
                    text.extend([itoa::Buffer::new().format(index + 1), " "]);
                }
                end_line_with(&mut text, matrix.data()[entry]);
            }
            text
        })
    }
}

/// Written as `array general`, which goes column by column.
pub(super) struct Dense<'a, T> {
    pub shape: (usize, usize),
    pub row_major: &'a [T],
}

impl<T: Scalar> Text for Dense<'_, T> {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (rows, cols) = self.shape;
        let header = format!("{}\n{rows} {cols}\n", banner::<T>("array"));
        write_lines(out, header, self.row_major.len(), |places| {
            let mut text = String::new();
            for place in places {
                let (row, col) = (place % rows, place / rows);
                end_line_with(&mut text, self.row_major[row * cols + col]);
            }
            text
        })
    }
}

fn banner<T: Scalar>(format: &str) -> String {
    let field = if T::IS_COMPLEX { "complex" } else { "real" };
    format!("%%MatrixMarket matrix {format} {field} general")
}

#[inline]
fn end_line_with<T: Scalar>(text: &mut String, value: T) {
    let (re, im) = value.re_im();
    push_real(text, re);
    if T::IS_COMPLEX {
        text.push(' ');
        push_real(text, im);
    }
    text.push('\n');
}

/// Writes the lines of each round of entries while other threads make those of the next.
fn write_lines(
    out: &mut dyn Write,
    header: String,
    count: usize,
    lines: impl Fn(Range<usize>) -> String + Sync,
) -> io::Result<()> {
    let piece = |first: usize| lines(first..count.min(first + PIECE_ENTRIES));
    let mut put = |texts: &[String]| texts.iter().try_for_each(|it| out.write_all(it.as_bytes()));

    let mut ready = vec![header];
    for first in (0..count).step_by(ROUND_ENTRIES) {
        let round = first..count.min(first + ROUND_ENTRIES);
        let firsts = round.into_par_iter().step_by(PIECE_ENTRIES);
        let (written, next) = overlap(|| put(&ready), || firsts.map(piece).collect());
        written?;
        ready = next;
    }
    put(&ready)
}
