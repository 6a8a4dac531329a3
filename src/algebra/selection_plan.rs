//! Repeating a selection for new values.

use std::fmt;
use std::ops::RangeBounds;
use std::sync::Arc;

use sprs::SpIndex;

use crate::dense::gather;
use crate::error::Result;
use crate::formats::{DeviceCsr, Offsets, Pattern};
use crate::primitives::IndexList;
use crate::scalar::Scalar;

/// Where each entry of a selection comes from, for selecting again from new values.
///
/// Each constructor plans the method of [`DeviceCsr`] that has its name, and fails as that does.
/// The results share one pattern. The plan keeps that of the source alive.
///
/// ```
/// use gpusparse::DeviceCsr;
/// use gpusparse::algebra::SelectionPlan;
///
/// let a = DeviceCsr::from_triplets((2, 2), &[0, 0, 1], &[0, 1, 1], &[1.0, 2.0, 3.0])?;
/// let plan = SelectionPlan::permute(&a, &[1, 0])?;
/// assert_eq!(plan.apply(&(&a * 10.0))?.to_sprs()?.data(), [30.0, 20.0, 10.0]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct SelectionPlan {
    source: Arc<Pattern>,
    selected: Arc<Pattern>,
    origins: Arc<IndexList>,
}

/// Runs a selection on a matrix whose values are the bits of their own positions. That takes one
/// call for each width of positions, since a closure cannot be generic.
macro_rules! plan {
    ($a:ident.$($selection:tt)+) => {{
        let (source, stream) = ($a.pattern.clone(), $a.begin("plan")?);
        let (selected, origins) = match Offsets::counting(stream, source.entries())? {
            Offsets::Narrow(positions) => {
                let DeviceCsr { pattern, values } = DeviceCsr::<f32>::new(source.clone(), positions.cast()).$($selection)+?;
                (pattern, Offsets::Narrow(values.duplicate(stream)?.cast()))
            }
            Offsets::Wide(positions) => {
                let DeviceCsr { pattern, values } = DeviceCsr::<f64>::new(source.clone(), positions.cast()).$($selection)+?;
                (pattern, Offsets::Wide(values.duplicate(stream)?.cast()))
            }
        };
        // SAFETY: a selection only moves values, so each is still a position in the source.
        let origins = unsafe { IndexList::new(origins, source.entries()) }.into();
        Ok(Self { source, selected, origins })
    }};
}

#[allow(missing_docs, reason = "the type's docs cover its constructors")]
impl SelectionPlan {
    pub fn select<T: Scalar, I: SpIndex>(a: &DeviceCsr<T>, rows: &[I], cols: &[I]) -> Result<Self> {
        plan!(a.select(rows, cols))
    }

    pub fn select_rows<T: Scalar, I: SpIndex>(a: &DeviceCsr<T>, rows: &[I]) -> Result<Self> {
        plan!(a.select_rows(rows))
    }

    pub fn permute<T: Scalar, I: SpIndex>(a: &DeviceCsr<T>, order: &[I]) -> Result<Self> {
        plan!(a.permute(order))
    }

    pub fn submatrix<T: Scalar>(
        a: &DeviceCsr<T>,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> Result<Self> {
        plan!(a.submatrix(rows, cols))
    }

    pub fn lower_triangle<T: Scalar>(a: &DeviceCsr<T>) -> Result<Self> {
        plan!(a.lower_triangle())
    }

    pub fn upper_triangle<T: Scalar>(a: &DeviceCsr<T>) -> Result<Self> {
        plan!(a.upper_triangle())
    }

    pub fn transpose<T: Scalar>(a: &DeviceCsr<T>) -> Result<Self> {
        plan!(a.transpose())
    }

    /// The selection from `a`. For a matrix that shares the planned pattern, this does not wait.
    ///
    /// # Errors
    /// As [`DeviceCsr::refresh`], unless the entries of `a` fit the planned pattern.
    pub fn apply<T: Scalar>(&self, a: &DeviceCsr<T>) -> Result<DeviceCsr<T>> {
        let stream = self.source.device().stream()?;
        let values = gather(stream, &self.origins, &*a.values_in(stream, &self.source)?)?;
        Ok(DeviceCsr::new(self.selected.clone(), values))
    }
}

impl fmt::Debug for SelectionPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.selected.describe("SelectionPlan", f)
    }
}
