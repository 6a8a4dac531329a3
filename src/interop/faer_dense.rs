//! faer's dense matrices and columns.

use std::borrow::Cow;

use faer::col::AsColRef;
use faer::mat::AsMatRef;
use faer::{Col, ColRef, Mat, MatRef};

use super::host::downloads;
use crate::error::{Error, Result, or_panic};
use crate::formats::{DeviceMatrix, DeviceVector, Shape, check_shape};
use crate::runtime::{Device, host_memory};
use crate::scalar::Scalar;

/// The columns, one after the other. A view that repeats itself may have more elements than memory
/// can hold.
fn col_major<T: Scalar>(matrix: MatRef<'_, T>) -> Result<Cow<'_, [T]>> {
    let as_slice = |col| matrix.col(col).try_as_col_major().map(|it| it.as_slice());
    if matrix.ncols() == 1
        && let Some(elements) = as_slice(0)
    {
        return Ok(elements.into());
    }
    let mut elements = host_memory::reserve(matrix.nrows() * matrix.ncols())?;
    for col in 0..matrix.ncols() {
        match as_slice(col) {
            Some(column) => elements.extend_from_slice(column),
            None => elements.extend(matrix.col(col).iter()),
        }
    }
    Ok(elements.into())
}

/// Reads the host's memory in its own order, and leaves any transposing to the device.
pub(super) fn upload<T: Scalar>(device: &Device, matrix: MatRef<'_, T>) -> Result<DeviceMatrix<T>> {
    let (rows, cols) = matrix.shape();
    check_shape("matrix", (rows, cols))?;
    if cols == 1 {
        DeviceMatrix::upload_to(device, (rows, cols), &col_major(matrix)?)
    } else if matrix.col_stride().unsigned_abs() < matrix.row_stride().unsigned_abs() {
        DeviceMatrix::upload_to(device, (rows, cols), &col_major(matrix.transpose())?)
    } else {
        DeviceMatrix::upload_to(device, (cols, rows), &col_major(matrix)?)?.transpose()
    }
}

/// faer's constructors would panic instead.
fn out_of_memory<T>((rows, cols): Shape) -> Error {
    let bytes = rows as u128 * cols as u128 * size_of::<T>() as u128;
    Error::OutOfMemory { device: "host".into(), bytes }
}

impl<T: Scalar> DeviceVector<T> {
    /// Copies a faer column, or a view with any stride, to [`Device::current`].
    ///
    /// # Errors
    /// As [`upload`](Self::upload).
    pub fn from_faer(column: impl AsColRef<T = T, Rows = usize>) -> Result<Self> {
        Self::upload(&col_major(column.as_col_ref().as_mat())?)
    }

    /// Downloads the vector.
    ///
    /// # Errors
    /// As [`to_vec`](Self::to_vec).
    pub fn to_faer(&self) -> Result<Col<T>> {
        let (elements, mut column) = (self.to_vec()?, Col::from_fn(0, |_| T::zero()));
        column.try_reserve(self.len()).map_err(|_| out_of_memory::<T>((self.len(), 1)))?;
        column.resize_with(self.len(), |row| elements[row]);
        Ok(column)
    }
}

impl<T: Scalar> DeviceMatrix<T> {
    /// Copies a faer matrix, or a view with any strides, to [`Device::current`].
    ///
    /// ```
    /// use gpusparse::DeviceMatrix;
    ///
    /// let host = faer::mat![[1.0, 2.0], [3.0, 4.0]];
    /// assert_eq!(DeviceMatrix::from_faer(host.transpose())?.to_vec()?, [1.0, 3.0, 2.0, 4.0]);
    /// assert_eq!(DeviceMatrix::from_faer(&host)?.to_faer()?, host);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`upload`](Self::upload).
    pub fn from_faer(matrix: impl AsMatRef<T = T, Rows = usize, Cols = usize>) -> Result<Self> {
        upload(&Device::current()?, matrix.as_mat_ref())
    }

    /// Downloads the matrix.
    ///
    /// # Errors
    /// If memory runs out, or earlier work on the device failed.
    pub fn to_faer(&self) -> Result<Mat<T>> {
        let ((rows, cols), col_major) = (self.shape, self.transpose()?.to_vec()?);
        let mut matrix = Mat::new();
        matrix.try_reserve(rows, cols).map_err(|_| out_of_memory::<T>(self.shape))?;
        matrix.resize_with(rows, cols, |row, col| col_major[col * rows + row]);
        Ok(matrix)
    }
}

macro_rules! uploads {
    ($dense:ident: $($host:ty),*) => {$(
        /// Uploads, and panics where [`from_faer`](Self::from_faer) fails.
        impl<T: Scalar> From<$host> for $dense<T> {
            #[track_caller]
            fn from(host: $host) -> Self {
                or_panic(Self::from_faer(host))
            }
        }
    )*};
}

uploads!(DeviceVector: &Col<T>, ColRef<'_, T>);
uploads!(DeviceMatrix: &Mat<T>, MatRef<'_, T>);
downloads!(DeviceVector: Col by to_faer);
downloads!(DeviceMatrix: Mat by to_faer);
