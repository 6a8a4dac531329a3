//! What the three formats have in common. Each reaches the others through CSR.

use crate::error::{Error, Result};
use crate::formats::{BlockShape, DeviceCsr, DeviceGebsr, DeviceHyb, HybWidth, for_each_format};
use crate::runtime::Buffer;
use crate::scalar::Scalar;

/// Sealed, since no other crate can name it. `for_each_format!` turns it into inherent methods.
pub(crate) trait Format<T: Scalar>: Sized {
    /// With the block shape or the width that takes the fewest bytes.
    fn from_csr(csr: &DeviceCsr<T>) -> Result<Self>;

    /// The arrays of values, in the order of the parts.
    fn value_arrays(&self) -> Vec<&Buffer<T>>;
}

impl<T: Scalar> Format<T> for DeviceCsr<T> {
    fn from_csr(csr: &Self) -> Result<Self> {
        csr.to_csr()
    }

    fn value_arrays(&self) -> Vec<&Buffer<T>> {
        vec![&self.values]
    }
}

impl<T: Scalar> Format<T> for DeviceGebsr<T> {
    fn from_csr(csr: &DeviceCsr<T>) -> Result<Self> {
        csr.to_gebsr()
    }

    fn value_arrays(&self) -> Vec<&Buffer<T>> {
        vec![&self.values]
    }
}

impl<T: Scalar> Format<T> for DeviceHyb<T> {
    fn from_csr(csr: &DeviceCsr<T>) -> Result<Self> {
        csr.to_hyb(HybWidth::Auto)
    }

    fn value_arrays(&self) -> Vec<&Buffer<T>> {
        vec![&self.ell_values, &self.coo_values]
    }
}

for_each_format! {
    impl<T: Scalar> Matrix<T> {
        /// Copies the values alone into `host`, in the order of [`to_parts`](Self::to_parts). For
        /// HYB, those of ELL, padding included, come before those of COO.
        ///
        /// # Errors
        /// [`Error::SizeMismatch`] if the slice has another length.
        pub fn download_values(&self, mut host: &mut [T]) -> Result<()> {
            let arrays = self.value_arrays();
            let len = arrays.iter().map(|array| array.len()).sum();
            Error::check_size("the length of the slice", len, host.len())?;
            let stream = self.begin("download_values")?;
            for array in arrays {
                let part;
                (part, host) = host.split_at_mut(array.len());
                array.download(stream, part)?;
            }
            Ok(())
        }
    }
}

for_each_format! {
    [DeviceGebsr, DeviceHyb]
    impl<T: Scalar> Matrix<T> {
        /// [`DeviceCsr::to_gebsr`] of the entries of [`to_csr`](Self::to_csr).
        ///
        /// # Errors
        /// [`Error::OutOfMemory`].
        pub fn to_gebsr(&self) -> Result<DeviceGebsr<T>> {
            self.to_csr()?.to_gebsr()
        }

        /// [`DeviceCsr::to_gebsr_with`] of the entries of [`to_csr`](Self::to_csr).
        ///
        /// # Errors
        /// If a side of the block is 0 or not below 2^31, or memory runs out.
        pub fn to_gebsr_with(&self, block: impl Into<BlockShape>) -> Result<DeviceGebsr<T>> {
            let block = block.into().checked()?;
            self.to_csr()?.to_gebsr_with(block)
        }

        /// [`DeviceCsr::to_hyb`] of the entries of [`to_csr`](Self::to_csr).
        ///
        /// # Errors
        /// [`Error::OutOfMemory`].
        pub fn to_hyb(&self, width: impl Into<HybWidth>) -> Result<DeviceHyb<T>> {
            self.to_csr()?.to_hyb(width)
        }
    }
}
