//! Sums and elementwise products: the union and the intersection of two patterns.

use std::fmt;
use std::sync::Arc;

use crate::dense::{Map, operators};
use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, Offsets, Pattern};
use crate::kernels::algebra::merged::{self, Merged};
use crate::kernels::algebra::sum as kernel;
use crate::kernels::primitives::arithmetic::Update;
use crate::kernels::primitives::marks::{self, MarkWord, TILE_WORDS};
use crate::kernels::primitives::scan;
use crate::primitives::{Marks, TILE};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// How the entries of two patterns of one shape interleave.
struct Interleaving {
    a: Arc<Pattern>,
    b: Arc<Pattern>,
    /// Marks on the entries that are B's, with the number before each tile.
    from_b: (Buffer<MarkWord>, Buffer<i64>),
    /// Marks on those that the result has.
    kept: Marks,
    intersects: bool,
}

impl Interleaving {
    /// The patterns have a row.
    fn of<T: Scalar>(
        stream: Stream,
        a: &Arc<Pattern>,
        b: &Arc<Pattern>,
        intersects: bool,
    ) -> Result<Self> {
        assert!(a.shape == b.shape && a.rows() > 0);
        let (both, len) = (Merged { a: a.into(), b: b.into() }, a.entries() + b.entries());
        let hot = |general| stream.expected_for(general, a.entries().max(b.entries()));
        stream.preload([
            hot(merged::instance()),
            scan::instance(),
            hot(kernel::instance::<T>()),
        ])?;
        let tiles = len / TILE + 1;
        let (mut tile_rows, mut starts) =
            (Buffer::new(stream, tiles + 1)?, Buffer::new(stream, tiles + 1)?);
        let mut words = Buffer::grid(stream, tiles, TILE_WORDS)?;
        // SAFETY: each tile has its row, its start and its marks, and so has the end.
        let kept = unsafe {
            merged::locate_tiles(
                stream.threads(tiles + 1),
                both,
                tiles + 1,
                &mut tile_rows,
                &mut starts,
            )?;
            Marks::set(stream, len, |launch, kept| {
                merged::mark_merged(launch, both, &tile_rows, &starts, intersects, &mut words, kept)
            })
        }?;
        Ok(Self { a: a.clone(), b: b.clone(), from_b: (words, starts), kept, intersects })
    }

    /// The result, in the `known` pattern if there is one. That of an operand serves if it is the
    /// same.
    fn combine<T: Scalar>(
        &self,
        stream: Stream,
        (alpha, a): (T, &Buffer<T>),
        (beta, b): (T, &Buffer<T>),
        known: Option<&Arc<Pattern>>,
    ) -> Result<DeviceCsr<T>> {
        assert_eq!((a.len(), b.len()), (self.a.entries(), self.b.entries()));
        let (count, tiles) = (self.kept.count(), self.kept.len().div_ceil(TILE));
        let known = known.or([&self.a, &self.b].into_iter().find(|it| it.entries() == count));
        let mut values = Buffer::new(stream, count)?;
        let mut indices = Buffer::new(stream, if known.is_some() { 0 } else { count })?;
        let mut offsets =
            Offsets::new(stream, if known.is_some() { 0 } else { self.a.rows() + 1 }, count)?;

        let both = Merged { a: (&self.a).into(), b: (&self.b).into() };
        let from_b =
            marks::Marks { words: self.from_b.0.view(), tile_starts: self.from_b.1.view() };
        let (launch, factors) =
            (stream.groups(tiles + offsets.len().div_ceil(TILE)), Update { alpha, beta });
        // SAFETY: the marks are those of these patterns, and the outputs have room for the kept
        // entries, which are in order. An empty array of indices is null.
        unsafe {
            kernel::combine_entries(
                launch,
                both,
                a,
                b,
                from_b,
                &self.kept,
                self.intersects,
                factors,
                tiles,
                &mut offsets,
                &mut indices,
                &mut values,
            )?;
            let pattern = known
                .cloned()
                .unwrap_or_else(|| Pattern::new(self.a.shape, offsets, indices).into());
            Ok(DeviceCsr::new(pattern, values))
        }
    }
}

/// Each method fails with [`Error::ShapeMismatch`] or [`Error::DeviceMismatch`] if the matrices
/// differ in shape or device, and may fail with [`Error::OutOfMemory`].
impl<T: Scalar> DeviceCsr<T> {
    /// `alpha * a + beta * b`. `&a + &b` and `&a - &b` are the same, but panic on an error.
    ///
    /// The result has the union of the patterns. Zeros stay, also those that cancel, so a pattern
    /// never depends on values. As in BLAS, the values of a matrix whose factor is 0 are not read.
    /// A [`SumPlan`] repeats it for new values.
    ///
    /// ```
    /// use gpusparse::DeviceCsr;
    ///
    /// let a = DeviceCsr::from_triplets((2, 2), &[0, 0], &[0, 1], &[1.0, 2.0])?;
    /// let shifted = DeviceCsr::linear_combination(1.0, &a, -1.0, &DeviceCsr::identity(2)?)?;
    /// assert_eq!(shifted.to_sprs()?.data(), [0.0, 2.0, -1.0]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    pub fn linear_combination(alpha: T, a: &Self, beta: T, b: &Self) -> Result<Self> {
        let stream = a.begin_with("add", b)?;
        if a.shares_pattern(b) {
            return Ok(Self::new(
                a.pattern.clone(),
                Map::axpby(beta, &b.values, alpha).of(stream, &a.values)?,
            ));
        }
        let union = Interleaving::of::<T>(stream, &a.pattern, &b.pattern, false)?;
        union.combine(stream, (alpha, &a.values), (beta, &b.values), None)
    }

    /// `self = a * x + b * self`, with the pattern of
    /// [`linear_combination`](Self::linear_combination). `self += &x` and `self -= &x` are the
    /// same, but panic on an error.
    pub fn axpby(&mut self, a: T, x: &Self, b: T) -> Result<()> {
        Self::linear_combination(b, self, a, x).map(|sum| *self = sum)
    }

    /// The product of each pair of entries that are stored in both matrices.
    pub fn mul_elementwise(&self, other: &Self) -> Result<Self> {
        let stream = self.begin_with("multiply elementwise", other)?;
        if self.shares_pattern(other) {
            return Ok(Self::new(
                self.pattern.clone(),
                Map::Times(other.values.view()).of(stream, &self.values)?,
            ));
        }
        let intersection = Interleaving::of::<T>(stream, &self.pattern, &other.pattern, true)?;
        intersection.combine(stream, (T::one(), &self.values), (T::one(), &other.values), None)
    }

    fn begin_with(&self, operation: &'static str, other: &Self) -> Result<Stream> {
        Error::check_shapes(operation, self.shape(), other.shape(), self.shape() == other.shape())?;
        self.device().check_same(other.device())?;
        self.begin(operation)
    }

    /// Whether the patterns are the same without a look at them. The shapes are equal.
    fn shares_pattern(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.pattern, &other.pattern) || self.nnz() + other.nnz() == 0
    }
}

operators!(DeviceCsr);

/// The pattern of a sum, for adding again with new values or factors.
///
/// It gives what [`DeviceCsr::linear_combination`] gives, and its results share one pattern. It
/// keeps the patterns of both terms alive. The [module's example](super) shows it at work.
#[derive(Clone)]
pub struct SumPlan {
    sum: Arc<Pattern>,
    /// `None` where both terms have the pattern of the sum.
    union: Option<Arc<Interleaving>>,
}

impl SumPlan {
    /// Plans `a + b`.
    ///
    /// # Errors
    /// As [`DeviceCsr::linear_combination`].
    pub fn new<T: Scalar>(a: &DeviceCsr<T>, b: &DeviceCsr<T>) -> Result<Self> {
        let stream = a.begin_with("add", b)?;
        if a.shares_pattern(b) {
            return Ok(Self { sum: a.pattern.clone(), union: None });
        }
        let union = Interleaving::of::<T>(stream, &a.pattern, &b.pattern, false)?;
        let sum =
            union.combine(stream, (T::zero(), &a.values), (T::zero(), &b.values), None)?.pattern;
        Ok(Self { sum, union: Some(union.into()) })
    }

    /// `alpha * a + beta * b`. For matrices that share the planned patterns, this does not wait.
    ///
    /// # Errors
    /// As [`DeviceCsr::refresh`], unless the entries of each matrix fit its planned pattern.
    pub fn linear_combination<T: Scalar>(
        &self,
        alpha: T,
        a: &DeviceCsr<T>,
        beta: T,
        b: &DeviceCsr<T>,
    ) -> Result<DeviceCsr<T>> {
        let stream = self.sum.device().stream()?;
        let planned = self.union.as_ref().map_or([&self.sum; 2], |union| [&union.a, &union.b]);
        let (a, b) = (a.values_in(stream, planned[0])?, b.values_in(stream, planned[1])?);
        match &self.union {
            Some(union) => union.combine(stream, (alpha, &a), (beta, &b), Some(&self.sum)),
            None => {
                Ok(DeviceCsr::new(self.sum.clone(), Map::axpby(beta, &b, alpha).of(stream, &a)?))
            }
        }
    }
}

impl fmt::Debug for SumPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sum.describe("SumPlan", f)
    }
}
