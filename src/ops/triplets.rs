//! Triplets to CSR: sort, mark the first of each run of duplicates, and sum the runs.

use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;

use super::primitives::{Marks, NewMarks, Records};
use crate::formats::{Coordinates, Offsets, Pattern, begin};
use crate::runtime::{Buffer, Stream, kernels};
use crate::{Device, DeviceCsr, DeviceTriplets, DeviceVector, Error, Result, Scalar};

kernels! {
    TRIPLETS;
    fn mark_distinct(rows: &Buffer<i32>, cols: &Buffer<i32>, len: usize, firsts: NewMarks);
    fn count_up(len: usize, positions: &mut Offsets);
}

kernels! {
    SUM_DUPLICATES;
    fn sum_runs<T: Scalar>(
        firsts: &Marks, len: usize, width: usize, origins: Option<&Offsets>, values: &Buffer<T>,
        sums: &mut Buffer<T>,
    );
}

/// Sorted triplets, as runs of duplicates.
struct Runs {
    /// An entry per run.
    pattern: Arc<Pattern>,
    firsts: Marks,
    triplets: usize,
}

impl Runs {
    /// The sum of each run, where each triplet has `width` values and came from `origins`.
    fn sum<T: Scalar>(
        &self,
        stream: Stream,
        width: usize,
        origins: Option<&Offsets>,
        values: &Buffer<T>,
    ) -> Result<Buffer<T>> {
        assert_eq!(values.len(), self.triplets * width);
        let mut sums = Buffer::grid(stream, self.firsts.count, width)?;
        let launch = stream.tiles(values.len());
        // SAFETY: the origins are positions of triplets, and there is room for each run.
        unsafe {
            sum_runs(launch, &self.firsts, self.triplets, width, origins, values, &mut sums)
        }?;
        Ok(sums)
    }
}

impl Coordinates {
    /// The coordinates of a pattern whose rows may be unsorted.
    pub(crate) fn of(stream: Stream, pattern: &Pattern) -> Result<Self> {
        let cols = pattern.indices.duplicate(stream)?;
        Ok(Self { shape: pattern.shape, rows: pattern.entry_rows(stream)?, cols })
    }

    /// Sorts by row and column, and takes any `values` along.
    fn sort<V: Pod>(
        &self,
        stream: Stream,
        values: Option<&Buffer<V>>,
    ) -> Result<(Runs, Buffer<V>)> {
        let by_col = Records { keys: &self.cols, others: &self.rows, values }
            .start_sort(stream, self.shape.1)?
            .finish(stream)?;
        let sorted = by_col.sort_by_others(stream, self.shape.0)?;
        let (rows, cols, triplets) = (sorted.keys, sorted.others, self.rows.len());
        // SAFETY: there is a mark per triplet.
        let firsts = Marks::set(stream, triplets, |launch, firsts| unsafe {
            mark_distinct(launch, &rows, &cols, triplets, firsts)
        })?;
        let mut pattern = Pattern::from_sorted(stream, self.shape, &rows, cols)?;
        if firsts.count < triplets {
            pattern = firsts.gather::<V>(stream, &pattern, None)?.0;
        }
        Ok((Runs { pattern: pattern.into(), firsts, triplets }, sorted.values))
    }

    pub(super) fn to_pattern(&self, stream: Stream) -> Result<Arc<Pattern>> {
        Ok(self.sort::<i32>(stream, None)?.0.pattern)
    }

    pub(crate) fn to_csr<T: Scalar>(
        &self,
        stream: Stream,
        values: &Buffer<T>,
    ) -> Result<DeviceCsr<T>> {
        let (runs, mut values) = self.sort(stream, Some(values))?;
        if runs.firsts.count < runs.triplets {
            values = runs.sum(stream, 1, None, &values)?;
        }
        Ok(DeviceCsr::new(runs.pattern, values))
    }
}

impl<T: Scalar> DeviceTriplets<T> {
    /// Sorts the triplets, and sums duplicates in the order in which they were given.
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
        let len = coordinates.rows.len();
        let mut positions = Offsets::new(stream, len, len)?;
        // SAFETY: the tiles cover the positions.
        unsafe { count_up(stream.tiles(len), len, &mut positions) }?;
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
        Error::check_size("the number of values", self.runs.triplets, values.len())?;
        let (pattern, sums) =
            self.sum(begin("assemble", self, self.device())?, 1, &values.values)?;
        Ok(DeviceCsr::new(pattern, sums))
    }

    /// The pattern and its values, where each triplet has `width` of them.
    pub(crate) fn sum<T: Scalar>(
        &self,
        stream: Stream,
        width: usize,
        values: &Buffer<T>,
    ) -> Result<(Arc<Pattern>, Buffer<T>)> {
        Ok((self.runs.pattern.clone(), self.runs.sum(stream, width, Some(&self.origins), values)?))
    }
}

impl fmt::Debug for Assembly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assembly")
            .field("shape", &self.shape())
            .field("triplets", &self.runs.triplets)
            .field("nnz", &self.runs.pattern.entries())
            .field("device", &self.device())
            .finish()
    }
}
