//! Smoothing a tentative prolongator. `kernels/precondition/multigrid/smoothing.hip` has the
//! formula.

use std::sync::Arc;

use super::kept::KeptProduct;
use super::row_teams::in_teams;
use super::strength::Strength;
use crate::error::Result;
use crate::formats::{DeviceCsr, Pattern};
use crate::kernels::precondition::multigrid::smoothing as kernel;
use crate::kernels::primitives::marks;
use crate::primitives::Marks;
use crate::ranks::Part;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// What is kept of smoothing with matrices of one pattern.
#[derive(Clone, Default)]
pub(super) struct Smoothing {
    /// The entries that take part, unless all do.
    filter: Option<(Arc<Marks>, Arc<Pattern>)>,
    product: KeptProduct,
}

impl Smoothing {
    /// With a matrix's `strength`, it leaves out the links on which a row does not depend.
    pub(super) fn new<T: Scalar>(strength: Option<Strength<'_, T>>) -> Result<Self> {
        let needed = strength.map_or(Ok(None), |strength| strength.needed_entries())?;
        let filter = needed.map(|(marks, pattern)| (marks.into(), pattern.into()));
        Ok(Self { filter, ..Self::default() })
    }

    pub(super) fn apply<T: Scalar>(
        &mut self,
        stream: Stream,
        part: &Part<T>,
        tentative: &Part<T>,
    ) -> Result<Part<T>> {
        let a = &part.csr;
        let (kept, marks): (_, marks::Marks<'_>) = match &self.filter {
            Some((marks, pattern)) => {
                let values = marks.gather_runs(stream, 1, &a.values)?;
                (DeviceCsr::new(pattern.clone(), values), (&**marks).into())
            }
            None => (a.clone(), Default::default()),
        };
        let mut smoothed = self.product.of(&part.with(kept), tentative)?;
        let (p, tentative) = (&mut smoothed.csr, &tentative.csr);
        let (mut blends, tile_rows) =
            (Buffer::grid(stream, a.shape().0, 2)?, p.pattern.tile_rows(stream)?);
        let (launch, teams) = in_teams(stream, &a.pattern);
        // SAFETY: the marks cover the entries of `a`, which has the rows of the other two matrices.
        Buffer::change(&mut p.values, stream, true, |values| unsafe {
            kernel::find_blends(launch, teams, &a.values, marks, &mut blends)?;
            kernel::blend_rows(
                stream.tiles(values.len()),
                &p.pattern,
                &tile_rows,
                &blends,
                &tentative.pattern,
                &tentative.values,
                values,
            )
        })?;
        Ok(smoothed)
    }
}
