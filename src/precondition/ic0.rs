//! The incomplete Cholesky factorisation without fill.

use std::fmt;
use std::sync::Arc;

use num_traits::Float;

use super::colouring::Colouring;
use super::factors::{Analysis, Kind, begin_analysis, look_up};
use super::pivots::try_invert_pivots;
use super::triangular::Triangular;
use super::{LinearMap, Nature};
use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceVector, Shape};
use crate::kernels::precondition::factor::factor_cholesky;
use crate::product::Internal;
use crate::runtime::Stream;
use crate::scalar::Scalar;

const OPERATION: &str = "IC(0)";

/// Each failure doubles the shift, as in Lin and Moré's method. A positive definite matrix needs
/// less than its longest row has entries, so the limit only ends the search on others.
const FIRST_SHIFT: f64 = 1e-3;
const LARGEST_SHIFT: f64 = 1e12;

/// A pivot of so few roundings of its diagonal entry might as well be 0.
const ROUNDINGS: f64 = 4.0;

/// IC(0): a lower triangle `L` in the pattern of a symmetric or Hermitian matrix, for which `L Lᴴ`
/// equals it at every stored entry. Only the matrix's lower triangle is read.
///
/// Even a positive definite matrix can meet a pivot that is not positive. Its diagonal is then
/// enlarged until none does: see [`shift`](Self::shift).
///
/// ```
/// use gpusparse::precondition::Ic0;
/// use gpusparse::DeviceCsr;
///
/// let a = DeviceCsr::from_triplets((2, 2), &[0, 1, 1], &[0, 0, 1], &[4.0, 2.0, 10.0])?;
/// let ic = Ic0::new(&a)?;
/// assert_eq!((ic.factor().to_dense()?.to_vec()?, ic.shift()), (vec![2.0, 0.0, 1.0, 3.0], 0.0));
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct Ic0<T: Scalar> {
    analysis: Arc<Analysis>,
    factor: DeviceCsr<T>,
    shift: f64,
    lower: Triangular<T>,
    upper: Triangular<T>,
}

impl<T: Scalar> Ic0<T> {
    /// Factors `a` in its own order.
    ///
    /// # Errors
    /// [`NotSquare`](crate::Error::NotSquare), [`OutOfMemory`](crate::Error::OutOfMemory), and
    /// [`BadPivot`](crate::Error::BadPivot) for a row that no shift can mend: one whose diagonal
    /// entry is missing or not positive, or whose pivot is infinite or NaN.
    pub fn new(a: &DeviceCsr<T>) -> Result<Self> {
        let stream = begin_analysis(OPERATION, a)?;
        let analysis = Analysis::new(stream, Kind::Cholesky, a, a.lower_triangle()?, None)?;
        Self::factor_shifted(stream, analysis.into(), a)
    }

    /// Factors `a` in an [`order`](Self::order) that gives few [`levels`](Self::levels). On a GPU
    /// that is quicker to apply, but a solver tends to need more iterations. Vectors keep their
    /// order.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn coloured(a: &DeviceCsr<T>) -> Result<Self> {
        let stream = begin_analysis(OPERATION, a)?;
        let colouring = Colouring::of(stream, a)?;
        let permuted = {
            let (half, one) = (a.lower_triangle()?, T::one());
            let whole = DeviceCsr::linear_combination(one, &half, one, &half.transpose()?)?;
            colouring.permute(stream, &whole)?.lower_triangle()?
        };
        let analysis = Analysis::new(stream, Kind::Cholesky, a, permuted, Some(colouring))?;
        Self::factor_shifted(stream, analysis.into(), a)
    }

    /// Factors a matrix whose entries fit the first one's pattern, without a new analysis. The
    /// shift is found anew.
    ///
    /// # Errors
    /// As [`new`](Self::new) and [`DeviceCsr::refresh`]. They leave the old factor.
    pub fn refresh(&mut self, a: &DeviceCsr<T>) -> Result<()> {
        let stream = self.factor.begin(OPERATION)?;
        Self::factor_shifted(stream, self.analysis.clone(), a).map(|new| *self = new)
    }

    /// The factor is that of `A + shift * diag(A)`. The shift is 0 if that works, and otherwise the
    /// first of 0.001, 0.002, 0.004, .. that does.
    pub fn shift(&self) -> f64 {
        self.shift
    }

    /// `L`. It is the factor of `a.permute(&order)` if there is an order.
    pub fn factor(&self) -> &DeviceCsr<T> {
        &self.factor
    }

    /// For a [`coloured`](Self::coloured) factor, the row of the matrix that each of its rows is.
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    pub fn order(&self) -> Result<Option<Vec<usize>>> {
        self.analysis.order()
    }

    /// The [`levels`](Triangular::levels) of `L`.
    pub fn levels(&self) -> usize {
        self.analysis.levels()
    }

    fn factor_shifted(stream: Stream, analysis: Arc<Analysis>, a: &DeviceCsr<T>) -> Result<Self> {
        let given = analysis.take(stream, Kind::Cholesky, a)?;
        let (least_part, mut shift) = (ROUNDINGS * T::Real::epsilon().into(), 0.0);
        let (factor, inverses) = loop {
            // SAFETY: the analysis gives the arguments, for a lower triangle with its whole
            // diagonal.
            let (factor, roots) =
                analysis.factor(stream, &given, |launch, slices, all| unsafe {
                    factor_cholesky(launch, slices, all, 1.0 + shift, least_part)
                })?;
            let row = match try_invert_pivots(stream, &roots)? {
                Ok(inverses) => break (factor, inverses),
                Err(row) => row,
            };
            let diagonal_of = |it: &DeviceCsr<T>| it.get(row, row).map(Option::unwrap_or_default);
            let (entry, pivot) = (diagonal_of(&given)?.re_im().0, diagonal_of(&factor)?);
            if !(entry > T::real(0.0) && pivot.modulus().is_finite() && shift < LARGEST_SHIFT) {
                return analysis.fail(stream, OPERATION, row, pivot);
            }
            shift = FIRST_SHIFT.max(2.0 * shift);
        };
        let adjoint = look_up(stream, &analysis.upper.triangle.pattern, None, &factor, true)?;
        let solver = |schedule, of: &DeviceCsr<T>| {
            Triangular::with_values(stream, schedule, &of.values, Some(&inverses))
        };
        let (lower, upper) =
            (solver(&analysis.lower, &factor)?, solver(&analysis.upper, &adjoint)?);
        Ok(Self { analysis, factor, shift, lower, upper })
    }
}

impl<T: Scalar> LinearMap<T> for Ic0<T> {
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

impl<T: Scalar> fmt::Debug for Ic0<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.analysis.describe("Ic0", f)
    }
}
