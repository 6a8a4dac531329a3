//! An order of the unknowns in which triangles have few levels.

use super::triangle::{Side, Triangle};
use crate::error::Result;
use crate::formats::{DeviceCsr, Offsets};
use crate::kernels::precondition::colours::{self as kernel, COLOURS, GROUP_THREADS};
use crate::primitives::{IndexList, Records};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// A permutation that lists the rows colour by colour.
pub(super) struct Colouring {
    order: Buffer<u32>,
}

impl Colouring {
    /// Greedy, in the rows' own order. That finds the two colours of a five- or seven-point
    /// stencil, which a random order would miss. Rows are neighbours by the entries below the
    /// diagonal.
    pub(super) fn of<T: Scalar>(stream: Stream, a: &DeviceCsr<T>) -> Result<Self> {
        let (triangle, _) = Triangle::of(stream, &a.pattern, Side::Lower)?;
        let (count, (launch, mut marks)) =
            (triangle.rows(), triangle.start_marking(stream, GROUP_THREADS)?);
        let (mut colours, mut rows) = (Buffer::new(stream, count)?, Buffer::new(stream, count)?);
        // SAFETY: each array has an element for each row, and the marks have their zeros.
        unsafe {
            kernel::find_colours(launch, &triangle, &mut marks)?;
            kernel::list_colours(stream.tiles(count), &marks, count, &mut colours, &mut rows)
        }?;
        let records = Records::<u32>::new(&colours, &rows, None);
        Ok(Self { order: records.start_sort(stream, COLOURS)?.finish(stream)?.others })
    }

    pub(super) fn order(&self) -> &Buffer<u32> {
        &self.order
    }

    pub(super) fn permute<T: Scalar>(
        &self,
        stream: Stream,
        a: &DeviceCsr<T>,
    ) -> Result<DeviceCsr<T>> {
        let list = Offsets::Narrow(self.order.duplicate(stream)?.cast());
        // SAFETY: the order is a permutation.
        a.permute_by(stream, &unsafe { IndexList::new(list, self.order.len()) })
    }
}
