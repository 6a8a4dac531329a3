//! Where the entries of a matrix are.

use std::sync::{Arc, OnceLock};

use super::{Offsets, OffsetsView, Shape};
use crate::runtime::{Address, Argument, Buffer, Scratch, Stream};
use crate::{Device, Result};

/// Compressed rows of entries, or of blocks.
///
/// The offsets ascend from 0 to the number of entries, and every index is below the number of
/// columns: kernels rely on both to stay in bounds. In a matrix's pattern, the indices of each row
/// ascend strictly.
pub(crate) struct Pattern {
    pub(crate) shape: Shape,
    pub(crate) offsets: Arc<Offsets>,
    pub(crate) indices: Buffer<i32>,
    /// The row at which each tile of entries starts.
    pub(crate) tile_rows: Memo<Buffer<u32>>,
    pub(crate) cuts: Memo<Cuts>,
}

/// How products split a pattern among groups.
pub(crate) struct Cuts {
    /// `Cut`s of `kernels/cuts.h`: one more than there are spans.
    pub(crate) cuts: Buffer<[u64; 2]>,
    pub(crate) splits_rows: bool,
    pub(crate) carries: Scratch,
}

impl Pattern {
    pub(crate) fn new(
        shape: Shape,
        offsets: impl Into<Arc<Offsets>>,
        indices: Buffer<i32>,
    ) -> Self {
        let offsets = offsets.into();
        Self { shape, offsets, indices, tile_rows: Memo::default(), cuts: Memo::default() }
    }

    pub(crate) fn rows(&self) -> usize {
        self.shape.0
    }

    pub(crate) fn entries(&self) -> usize {
        self.indices.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.offsets.bytes() + self.indices.bytes()
    }

    pub(crate) fn device(&self) -> Device {
        self.indices.device()
    }
}

/// `Pattern` of `kernels/primitives/pattern.h`.
#[repr(C)]
pub(crate) struct PatternView {
    offsets: OffsetsView,
    indices: Address,
    entries: usize,
    rows: u32,
    cols: u32,
}

impl Argument for &Pattern {
    type Raw = PatternView;

    fn bind(self, stream: Stream) -> Result<PatternView> {
        Ok(PatternView {
            offsets: self.offsets.as_ref().bind(stream)?,
            indices: self.indices.read(stream)?,
            entries: self.entries(),
            rows: self.shape.0 as u32,
            cols: self.shape.1 as u32,
        })
    }
}

/// Something derived from a pattern, which the first operation that needs it makes.
pub(crate) struct Memo<T>(OnceLock<T>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> From<T> for Memo<T> {
    fn from(made: T) -> Self {
        Self(made.into())
    }
}

impl<T> Memo<T> {
    /// Threads that race each run `make`. None waits for another, which could deadlock on rayon.
    pub(crate) fn get_or_make(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(made) = self.0.get() {
            return Ok(made);
        }
        let made = make()?;
        Ok(self.0.get_or_init(|| made))
    }
}
