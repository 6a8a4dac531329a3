//! Forward and backward substitution.

use std::fmt;
use std::sync::Arc;

use super::pivots::invert_pivots;
use super::schedule::{Purpose, Schedule, slice_tiles};
use super::triangle::{Side, Triangle, awaited_words, ticket_takers};
use super::{LinearMap, Nature, check_lengths};
use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, DeviceMatrix, DeviceVector, Shape, begin};
use crate::kernels::precondition::awaited::value_words;
use crate::kernels::precondition::triangular::{self as kernel, GROUP_THREADS, Sides, System};
use crate::kernels::precondition::{levels, slices};
use crate::kernels::primitives::scan;
use crate::primitives::Divisor;
use crate::primitives::sort_programs;
use crate::product::Internal;
use crate::runtime::{Buffer, Instance, Stream, View, ViewMut};
use crate::scalar::Scalar;

const OPERATION: &str = "a triangular solve";

/// The right-hand sides of one launch. Each takes a vector of scratch, and more would gain little.
const MOST_COLUMNS: usize = 32;

/// Solves systems with one triangle of a square matrix. The entries of the other are ignored.
///
/// The triangle is analysed once, into *levels* of rows that do not depend on each other. A solve
/// then takes one launch, does not wait, and gives the same bits on every run on one device. On a
/// GPU, each level adds a fraction of a microsecond to it.
///
/// ```
/// use gpusparse::solve::Triangular;
/// use gpusparse::{DeviceCsr, DeviceVector};
///
/// let a = DeviceCsr::from_triplets((2, 2), &[0, 1, 1], &[0, 0, 1], &[2.0, 1.0, 4.0])?;
/// let lower = Triangular::lower(&a)?;
/// assert_eq!(lower.solve(&DeviceVector::upload(&[2.0, 9.0])?)?.to_vec()?, [1.0, 2.0]);
/// assert_eq!(lower.levels(), 2);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct Triangular<T: Scalar> {
    pub(super) schedule: Arc<Schedule>,
    /// By slot.
    values: Arc<Buffer<T>>,
    /// By position, the inverse of the diagonal. A unit diagonal has none.
    scales: Option<Arc<Buffer<T>>>,
}

impl<T: Scalar> Triangular<T> {
    /// The entries on the diagonal and below it.
    ///
    /// # Errors
    /// [`Error::NotSquare`], [`Error::OutOfMemory`], and [`Error::BadPivot`] for the first row
    /// whose diagonal entry is missing, 0, infinite or NaN.
    pub fn lower(a: &DeviceCsr<T>) -> Result<Self> {
        Self::analyse(a, Side::Lower, false)
    }

    /// The entries on the diagonal and above it.
    ///
    /// # Errors
    /// As [`lower`](Self::lower).
    pub fn upper(a: &DeviceCsr<T>) -> Result<Self> {
        Self::analyse(a, Side::Upper, false)
    }

    /// The entries below the diagonal, and ones on it, whatever is stored there.
    ///
    /// # Errors
    /// [`Error::NotSquare`] and [`Error::OutOfMemory`].
    pub fn unit_lower(a: &DeviceCsr<T>) -> Result<Self> {
        Self::analyse(a, Side::Lower, true)
    }

    /// The entries above the diagonal, and ones on it, whatever is stored there.
    ///
    /// # Errors
    /// As [`unit_lower`](Self::unit_lower).
    pub fn unit_upper(a: &DeviceCsr<T>) -> Result<Self> {
        Self::analyse(a, Side::Upper, true)
    }

    /// The rows in the longest chain of rows that each need the one before.
    pub fn levels(&self) -> usize {
        self.schedule.levels
    }

    /// Takes the values of a matrix whose entries fit the pattern that was analysed.
    ///
    /// # Errors
    /// As [`lower`](Self::lower) and [`DeviceCsr::refresh`]. They leave the old values.
    pub fn refresh(&mut self, a: &DeviceCsr<T>) -> Result<()> {
        let (stream, pattern) = (self.begin("refresh")?, &self.schedule.triangle.pattern);
        let a = DeviceCsr::new(pattern.clone(), a.values_in(stream, pattern)?);
        let inverses = inverse_diagonal(stream, &a, self.scales.is_none())?;
        Self::with_values(stream, &self.schedule, &a.values, inverses.as_ref())
            .map(|new| *self = new)
    }

    /// The `x` for which the triangle times `x` is `b`.
    ///
    /// # Errors
    /// [`Error::SizeMismatch`], [`Error::DeviceMismatch`] and [`Error::OutOfMemory`].
    pub fn solve(&self, b: &DeviceVector<T>) -> Result<DeviceVector<T>> {
        Error::check_size("the length of b", self.rows(), b.len())?;
        self.solve_columns(b, 1)
    }

    /// The same for each column of `B`. Several take less time together than one by one.
    ///
    /// # Errors
    /// As [`solve`](Self::solve).
    pub fn solve_mat(&self, b: &DeviceMatrix<T>) -> Result<DeviceMatrix<T>> {
        Error::check_size("the number of rows of B", self.rows(), b.shape.0)?;
        DeviceMatrix::from_elements(b.shape, self.solve_columns(&b.elements, b.shape.1)?)
    }

    fn analyse(a: &DeviceCsr<T>, side: Side, is_unit: bool) -> Result<Self> {
        Error::check_square(OPERATION, a.shape())?;
        let stream = a.begin("Triangular")?;
        stream.preload(Self::programs(stream, a.shape().0))?;
        let inverses = inverse_diagonal(stream, a, is_unit)?;
        let (triangle, _) = Triangle::of(stream, &a.pattern, side)?;
        let levels = triangle.levels(stream)?;
        // SAFETY: the levels are the triangle's.
        let schedule = unsafe { Schedule::new(stream, triangle, &levels, Purpose::default()) }?;
        Self::with_values(stream, &schedule.into(), &a.values, inverses.as_ref())
    }

    /// What an analysis and a solve run.
    pub(super) fn programs(stream: Stream, rows: usize) -> impl Iterator<Item = Instance> {
        let own =
            [levels::instance(), slices::instance(), scan::instance(), kernel::instance::<T>()];
        sort_programs::<u32>(stream, rows).into_iter().chain(own)
    }

    /// `values` are those of the schedule's whole pattern, and `inverses` of its diagonal.
    pub(super) fn with_values(
        stream: Stream,
        schedule: &Arc<Schedule>,
        values: &Buffer<T>,
        inverses: Option<&Buffer<T>>,
    ) -> Result<Self> {
        let (triangle, slices) = (&schedule.triangle, schedule.slices());
        assert_eq!(values.len(), triangle.pattern.entries());
        assert!(inverses.is_none_or(|it| it.len() == triangle.rows()));
        let mut slots = Buffer::new(stream, slices.slots)?;
        let mut scales = inverses.map(|it| Buffer::new(stream, it.len())).transpose()?;
        let launch = slice_tiles(stream, slices.count);
        let new_scales = scales.as_mut().map(Buffer::view_mut).unwrap_or_default();
        // SAFETY: each entry and each slot has a value, and each row has both or neither of the
        // rest.
        unsafe {
            kernel::fill_values(launch, triangle, slices, values, inverses, &mut slots, new_scales)
        }?;
        Ok(Self { schedule: schedule.clone(), values: slots.into(), scales: scales.map(Arc::new) })
    }

    /// Overwrites `y` with `x` after a solve with each of some triangles of one size in turn.
    pub(super) fn apply_all(
        triangles: &[&Self],
        x: &DeviceVector<T>,
        y: &mut DeviceVector<T>,
    ) -> Result<()> {
        let first = triangles[0];
        assert!(triangles.iter().all(|it| it.rows() == first.rows()));
        check_lengths(first.square(), x, y)?;
        let stream = first.begin("solve")?;
        stream.device().check_same(x.device())?;
        // One array of zeros serves all, in parts that start aligned.
        let each = first.words(stream, 1).next_multiple_of(2);
        let mut words = Buffer::zeros(stream, each * triangles.len())?;
        Buffer::change(&mut y.values, stream, false, |y| {
            triangles.iter().enumerate().try_for_each(|(index, triangle)| {
                let b = if index == 0 { x.values.view() } else { View::default() };
                let sides =
                    Sides { b, x: y.view_mut(), columns: Divisor::new(1), first: 0, stride: 1 };
                let words = words.view_mut().part(index * each..(index + 1) * each);
                // SAFETY: both vectors have an element for each row, and the words are unused.
                unsafe { triangle.substitute(stream, sides, words) }
            })
        })
    }

    /// `b` has so many columns, and a row for each of the triangle's.
    fn solve_columns(&self, b: &DeviceVector<T>, stride: usize) -> Result<DeviceVector<T>> {
        let stream = self.begin("solve")?;
        stream.device().check_same(b.device())?;
        let mut x = Buffer::new(stream, b.len())?;
        // Each slice of each column may take a ticket, and those count in 31 bits.
        let most = MOST_COLUMNS.min(i32::MAX as usize / self.rows().max(1));
        for first in (0..if b.is_empty() { 0 } else { stride }).step_by(most) {
            let count = most.min(stride - first);
            let mut words = Buffer::zeros(stream, self.words(stream, count))?;
            let (b, x, columns) = (b.values.view(), x.view_mut(), Divisor::new(count));
            let sides = Sides { b, x, columns, first, stride };
            // SAFETY: the columns are inside both matrices, and the words are new.
            unsafe { self.substitute(stream, sides, words.view_mut()) }?;
        }
        Ok(DeviceVector::new(x))
    }

    fn words(&self, stream: Stream, columns: usize) -> usize {
        awaited_words(stream, self.rows() * columns * value_words::<T>())
    }

    /// # Safety
    /// The sides have a row for each of the triangle's, and as many [`words`](Self::words) as their
    /// columns take are zero.
    unsafe fn substitute(
        &self,
        stream: Stream,
        sides: Sides<'_, T>,
        words: ViewMut<'_, u64>,
    ) -> Result<()> {
        let slices = self.schedule.slices();
        let system = System {
            needs: self.schedule.needs.view(),
            values: self.values.view(),
            unknowns: self.schedule.unknowns().view(),
            scales: self.scales.as_deref().into(),
            rows: self.rows(),
        };
        let jobs = slices.count * sides.columns.value as usize;
        let launch = ticket_takers(stream, GROUP_THREADS, jobs);
        // SAFETY: passed on to the caller.
        unsafe { kernel::solve(launch, slices, system, sides, words) }
    }

    fn rows(&self) -> usize {
        self.schedule.triangle.rows()
    }

    pub(super) fn square(&self) -> Shape {
        (self.rows(), self.rows())
    }

    fn begin(&self, operation: &str) -> Result<Stream> {
        begin(operation, self, self.values.device())
    }
}

fn inverse_diagonal<T: Scalar>(
    stream: Stream,
    a: &DeviceCsr<T>,
    is_unit: bool,
) -> Result<Option<Buffer<T>>> {
    (!is_unit).then(|| invert_pivots(stream, OPERATION, &a.diagonal()?.values)).transpose()
}

/// The map is the solve, so a triangle can serve as a Gauss-Seidel preconditioner.
impl<T: Scalar> LinearMap<T> for Triangular<T> {
    fn shape(&self) -> Option<Shape> {
        Some(self.square())
    }

    fn apply(&self, x: &DeviceVector<T>, y: &mut DeviceVector<T>) -> Result<()> {
        Self::apply_all(&[self], x, y)
    }

    fn nature(&self, _: Internal) -> Nature<'_, T> {
        Nature::Repeatable
    }
}

impl<T: Scalar> fmt::Debug for Triangular<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Triangular")
            .field("side", &self.schedule.triangle.side)
            .field("rows", &self.rows())
            .field("levels", &self.levels())
            .field("device", &self.values.device())
            .finish()
    }
}
