//! ndarray.

use std::borrow::Cow;

use ndarray::{Array1, Array2, ArrayBase, Data, Dimension, Ix1, Ix2};

use crate::error::{Result, or_panic};
use crate::formats::{DeviceMatrix, DeviceVector, check_shape};
use crate::runtime::host_memory;
use crate::scalar::Scalar;

/// The elements in logical order. A broadcast view may have more than memory can hold.
fn row_major<T: Scalar>(
    array: &ArrayBase<impl Data<Elem = T>, impl Dimension>,
) -> Result<Cow<'_, [T]>> {
    if let Some(elements) = array.as_slice() {
        return Ok(elements.into());
    }
    let mut elements = host_memory::reserve(array.len())?;
    elements.extend(array.iter().copied());
    Ok(elements.into())
}

impl<T: Scalar> DeviceVector<T> {
    /// Copies an array or a view with any stride to [`Device::current`](crate::Device::current).
    ///
    /// # Errors
    /// As [`upload`](Self::upload).
    pub fn from_ndarray(array: &ArrayBase<impl Data<Elem = T>, Ix1>) -> Result<Self> {
        Self::upload(&row_major(array)?)
    }

    /// Downloads the vector.
    ///
    /// # Errors
    /// As [`to_vec`](Self::to_vec).
    pub fn to_ndarray(&self) -> Result<Array1<T>> {
        self.to_vec().map(Array1::from_vec)
    }
}

impl<T: Scalar> DeviceMatrix<T> {
    /// Copies an array or a view in any memory order to
    /// [`Device::current`](crate::Device::current).
    ///
    /// # Errors
    /// As [`upload`](Self::upload).
    pub fn from_ndarray(array: &ArrayBase<impl Data<Elem = T>, Ix2>) -> Result<Self> {
        let (rows, cols) = array.dim();
        check_shape("matrix", (rows, cols))?;
        match (array.as_slice(), array.t().to_slice()) {
            (None, Some(col_major)) => Self::upload((cols, rows), col_major)?.transpose(),
            _ => Self::upload((rows, cols), &row_major(array)?),
        }
    }

    /// Downloads the matrix, in row-major order.
    ///
    /// # Errors
    /// As [`to_vec`](Self::to_vec).
    pub fn to_ndarray(&self) -> Result<Array2<T>> {
        Ok(Array2::from_shape_vec(self.shape, self.to_vec()?).expect("the elements fit the shape"))
    }
}

/// Uploads, and panics where [`DeviceVector::from_ndarray`] fails.
impl<T: Scalar, S: Data<Elem = T>> From<&ArrayBase<S, Ix1>> for DeviceVector<T> {
    #[track_caller]
    fn from(array: &ArrayBase<S, Ix1>) -> Self {
        or_panic(Self::from_ndarray(array))
    }
}

/// Uploads, and panics where [`DeviceMatrix::from_ndarray`] fails.
impl<T: Scalar, S: Data<Elem = T>> From<&ArrayBase<S, Ix2>> for DeviceMatrix<T> {
    #[track_caller]
    fn from(array: &ArrayBase<S, Ix2>) -> Self {
        or_panic(Self::from_ndarray(array))
    }
}
