//! sprs.

use std::ops::Deref;

use sprs::CompressedStorage::{self, CSC, CSR};
use sprs::{CsMat, CsMatBase, CsMatI, SpIndex, TriMat, TriMatBase};

use super::compressed::{self, check_fits};
use super::host::downloads;
use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, DeviceTriplets, for_each_format};
use crate::interop::HostMatrix;
use crate::runtime::Device;
use crate::scalar::Scalar;

impl<T, I, P, Offsets, Indices, Values> HostMatrix for CsMatBase<T, I, Offsets, Indices, Values, P>
where
    T: Scalar,
    I: SpIndex,
    P: SpIndex,
    Offsets: Deref<Target = [P]>,
    Indices: Deref<Target = [I]>,
    Values: Deref<Target = [T]>,
{
    type Value = T;

    fn to_device(&self, device: &Device) -> Result<DeviceCsr<T>> {
        let arrays = (self.indptr().into_raw_storage(), self.indices(), self.data());
        compressed::upload(device, (self.storage(), self.shape()), arrays)
    }
}

impl<T, I, Indices, Values> HostMatrix for TriMatBase<Indices, Values>
where
    T: Scalar,
    I: SpIndex,
    Indices: Deref<Target = [I]>,
    Values: Deref<Target = [T]>,
{
    type Value = T;

    fn to_device(&self, device: &Device) -> Result<DeviceCsr<T>> {
        let (rows, cols) = (self.row_inds(), self.col_inds());
        DeviceTriplets::upload_to(device, self.shape(), rows, cols, self.data())?.to_csr()
    }
}

fn download<T: Scalar, I: SpIndex, P: SpIndex>(
    csr: &DeviceCsr<T>,
    storage: CompressedStorage,
) -> Result<CsMatI<T, I, P>> {
    let outer = if storage == CSR { csr.clone() } else { csr.transpose()? };
    // sprs also counts the offsets themselves in their type.
    check_fits::<P>(outer.shape().0 + 1)?;
    let (offsets, indices, values) = outer.download()?;
    // SAFETY: a device matrix meets sprs's rules, and its sizes fit the index types.
    Ok(unsafe { CsMatI::new_unchecked(storage, csr.shape(), offsets, indices, values) })
}

for_each_format! {
    impl<T: Scalar> Matrix<T> {
        /// Downloads the entries of [`to_csr`](Self::to_csr) as an sprs CSR matrix. For other index
        /// types than `usize`, use `CsMatI::try_from(&matrix)`.
        ///
        /// # Errors
        /// If memory runs out, or earlier work on the device failed.
        pub fn to_sprs(&self) -> Result<CsMat<T>> {
            self.try_into()
        }

        /// Like [`to_sprs`](Self::to_sprs), in CSC storage. The device does the transposing.
        ///
        /// # Errors
        /// As `to_sprs`.
        pub fn to_sprs_csc(&self) -> Result<CsMat<T>> {
            download(&self.to_csr()?, CSC)
        }

        /// Like [`to_sprs`](Self::to_sprs), as triplets ordered by row and column.
        ///
        /// # Errors
        /// As `to_sprs`.
        pub fn to_sprs_triplets(&self) -> Result<TriMat<T>> {
            let (rows, cols, values) = self.to_csr()?.download_triplets()?;
            Ok(TriMat::from_triplets(self.shape(), rows, cols, values))
        }
    }

    impl<T: Scalar, I: SpIndex, P: SpIndex> TryFrom<&Matrix<T>> for CsMatI<T, I, P> {
        type Error = Error;

        fn try_from(matrix: &Matrix<T>) -> Result<Self> {
            download(&matrix.to_csr()?, CSR)
        }
    }

    impl<T: Scalar, I: SpIndex, P: SpIndex> TryFrom<Matrix<T>> for CsMatI<T, I, P> {
        type Error = Error;

        fn try_from(matrix: Matrix<T>) -> Result<Self> {
            Self::try_from(&matrix)
        }
    }

    downloads!(Matrix: TriMat by to_sprs_triplets);
}
