//! Dense matrices.

use std::fmt;

use super::{DeviceVector, Shape, check_shape};
use crate::error::{Error, Result};
use crate::runtime::Device;
use crate::scalar::Scalar;

/// A dense matrix on a device, stored row by row. Rows and columns are below 2^31.
///
/// A clone shares the storage until one of the two is changed.
///
/// ```
/// use gpusparse::{DeviceCsr, DeviceMatrix};
///
/// let a = DeviceCsr::from_triplets((2, 2), &[0, 1], &[1, 0], &[1.0, 1.0])?;
/// let x = DeviceMatrix::upload((2, 2), &[1.0, 2.0, 3.0, 4.0])?;
/// assert_eq!(a.mul_mat(&x)?.to_vec()?, [3.0, 4.0, 1.0, 2.0]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct DeviceMatrix<T> {
    pub(crate) shape: Shape,
    pub(crate) elements: DeviceVector<T>,
}

impl<T: Scalar> DeviceMatrix<T> {
    /// Copies the rows of a matrix, one after the other, to [`Device::current`].
    ///
    /// # Errors
    /// As [`upload_to`](Self::upload_to), or if there is no such device.
    pub fn upload(shape: (usize, usize), row_major: &[T]) -> Result<Self> {
        Self::upload_to(&Device::current()?, shape, row_major)
    }

    /// Copies the rows of a matrix, one after the other, to `device`.
    ///
    /// # Errors
    /// If the slice does not fit the shape, the shape is too large, or memory runs out.
    pub fn upload_to(device: &Device, shape: (usize, usize), row_major: &[T]) -> Result<Self> {
        Error::check_size("the length of the slice", element_count(shape)?, row_major.len())?;
        Ok(Self { shape, elements: DeviceVector::upload_to(device, row_major)? })
    }

    /// A matrix of zeros on [`Device::current`].
    ///
    /// # Errors
    /// As [`zeros_on`](Self::zeros_on), or if there is no such device.
    pub fn zeros(shape: (usize, usize)) -> Result<Self> {
        Self::zeros_on(&Device::current()?, shape)
    }

    /// A matrix of zeros on `device`.
    ///
    /// # Errors
    /// If the shape is too large, or memory runs out.
    pub fn zeros_on(device: &Device, shape: (usize, usize)) -> Result<Self> {
        Ok(Self { shape, elements: DeviceVector::zeros_on(device, element_count(shape)?)? })
    }

    /// The rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// Where the matrix lives.
    pub fn device(&self) -> Device {
        self.elements.device()
    }

    /// Copies the rows, one after the other, to a new `Vec`.
    ///
    /// # Errors
    /// If the host is out of memory, or earlier work on the device failed.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.elements.to_vec()
    }

    /// Copies the rows, one after the other, into `row_major`.
    ///
    /// # Errors
    /// [`Error::SizeMismatch`] if the slice does not fit the shape.
    pub fn download(&self, row_major: &mut [T]) -> Result<()> {
        self.elements.download(row_major)
    }

    /// Copies the rows, one after the other, from `row_major`.
    ///
    /// # Errors
    /// As [`DeviceVector::copy_from_slice`].
    pub fn copy_from_slice(&mut self, row_major: &[T]) -> Result<()> {
        self.elements.copy_from_slice(row_major)
    }

    /// The matrix whose rows, one after the other, are `elements`. Nothing is copied.
    ///
    /// # Errors
    /// If the vector does not fit the shape, or the shape is too large.
    pub fn from_elements(shape: (usize, usize), elements: DeviceVector<T>) -> Result<Self> {
        Error::check_size("the length of the vector", element_count(shape)?, elements.len())?;
        Ok(Self { shape, elements })
    }

    /// The rows, one after the other. This gives a matrix every operation of a vector, such as its
    /// Frobenius norm.
    pub fn elements(&self) -> &DeviceVector<T> {
        &self.elements
    }
}

fn element_count(shape: Shape) -> Result<usize> {
    check_shape("matrix", shape)?;
    Ok(shape.0 * shape.1)
}

impl<T: Scalar> fmt::Debug for DeviceMatrix<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceMatrix")
            .field("shape", &self.shape)
            .field("device", &self.device())
            .field("values", &format_args!("{}", self.elements.first_values()))
            .finish()
    }
}
