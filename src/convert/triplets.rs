//! Triplets to CSR: sort, mark the first of each run of duplicates, and sum the runs.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;

use super::sum_duplicates::sum_runs;
use crate::error::{Error, Result};
use crate::formats::{
    BlockShape, Coordinates, DeviceCsr, DeviceGebsr, DeviceTriplets, DeviceVector, Offsets,
    Pattern, Shape, begin,
};
use crate::kernels::convert::triplets as kernel;
use crate::kernels::primitives::{rows, scan};
use crate::primitives::check::Checked;
use crate::primitives::{Marks, Records, Sorted, sort_programs};
use crate::runtime::{Buffer, Device, Stream};
use crate::scalar::Scalar;

/// Sorted triplets, as runs of duplicates.
struct Runs {
    /// An entry per run.
    pattern: Arc<Pattern>,
    firsts: Marks,
}

impl Coordinates {
    /// Sorts by row and column, and takes any `values` along.
    fn sort<V: Pod>(
        &self,
        stream: Stream,
        values: Option<&Buffer<V>>,
    ) -> Result<(Runs, Buffer<V>)> {
        let (shape, rows, cols) = self.parts();
        let others = [kernel::instance(), scan::instance(), rows::instance()];
        stream.preload(sort_programs::<V>(stream, rows.len()).into_iter().chain(others))?;
        let by_col =
            Records::new(cols, rows, values).start_sort(stream, shape.1)?.finish(stream)?;
        let Sorted { keys: rows, others: cols, values } = by_col.sort_by_others(stream, shape.0)?;
        let triplets = rows.len();
        // SAFETY: there is a mark per triplet. They are sorted, and the duplicates are dropped
        // next.
        let (firsts, mut pattern) = unsafe {
            let firsts = Marks::set(stream, triplets, |launch, firsts| {
                kernel::mark_distinct(launch, &rows, &cols, triplets, firsts)
            })?;
            (firsts, Pattern::from_sorted(stream, shape, &rows, cols)?)
        };
        if firsts.count() < triplets {
            pattern = firsts.gather::<V>(stream, &pattern, None)?.0;
        }
        Ok((Runs { pattern: pattern.into(), firsts }, values))
    }

    pub(super) fn to_pattern(&self, stream: Stream) -> Result<Arc<Pattern>> {
        Ok(self.sort::<u32>(stream, None)?.0.pattern)
    }

    pub(crate) fn to_csr<T: Scalar>(
        &self,
        stream: Stream,
        values: &Buffer<T>,
    ) -> Result<DeviceCsr<T>> {
        let (Runs { pattern, firsts }, mut values) = self.sort(stream, Some(values))?;
        if firsts.count() < firsts.len() {
            // SAFETY: the marks are those of runs.
            values = unsafe { sum_runs(stream, &firsts, 1, None, &values) }?;
        }
        Ok(DeviceCsr::new(pattern, values))
    }
}

impl<T: Scalar> DeviceCsr<T> {
    /// Sorts the entries and sums their duplicates, if they need it.
    pub(crate) fn from_checked(
        stream: Stream,
        entries: Checked,
        values: Buffer<T>,
    ) -> Result<Self> {
        match entries {
            Checked::Sorted(pattern) => Ok(Self::new(pattern, values)),
            Checked::Unsorted(coordinates) => coordinates.to_csr(stream, &values),
        }
    }
}

impl<T: Scalar> DeviceGebsr<T> {
    /// Sorts the blocks and sums their duplicates, if they need it.
    pub(crate) fn from_checked(
        stream: Stream,
        (shape, block): (Shape, BlockShape),
        blocks: Checked,
        values: Buffer<T>,
    ) -> Result<Self> {
        let (blocks, values) = match blocks {
            Checked::Sorted(pattern) => (pattern.into(), values),
            Checked::Unsorted(blocks) => {
                Assembly::plan(stream, &blocks)?.sum(stream, block.size(), &values)?
            }
        };
        Self::from_blocks(stream, shape, block, blocks, values)
    }
}

impl<T: Scalar> DeviceTriplets<T> {
    /// Sorts the triplets, and sums duplicates. Up to 128 in one place are added in the order in
    /// which they were given, and more in a fixed order that keeps the rounding error small.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn to_csr(&self) -> Result<DeviceCsr<T>> {
        self.coordinates.to_csr(begin("to_csr", self, self.device())?, &self.values)
    }
}

/// A plan that turns the values of fixed triplets into a matrix, without sorting again.
///
/// It gives what [`DeviceCsr::from_triplets`] gives, bit for bit. Its matrices share one pattern,
/// so a `refresh` from them compares nothing.
///
/// ```
/// use gpusparse::Assembly;
///
/// let assembly = Assembly::new((2, 2), &[1, 0, 1], &[1, 0, 1])?;
/// let mut blocks = assembly.assemble(&[1.0, 5.0, 2.0])?.to_gebsr_with((2, 2))?;
/// blocks.refresh(&assembly.assemble(&[4.0, 6.0, 4.0])?)?;
/// assert_eq!(blocks.to_sprs()?.data(), [6.0, 0.0, 0.0, 8.0]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct Assembly {
    runs: Arc<Runs>,
    /// Where each sorted triplet came from.
    origins: Arc<Offsets>,
}

impl Assembly {
    pub(crate) fn plan(stream: Stream, coordinates: &Coordinates) -> Result<Self> {
        let positions = Offsets::counting(stream, coordinates.parts().1.len())?;
        let (runs, origins) = match &positions {
            Offsets::Narrow(positions) => coordinates
                .sort(stream, Some(positions))
                .map(|(runs, it)| (runs, Offsets::Narrow(it))),
            Offsets::Wide(positions) => coordinates
                .sort(stream, Some(positions))
                .map(|(runs, it)| (runs, Offsets::Wide(it))),
        }?;
        Ok(Self { runs: runs.into(), origins: origins.into() })
    }

    /// The rows and columns of its matrices.
    pub fn shape(&self) -> (usize, usize) {
        self.runs.pattern.shape
    }

    /// Where the plan and its matrices live.
    pub fn device(&self) -> Device {
        self.runs.pattern.device()
    }

    /// The matrix for one value per triplet, in the triplets' order.
    ///
    /// # Errors
    /// [`Error::SizeMismatch`] for another number of values, and [`Error::OutOfMemory`].
    pub fn assemble<T: Scalar>(&self, values: &[T]) -> Result<DeviceCsr<T>> {
        self.assemble_vector(&DeviceVector::upload_to(&self.device(), values)?)
    }

    /// Like [`assemble`](Self::assemble), for values that are on the device already.
    ///
    /// # Errors
    /// As `assemble`, and [`Error::DeviceMismatch`].
    pub fn assemble_vector<T: Scalar>(&self, values: &DeviceVector<T>) -> Result<DeviceCsr<T>> {
        Error::check_size("the number of values", self.runs.firsts.len(), values.len())?;
        let (pattern, sums) =
            self.sum(begin("assemble", self, self.device())?, 1, &values.values)?;
        Ok(DeviceCsr::new(pattern, sums))
    }

    /// The pattern and its values, where each triplet has `width` of them.
    fn sum<T: Scalar>(
        &self,
        stream: Stream,
        width: usize,
        values: &Buffer<T>,
    ) -> Result<(Arc<Pattern>, Buffer<T>)> {
        // SAFETY: the marks are those of runs, and the origins were sorted along with them.
        let sums =
            unsafe { sum_runs(stream, &self.runs.firsts, width, Some(&self.origins), values) }?;
        Ok((self.runs.pattern.clone(), sums))
    }
}

impl fmt::Debug for Assembly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assembly")
            .field("shape", &self.shape())
            .field("triplets", &self.runs.firsts.len())
            .field("nnz", &self.runs.pattern.entries())
            .field("device", &self.device())
            .finish()
    }
}

impl Offsets {
    /// The positions from 0 to `len`. Moved along with some entries, they tell where each came
    /// from.
    pub(crate) fn counting(stream: Stream, len: usize) -> Result<Self> {
        let mut positions = Self::new(stream, len, len)?;
        // SAFETY: the tiles cover the positions.
        unsafe { kernel::count_up(stream.tiles(len), len, &mut positions) }?;
        Ok(positions)
    }
}
