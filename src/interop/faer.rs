//! faer's sparse matrices.

use faer::Index;
use faer::sparse::{
    SparseColMat, SparseColMatRef, SparseRowMat, SparseRowMatRef, SymbolicSparseColMat,
    SymbolicSparseRowMat,
};
use sprs::CompressedStorage::{self, CSC, CSR};
use sprs::SpIndex;

use super::compressed;
use crate::error::Result;
use crate::formats::{DeviceCsr, Shape, for_each_format};
use crate::interop::HostMatrix;
use crate::runtime::Device;
use crate::runtime::host_memory::reserve;
use crate::scalar::Scalar;

/// Uploads the `rows` of a matrix, which are its columns if `storage` is CSC. They may start
/// anywhere in the arrays, and may leave gaps.
fn upload<T: Scalar, I: Index + SpIndex>(
    device: &Device,
    layout: (CompressedStorage, Shape),
    rows: SparseRowMatRef<'_, I, T>,
) -> Result<DeviceCsr<T>> {
    let (offsets, indices, values) = (rows.row_ptr(), rows.col_idx(), rows.val());
    if rows.row_nnz().is_none() {
        let used = offsets[0].index()..offsets[rows.nrows()].index();
        return compressed::upload(
            device,
            layout,
            (offsets, &indices[used.clone()], &values[used]),
        );
    }
    let entries = rows.compute_nnz();
    let mut packed: (Vec<usize>, Vec<I>, Vec<T>) =
        (reserve(offsets.len())?, reserve(entries)?, reserve(entries)?);
    packed.0.push(0);
    for row in 0..rows.nrows() {
        packed.1.extend_from_slice(&indices[rows.row_range(row)]);
        packed.2.extend_from_slice(&values[rows.row_range(row)]);
        packed.0.push(packed.1.len());
    }
    compressed::upload(device, layout, (&packed.0, &packed.1, &packed.2))
}

macro_rules! uploads {
    ($($host:ty, $storage:ident: |$matrix:ident| $rows:expr;)*) => {$(
        impl<T: Scalar, I: Index + SpIndex> HostMatrix for $host {
            type Value = T;

            fn to_device(&self, device: &Device) -> Result<DeviceCsr<T>> {
                let $matrix = self.as_ref();
                upload(device, ($storage, $matrix.shape()), $rows)
            }
        }
    )*};
}

uploads! {
    SparseRowMat<I, T>, CSR: |matrix| matrix;
    SparseRowMatRef<'_, I, T>, CSR: |matrix| matrix;
    SparseColMat<I, T>, CSC: |matrix| matrix.transpose();
    SparseColMatRef<'_, I, T>, CSC: |matrix| matrix.transpose();
}

for_each_format! {
    impl<T: Scalar> Matrix<T> {
        /// Downloads the entries of [`to_csr`](Self::to_csr) as a faer matrix, by rows.
        ///
        /// # Errors
        /// If memory runs out, or earlier work on the device failed.
        pub fn to_faer(&self) -> Result<SparseRowMat<usize, T>> {
            let ((rows, cols), (offsets, indices, values)) = (self.shape(), self.to_csr()?.download()?);
            // SAFETY: a device matrix meets faer's rules.
            let pattern = unsafe { SymbolicSparseRowMat::new_unchecked(rows, cols, offsets, None, indices) };
            Ok(SparseRowMat::new(pattern, values))
        }

        /// Like [`to_faer`](Self::to_faer), by columns. The device does the transposing.
        ///
        /// # Errors
        /// As `to_faer`.
        pub fn to_faer_csc(&self) -> Result<SparseColMat<usize, T>> {
            let (rows, cols) = self.shape();
            let (offsets, indices, values) = self.to_csr()?.transpose()?.download()?;
            // SAFETY: a device matrix meets faer's rules.
            let pattern = unsafe { SymbolicSparseColMat::new_unchecked(rows, cols, offsets, None, indices) };
            Ok(SparseColMat::new(pattern, values))
        }
    }
}
