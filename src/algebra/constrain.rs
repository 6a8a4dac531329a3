//! Dirichlet conditions.

use sprs::SpIndex;

use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, DeviceVector};
use crate::kernels::algebra::constrain as kernel;
use crate::primitives::IndexList;
use crate::runtime::{Buffer, Device};
use crate::scalar::Scalar;

/// Values on the host or on the device: a slice, an array, a `Vec` or a [`DeviceVector`].
pub trait Values<T> {
    /// The values on `device`, unless they are on a device already.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    fn to_vector(&self, device: &Device) -> Result<DeviceVector<T>>;
}

impl<T: Scalar> Values<T> for DeviceVector<T> {
    fn to_vector(&self, _: &Device) -> Result<Self> {
        Ok(self.clone())
    }
}

impl<T: Scalar, Host: AsRef<[T]> + ?Sized> Values<T> for Host {
    fn to_vector(&self, device: &Device) -> Result<DeviceVector<T>> {
        DeviceVector::upload_to(device, self.as_ref())
    }
}

impl<T: Scalar> DeviceCsr<T> {
    /// Changes the system `self * x = b` so that `x[unknowns[k]]` is `values[k]`.
    ///
    /// The rows and columns of those unknowns become stored zeros, and their terms move into `b`.
    /// So the pattern stays, and a symmetric matrix stays symmetric. Their diagonal entries stay
    /// too, which keeps the scale of the matrix; one that is 0 becomes the mean modulus of the
    /// diagonal, or else 1. Where an unknown is listed more than once, its last value counts.
    ///
    /// ```
    /// use gpusparse::{DeviceCsr, DeviceMatrix, DeviceVector};
    ///
    /// let mut a = DeviceCsr::from_dense(&DeviceMatrix::upload((2, 2), &[2.0, -1.0, -1.0, 2.0])?)?;
    /// let mut b = DeviceVector::zeros(2)?;
    /// a.constrain(&[0], &[10.0], &mut b)?;
    /// assert_eq!(a.to_sprs()?.data(), [2.0, 0.0, 0.0, 2.0]);
    /// assert_eq!(b.to_vec()?, [20.0, 10.0]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::MissingDiagonal`] for an unknown whose row stores no diagonal entry. Also
    /// [`Error::NotSquare`], [`Error::IndexOutOfRange`], [`Error::SizeMismatch`],
    /// [`Error::DeviceMismatch`] and [`Error::OutOfMemory`]. All leave the matrix and `b` as they
    /// were.
    pub fn constrain<I: SpIndex>(
        &mut self,
        unknowns: &[I],
        values: &(impl Values<T> + ?Sized),
        b: &mut DeviceVector<T>,
    ) -> Result<()> {
        let (stream, side) =
            (self.begin("constrain")?, Error::check_square("`constrain`", self.shape())?);
        Error::check_size("the length of b", side, b.len())?;
        let list = IndexList::upload(stream, "unknown", unknowns, side)?;
        let mut given = DeviceVector::zeros_on(&self.device(), side)?;
        given.scatter_to(stream, &list, &values.to_vector(&self.device())?)?;
        self.diagonal_positions(stream, Some(&list))?
            .map_err(|row| Error::MissingDiagonal { row })?;

        let (diagonal, moved) = (self.diagonal()?, self.mul_vec(&given)?);
        let mean = diagonal.norm_1()?.into() / side as f64;
        let spare = T::from(T::real(if mean > 0.0 && mean.is_finite() { mean } else { 1.0 }));
        let (csr, tile_rows) = (&self.pattern, self.pattern.tile_rows(stream)?);
        let (mut fixed, mut cleared) =
            (Buffer::zeros(stream, side.div_ceil(32))?, Buffer::new(stream, self.nnz())?);
        // SAFETY: each unknown has a bit, and an element in each vector. The tiles cover the
        // entries.
        unsafe {
            kernel::mark_fixed::<T>(
                stream.tiles(list.len()),
                list.within(side),
                list.len(),
                &mut fixed,
            )?;
            kernel::clear_fixed(
                stream.tiles(self.nnz()),
                csr,
                &tile_rows,
                &fixed,
                spare,
                &self.values,
                &mut cleared,
            )?;
            Buffer::change(&mut b.values, stream, true, |b| {
                kernel::move_terms(
                    stream.tiles(side),
                    side,
                    &fixed,
                    &diagonal.values,
                    spare,
                    &given.values,
                    &moved.values,
                    b,
                )
            })?;
        }
        self.values = cleared.into();
        Ok(())
    }
}
