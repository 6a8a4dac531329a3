//! The incomplete LU factorisation without fill.

use std::fmt;
use std::sync::Arc;

use super::colouring::Colouring;
use super::factors::{Analysis, Kind, begin_analysis};
use super::pivots::try_invert_pivots;
use super::triangular::Triangular;
use super::{LinearMap, Nature};
use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceVector, Shape};
use crate::kernels::precondition::factor::factor_lu;
use crate::product::Internal;
use crate::runtime::Stream;
use crate::scalar::Scalar;

const OPERATION: &str = "ILU(0)";

/// ILU(0): triangles `L` and `U` in the pattern of a matrix, whose product equals it at every
/// stored entry. Diagonal entries that the matrix lacks are added as 0. No rows are exchanged.
///
/// ```
/// use gpusparse::precondition::Ilu0;
/// use gpusparse::DeviceCsr;
///
/// let a = DeviceCsr::from_triplets((2, 2), &[0, 0, 1], &[0, 1, 0], &[2.0, 4.0, 1.0])?;
/// let (l, u) = Ilu0::new(&a)?.factors()?;
/// assert_eq!(l.to_dense()?.to_vec()?, [1.0, 0.0, 0.5, 1.0]);
/// assert_eq!(u.to_dense()?.to_vec()?, [2.0, 4.0, 0.0, -2.0]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct Ilu0<T: Scalar> {
    analysis: Arc<Analysis>,
    /// `U`, and `L` without its diagonal.
    both: DeviceCsr<T>,
    lower: Triangular<T>,
    upper: Triangular<T>,
}

impl<T: Scalar> Ilu0<T> {
    /// Factors `a` in its own order.
    ///
    /// # Errors
    /// [`NotSquare`](crate::Error::NotSquare), [`OutOfMemory`](crate::Error::OutOfMemory), and
    /// [`BadPivot`](crate::Error::BadPivot) for the first row whose pivot is 0, infinite or NaN.
    pub fn new(a: &DeviceCsr<T>) -> Result<Self> {
        let stream = begin_analysis(OPERATION, a)?;
        Self::factor(stream, Analysis::new(stream, Kind::Lu, a, a.clone(), None)?.into(), a)
    }

    /// Factors `a` in an [`order`](Self::order) that gives few [`levels`](Self::levels). On a GPU
    /// that is quicker to apply, but a solver tends to need more iterations. Vectors keep their
    /// order.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn coloured(a: &DeviceCsr<T>) -> Result<Self> {
        let stream = begin_analysis(OPERATION, a)?;
        let symmetric = DeviceCsr::linear_combination(T::one(), a, T::one(), &a.transpose()?)?;
        let colouring = Colouring::of(stream, &symmetric)?;
        drop(symmetric);
        let permuted = colouring.permute(stream, a)?;
        let analysis = Analysis::new(stream, Kind::Lu, a, permuted, Some(colouring))?;
        Self::factor(stream, analysis.into(), a)
    }

    /// Factors a matrix whose entries fit the first one's pattern, without a new analysis.
    ///
    /// # Errors
    /// As [`new`](Self::new) and [`DeviceCsr::refresh`]. They leave the old factors.
    pub fn refresh(&mut self, a: &DeviceCsr<T>) -> Result<()> {
        Self::factor(self.both.begin(OPERATION)?, self.analysis.clone(), a).map(|new| *self = new)
    }

    /// `L`, with its ones, and `U`. They are the factors of `a.permute(&order)` if there is an
    /// order.
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    pub fn factors(&self) -> Result<(DeviceCsr<T>, DeviceCsr<T>)> {
        let mut lower = self.both.lower_triangle()?;
        let mut ones = DeviceVector::zeros_on(&lower.device(), lower.shape().0)?;
        ones.fill(T::one())?;
        lower.set_diagonal(&ones)?;
        Ok((lower, self.both.upper_triangle()?))
    }

    /// For [`coloured`](Self::coloured) factors, the row of the matrix that each of their rows is.
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    pub fn order(&self) -> Result<Option<Vec<usize>>> {
        self.analysis.order()
    }

    /// The [`levels`](Triangular::levels) in which the deeper triangle is solved.
    pub fn levels(&self) -> usize {
        self.analysis.levels()
    }

    fn factor(stream: Stream, analysis: Arc<Analysis>, a: &DeviceCsr<T>) -> Result<Self> {
        let given = analysis.take(stream, Kind::Lu, a)?;
        // SAFETY: the analysis gives the arguments, for a pattern that has its whole diagonal.
        let (both, pivots) = analysis.factor(stream, &given, |launch, slices, all| unsafe {
            factor_lu(launch, slices, all)
        })?;
        let inverses = try_invert_pivots(stream, &pivots)?
            .or_else(|row| analysis.fail(stream, OPERATION, row, pivots.get(stream, row)?))?;
        let lower = Triangular::with_values(stream, &analysis.lower, &both.values, None)?;
        let upper =
            Triangular::with_values(stream, &analysis.upper, &both.values, Some(&inverses))?;
        Ok(Self { analysis, both, lower, upper })
    }
}

impl<T: Scalar> LinearMap<T> for Ilu0<T> {
    fn shape(&self) -> Option<Shape> {
        Some(self.lower.square())
    }

    fn apply(&self, x: &DeviceVector<T>, y: &mut DeviceVector<T>) -> Result<()> {
        Triangular::apply_all(&[&self.lower, &self.upper], x, y)
    }

    fn nature(&self, _: Internal) -> Nature<'_, T> {
        Nature::Repeatable
    }
}

impl<T: Scalar> fmt::Debug for Ilu0<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.analysis.describe("Ilu0", f)
    }
}
