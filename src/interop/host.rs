//! Uploading any host matrix, and moving values alone.

use crate::error::or_panic;
use crate::formats::for_each_format;
use crate::{
    Device, DeviceCsr, DeviceGebsr, DeviceHyb, DeviceVector, Error, HybWidth, Result, Scalar,
};

/// A sparse matrix in host memory that can be uploaded.
///
/// | library | types |
/// |---|---|
/// | sprs | `CsMatBase` (CSR or CSC, owned or a view, any index type), `TriMatBase` |
/// | nalgebra-sparse | `CsrMatrix`, `CscMatrix`, `CooMatrix` |
/// | faer, with that feature | `SparseRowMat`, `SparseColMat` and their `Ref` views |
///
/// Every upload is checked. Unsorted rows are sorted, and duplicates are summed in their order.
pub trait HostMatrix {
    /// The type of the values.
    type Value: Scalar;

    /// Copies the matrix to `device`.
    ///
    /// # Errors
    /// [`Error::InvalidMatrix`], [`Error::ShapeTooLarge`] and [`Error::OutOfMemory`].
    fn to_device(&self, device: &Device) -> Result<DeviceCsr<Self::Value>>;
}

impl<M: HostMatrix> HostMatrix for &M {
    type Value = M::Value;

    fn to_device(&self, device: &Device) -> Result<DeviceCsr<M::Value>> {
        M::to_device(self, device)
    }
}

for_each_format! {
    impl<T: Scalar> Matrix<T> {
        /// Copies a [`HostMatrix`] to [`Device::current`]. GEBSR and HYB pick the block shape or
        /// the width that takes the fewest bytes.
        ///
        /// # Errors
        /// As [`upload_to`](Self::upload_to), or if there is no such device.
        pub fn upload(host: &impl HostMatrix<Value = T>) -> Result<Self> {
            Self::upload_to(&Device::current()?, host)
        }

        /// Like [`upload`](Self::upload), to a given device.
        ///
        /// # Errors
        /// [`Error::InvalidMatrix`], [`Error::ShapeTooLarge`] and [`Error::OutOfMemory`].
        pub fn upload_to(device: &Device, host: &impl HostMatrix<Value = T>) -> Result<Self> {
            Self::from_uploaded(&host.to_device(device)?)
        }
    }

    /// Uploads, and panics where `upload` fails.
    impl<T: Scalar, M: HostMatrix<Value = T>> From<M> for Matrix<T> {
        #[track_caller]
        fn from(host: M) -> Self {
            or_panic(Self::upload(&host))
        }
    }
}

impl<T: Scalar> DeviceCsr<T> {
    fn from_uploaded(csr: &Self) -> Result<Self> {
        csr.to_csr()
    }

    /// Takes the values of a host matrix that has this matrix's pattern, in any form that
    /// [`upload`](Self::upload) takes. Clones keep the old values.
    ///
    /// The matrix keeps its pattern, with what earlier operations have derived from it.
    ///
    /// # Errors
    /// [`Error::PatternMismatch`] and the errors of `upload`. All leave the matrix as it was.
    pub fn update_from(&mut self, host: &impl HostMatrix<Value = T>) -> Result<()> {
        let stream = self.begin("update_from")?;
        let new = host.to_device(&self.device())?;
        self.device().check_same(new.device())?;
        if !self.pattern.equals(stream, &new.pattern)? {
            return Err(Error::PatternMismatch);
        }
        self.values = new.values;
        Ok(())
    }
}

impl<T: Scalar> DeviceGebsr<T> {
    fn from_uploaded(csr: &DeviceCsr<T>) -> Result<Self> {
        csr.to_gebsr()
    }
}

impl<T: Scalar> DeviceHyb<T> {
    fn from_uploaded(csr: &DeviceCsr<T>) -> Result<Self> {
        csr.to_hyb(HybWidth::Auto)
    }
}

macro_rules! download_values {
    ($($matrix:ident),*) => {$(
        impl<T: Scalar> $matrix<T> {
            /// Copies the values alone into `host`, in the order of [`to_parts`](Self::to_parts).
            ///
            /// # Errors
            /// [`Error::SizeMismatch`] if the slice has another length.
            pub fn download_values(&self, host: &mut [T]) -> Result<()> {
                Error::check_size("the length of the slice", self.values.len(), host.len())?;
                self.values.download(self.begin("download_values")?, host)
            }
        }
    )*};
}

download_values!(DeviceCsr, DeviceGebsr);

impl<T: Scalar> DeviceHyb<T> {
    /// Copies the values alone into `host`: those of ELL, padding included, then those of COO.
    ///
    /// # Errors
    /// [`Error::SizeMismatch`] unless the slice has `rows * width() + coo_nnz()` elements.
    pub fn download_values(&self, host: &mut [T]) -> Result<()> {
        let slots = self.ell_values.len();
        Error::check_size("the length of the slice", slots + self.coo_nnz(), host.len())?;
        let (stream, (ell, coo)) = (self.begin("download_values")?, host.split_at_mut(slots));
        self.ell_values.download(stream, ell)?;
        self.coo_values.download(stream, coo)
    }
}

/// `TryFrom` of a device matrix and of a reference to one, by a method.
macro_rules! downloads {
    ($matrix:ident: $($host:ident by $method:ident),*) => {$(
        impl<T: Scalar> TryFrom<&$matrix<T>> for $host<T> {
            type Error = Error;

            fn try_from(matrix: &$matrix<T>) -> Result<Self> {
                matrix.$method()
            }
        }

        impl<T: Scalar> TryFrom<$matrix<T>> for $host<T> {
            type Error = Error;

            fn try_from(matrix: $matrix<T>) -> Result<Self> {
                matrix.$method()
            }
        }
    )*};
}
pub(super) use downloads;

downloads!(DeviceVector: Vec by to_vec);
