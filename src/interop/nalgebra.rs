//! nalgebra-sparse, and nalgebra's dense types.

use nalgebra::{DMatrix, DVector};
use nalgebra_sparse::pattern::SparsityPattern;
use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};
use sprs::CompressedStorage::{CSC, CSR};

use super::compressed;
use super::host::downloads;
use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, DeviceMatrix, DeviceTriplets, DeviceVector, for_each_format};
use crate::interop::HostMatrix;
use crate::runtime::Device;
use crate::scalar::Scalar;

impl<T: Scalar> HostMatrix for CsrMatrix<T> {
    type Value = T;

    fn to_device(&self, device: &Device) -> Result<DeviceCsr<T>> {
        compressed::upload(device, (CSR, (self.nrows(), self.ncols())), self.csr_data())
    }
}

impl<T: Scalar> HostMatrix for CscMatrix<T> {
    type Value = T;

    fn to_device(&self, device: &Device) -> Result<DeviceCsr<T>> {
        compressed::upload(device, (CSC, (self.nrows(), self.ncols())), self.csc_data())
    }
}

impl<T: Scalar> HostMatrix for CooMatrix<T> {
    type Value = T;

    fn to_device(&self, device: &Device) -> Result<DeviceCsr<T>> {
        let (rows, cols) = (self.row_indices(), self.col_indices());
        let shape = (self.nrows(), self.ncols());
        DeviceTriplets::upload_to(device, shape, rows, cols, self.values())?.to_csr()
    }
}

const IS_VALID: &str = "a device matrix is valid";

fn download<T: Scalar>(csr: &DeviceCsr<T>) -> Result<(SparsityPattern, Vec<T>)> {
    let ((rows, cols), (offsets, indices, values)) = (csr.shape(), csr.download()?);
    // SAFETY: a device matrix meets the rules of a sparsity pattern.
    let pattern =
        unsafe { SparsityPattern::from_offset_and_indices_unchecked(rows, cols, offsets, indices) };
    Ok((pattern, values))
}

for_each_format! {
    impl<T: Scalar> Matrix<T> {
        /// Downloads the entries of [`to_csr`](Self::to_csr) as an nalgebra-sparse CSR matrix.
        ///
        /// # Errors
        /// If memory runs out, or earlier work on the device failed.
        pub fn to_nalgebra(&self) -> Result<CsrMatrix<T>> {
            let (pattern, values) = download(&self.to_csr()?)?;
            Ok(CsrMatrix::try_from_pattern_and_values(pattern, values).expect(IS_VALID))
        }

        /// Like [`to_nalgebra`](Self::to_nalgebra), as CSC. The device does the transposing.
        ///
        /// # Errors
        /// As `to_nalgebra`.
        pub fn to_nalgebra_csc(&self) -> Result<CscMatrix<T>> {
            let (pattern, values) = download(&self.to_csr()?.transpose()?)?;
            Ok(CscMatrix::try_from_pattern_and_values(pattern, values).expect(IS_VALID))
        }

        /// Like [`to_nalgebra`](Self::to_nalgebra), as triplets ordered by row and column.
        ///
        /// # Errors
        /// As `to_nalgebra`.
        pub fn to_nalgebra_coo(&self) -> Result<CooMatrix<T>> {
            let (shape, (rows, cols, values)) = (self.shape(), self.to_csr()?.download_triplets()?);
            Ok(CooMatrix::try_from_triplets(shape.0, shape.1, rows, cols, values).expect(IS_VALID))
        }
    }

    downloads!(Matrix: CsrMatrix by to_nalgebra, CscMatrix by to_nalgebra_csc, CooMatrix by to_nalgebra_coo);
}

downloads!(DeviceVector: DVector by to_nalgebra);
downloads!(DeviceMatrix: DMatrix by to_nalgebra);

impl<T: Scalar> DeviceVector<T> {
    /// Downloads the vector.
    ///
    /// # Errors
    /// As [`to_vec`](Self::to_vec).
    pub fn to_nalgebra(&self) -> Result<DVector<T>> {
        self.to_vec().map(DVector::from_vec)
    }
}

/// Uploads, and panics where `DeviceVector::upload(vector.as_slice())` fails.
impl<T: Scalar> From<&DVector<T>> for DeviceVector<T> {
    #[track_caller]
    fn from(vector: &DVector<T>) -> Self {
        Self::from(vector.as_slice())
    }
}

impl<T: Scalar> DeviceMatrix<T> {
    /// Copies an nalgebra matrix to [`Device::current`].
    ///
    /// # Errors
    /// As [`upload`](Self::upload).
    pub fn from_nalgebra(matrix: &DMatrix<T>) -> Result<Self> {
        let (rows, cols) = matrix.shape();
        Self::upload((cols, rows), matrix.as_slice())?.transpose()
    }

    /// Downloads the matrix.
    ///
    /// # Errors
    /// If memory runs out, or earlier work on the device failed.
    pub fn to_nalgebra(&self) -> Result<DMatrix<T>> {
        Ok(DMatrix::from_vec(self.shape.0, self.shape.1, self.transpose()?.to_vec()?))
    }
}

/// Uploads, and panics where [`DeviceMatrix::from_nalgebra`] fails.
impl<T: Scalar> From<&DMatrix<T>> for DeviceMatrix<T> {
    #[track_caller]
    fn from(matrix: &DMatrix<T>) -> Self {
        crate::error::or_panic(Self::from_nalgebra(matrix))
    }
}
