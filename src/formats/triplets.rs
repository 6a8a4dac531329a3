//! Unordered triplets.

use std::fmt;
use std::sync::Arc;

use super::Shape;
use crate::runtime::{Buffer, Device};
use crate::scalar::Scalar;

/// Triplets of row, column and value on a device, in any order and with any duplicates.
///
/// [`DeviceCsr::from_triplets`](crate::DeviceCsr::from_triplets) does both steps of this example
/// at once, and an [`Assembly`](crate::Assembly) suits triplets whose values change.
///
/// ```
/// use gpusparse::DeviceTriplets;
///
/// let triplets = DeviceTriplets::upload((2, 2), &[1, 0, 1], &[1, 0, 1], &[1.0, 5.0, 2.0])?;
/// assert_eq!(triplets.to_csr()?.to_sprs()?.data(), [5.0, 3.0]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct DeviceTriplets<T> {
    pub(crate) coordinates: Arc<Coordinates>,
    pub(crate) values: Arc<Buffer<T>>,
}

pub(crate) struct Coordinates {
    shape: Shape,
    rows: Buffer<u32>,
    cols: Buffer<u32>,
}

impl Coordinates {
    /// # Safety
    /// Every row and column is inside the shape.
    pub(crate) unsafe fn new(shape: Shape, rows: Buffer<u32>, cols: Buffer<u32>) -> Self {
        assert_eq!(rows.len(), cols.len());
        Self { shape, rows, cols }
    }

    pub(crate) fn parts(&self) -> (Shape, &Buffer<u32>, &Buffer<u32>) {
        (self.shape, &self.rows, &self.cols)
    }
}

impl<T: Scalar> DeviceTriplets<T> {
    /// The rows and columns of the matrix.
    pub fn shape(&self) -> (usize, usize) {
        self.coordinates.shape
    }

    /// Where the triplets live.
    pub fn device(&self) -> Device {
        self.values.device()
    }
}

impl<T: Scalar> fmt::Debug for DeviceTriplets<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceTriplets")
            .field("shape", &self.shape())
            .field("len", &self.values.len())
            .field("device", &self.device())
            .finish()
    }
}
