//! Uploading any host matrix, and moving values alone.

use crate::convert::Format;
use crate::error::{Error, Result, or_panic};
use crate::formats::{DeviceCsr, DeviceVector, for_each_format};
use crate::runtime::Device;
use crate::scalar::Scalar;

/// A sparse matrix in host memory that can be uploaded.
///
/// | library | types |
/// |---|---|
/// | sprs | `CsMatBase` (CSR or CSC, owned or a view, any index type), `TriMatBase` |
/// | nalgebra-sparse | `CsrMatrix`, `CscMatrix`, `CooMatrix` |
/// | faer, with that feature | `SparseRowMat`, `SparseColMat` and their `Ref` views |
///
/// Every upload is checked. Unsorted rows are sorted, and duplicates are summed as by
/// [`DeviceTriplets::to_csr`](crate::DeviceTriplets::to_csr).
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
            Self::from_csr(&host.to_device(device)?)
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
    /// Takes the values of a host matrix in any form that [`upload`](Self::upload) takes. Its
    /// entries must all be in this matrix's pattern, and one that it lacks becomes 0. Clones keep
    /// the old values.
    ///
    /// The matrix keeps its pattern, with what earlier operations have derived from it.
    ///
    /// # Errors
    /// Those of `upload` and of [`refresh`](Self::refresh). All leave the matrix as it was.
    pub fn update_from(&mut self, host: &impl HostMatrix<Value = T>) -> Result<()> {
        self.refresh(&host.to_device(&self.device())?)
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
