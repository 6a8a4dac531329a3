//! What the incomplete factorisations share.

use std::fmt;
use std::sync::Arc;

use super::colouring::Colouring;
use super::pivots::bad_pivot;
use super::schedule::{Purpose, Schedule};
use super::triangle::{Side, Triangle, awaited_words, ticket_takers};
use super::triangular::Triangular;
use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, Pattern};
use crate::kernels::precondition::awaited::value_words;
use crate::kernels::precondition::factor::{self, Factoring, GROUP_THREADS};
use crate::kernels::precondition::slices::Slices;
use crate::kernels::precondition::{look_up, pivots};
use crate::runtime::{Buffer, Launch, Stream};
use crate::scalar::Scalar;

/// The work on a pattern that serves all its factorisations.
pub(super) struct Analysis {
    /// New values must fit this.
    source: Arc<Pattern>,
    colouring: Option<Colouring>,
    /// Its pattern is the one that is factored, and has every diagonal entry.
    pub(super) lower: Arc<Schedule>,
    pub(super) upper: Arc<Schedule>,
}

/// Checks that `a` can be factored, and loads the programs for that.
pub(super) fn begin_analysis<T: Scalar>(
    operation: &'static str,
    a: &DeviceCsr<T>,
) -> Result<Stream> {
    Error::check_square(operation, a.shape())?;
    let stream = a.begin(operation)?;
    let own = [factor::instance::<T>(), pivots::instance::<T>()];
    stream
        .preload(own.into_iter().chain(Triangular::<T>::programs(stream, a.shape().0)))
        .map(|()| stream)
}

/// Adds the diagonal entries that `a` lacks, and gives its lower triangle.
fn complete<T: Scalar>(stream: Stream, a: &mut DeviceCsr<T>) -> Result<Triangle> {
    let (lower, missing) = Triangle::of(stream, &a.pattern, Side::Lower)?;
    if missing.get(stream)? == 0 {
        return Ok(lower);
    }
    a.shift_diagonal(T::zero())?;
    complete(stream, a)
}

/// Which factor is found, and so which pattern the upper one has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Lu,
    Cholesky,
}

impl Analysis {
    /// `factored` is `a`, or for Cholesky its lower triangle, in the order of the colouring.
    pub(super) fn new<T: Scalar>(
        stream: Stream,
        kind: Kind,
        a: &DeviceCsr<T>,
        mut factored: DeviceCsr<T>,
        colouring: Option<Colouring>,
    ) -> Result<Self> {
        let (lower, order) =
            (complete(stream, &mut factored)?, colouring.as_ref().map(Colouring::order));
        assert!(order.is_none_or(|order| order.len() == lower.rows()));
        let mut levels = lower.levels(stream)?;
        let purpose = Purpose { order, ..Purpose::default() };
        // SAFETY: the levels are the triangle's, and the order is a permutation of its rows.
        let lower =
            unsafe { Schedule::new(stream, lower, &levels, Purpose { factors: true, ..purpose }) }?;
        let upper = match kind {
            Kind::Lu => lower.triangle.upper(),
            Kind::Cholesky => Triangle::of(stream, &factored.transpose()?.pattern, Side::Upper)?.0,
        };
        let mirrors = kind == Kind::Cholesky || upper.mirrors(stream, &levels)?;
        if !mirrors {
            levels = upper.levels(stream)?;
        }
        let purpose = Purpose { mirrored_levels: mirrors.then_some(lower.levels), ..purpose };
        // SAFETY: as above. The levels of a triangle serve its transpose in reverse.
        let upper = unsafe { Schedule::new(stream, upper, &levels, purpose) }?;
        // Where the whole matrix is factored as it is, a refresh may use the added entries too.
        let source = if kind == Kind::Lu && colouring.is_none() { &factored } else { a };
        let source = source.pattern.clone();
        Ok(Self { source, colouring, lower: lower.into(), upper: upper.into() })
    }

    pub(super) fn pattern(&self) -> &Arc<Pattern> {
        &self.lower.triangle.pattern
    }

    /// The values of `a` in the pattern and the order that are factored.
    pub(super) fn take<T: Scalar>(
        &self,
        stream: Stream,
        kind: Kind,
        a: &DeviceCsr<T>,
    ) -> Result<DeviceCsr<T>> {
        let a = DeviceCsr::new(self.source.clone(), a.values_in(stream, &self.source)?);
        if self.colouring.is_none() && Arc::ptr_eq(&self.source, self.pattern()) {
            return Ok(a);
        }
        look_up(stream, self.pattern(), self.colouring.as_ref(), &a, kind == Kind::Cholesky)
    }

    /// The factors that `kernel` makes of `given`, and the pivot of each row.
    pub(super) fn factor<T: Scalar>(
        &self,
        stream: Stream,
        given: &DeviceCsr<T>,
        kernel: impl FnOnce(Launch<'_>, Slices<'_>, Factoring<'_, T>) -> Result<()>,
    ) -> Result<(DeviceCsr<T>, Buffer<T>)> {
        let (pattern, slices) = (self.pattern(), self.lower.slices());
        assert!(Arc::ptr_eq(pattern, &given.pattern));
        let (mut factors, mut pivots) =
            (Buffer::new(stream, given.nnz())?, Buffer::new(stream, pattern.rows())?);
        let words = awaited_words(stream, given.nnz() * value_words::<T>());
        let mut words = Buffer::zeros(stream, words)?;
        let all = Factoring {
            lower: (&self.lower.triangle).into(),
            given: given.values.view(),
            factors: factors.view_mut(),
            pivots: pivots.view_mut(),
            words: words.view_mut(),
        };
        kernel(ticket_takers(stream, GROUP_THREADS, slices.count), slices, all)?;
        Ok((DeviceCsr::new(pattern.clone(), factors), pivots))
    }

    /// The error for a `row` of the factors, which names that of the caller's matrix.
    pub(super) fn fail<T: Scalar, R>(
        &self,
        stream: Stream,
        operation: &'static str,
        row: usize,
        pivot: T,
    ) -> Result<R> {
        let own = self.colouring.as_ref().map(|it| it.order().get(stream, row)).transpose()?;
        Err(bad_pivot(operation, own.map_or(row, |own| own as usize), pivot))
    }

    pub(super) fn order(&self) -> Result<Option<Vec<usize>>> {
        let stream = self.source.device().stream()?;
        let download = |it: &Colouring| it.order().to_vec_map(stream, |row| row as usize);
        self.colouring.as_ref().map(download).transpose()
    }

    pub(super) fn levels(&self) -> usize {
        self.lower.levels.max(self.upper.levels)
    }

    pub(super) fn describe(&self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name)
            .field("shape", &self.source.shape)
            .field("coloured", &self.colouring.is_some())
            .field("levels", &self.levels())
            .field("device", &self.source.device())
            .finish()
    }
}

/// The elements of `from`, in the order of the colouring, at the entries of a pattern. Of a
/// Hermitian matrix, only the lower triangle is read.
pub(super) fn look_up<T: Scalar>(
    stream: Stream,
    pattern: &Arc<Pattern>,
    colouring: Option<&Colouring>,
    from: &DeviceCsr<T>,
    is_hermitian: bool,
) -> Result<DeviceCsr<T>> {
    let (side, order) = (pattern.rows(), colouring.map(Colouring::order));
    assert!([pattern.shape, from.shape()] == [(side, side); 2]);
    assert!(order.is_none_or(|order| order.len() == side));
    let (mut found, tile_rows) =
        (Buffer::new(stream, pattern.entries())?, pattern.tile_rows(stream)?);
    // SAFETY: both are squares of one size, the order permutes their rows, and each entry has room.
    unsafe {
        look_up::look_up_values(
            stream.tiles(found.len()),
            pattern,
            &tile_rows,
            order,
            &from.pattern,
            &from.values,
            is_hermitian,
            &mut found,
        )
    }?;
    Ok(DeviceCsr::new(pattern.clone(), found))
}
