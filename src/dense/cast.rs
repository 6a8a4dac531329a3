//! From one type of value to another.

use std::any::type_name;

use crate::error::{Error, Result};
use crate::formats::{DeviceMatrix, DeviceVector};
use crate::kernels::dense::cast::{self as kernel, NewNumbers, Numbers};
use crate::primitives::first_fault;
use crate::runtime::{Buffer, Variable};
use crate::scalar::Scalar;

fn parts_of<T: Scalar>() -> usize {
    1 + usize::from(T::IS_COMPLEX)
}

fn is_single<T: Scalar>() -> bool {
    size_of::<T::Real>() == size_of::<f32>()
}

impl<T: Scalar> DeviceVector<T> {
    /// The elements as another type of value, rounded to the nearest.
    ///
    /// ```
    /// use gpusparse::{Complex32, DeviceVector};
    ///
    /// let z = DeviceVector::upload(&[0.1_f64])?.cast::<Complex32>()?;
    /// assert_eq!(z.to_vec()?, [Complex32::new(0.1, 0.0)]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::LossyCast`] for a finite value that single precision cannot hold, and for an
    /// imaginary part that a real type cannot: [`real_part`](Self::real_part) drops those.
    pub fn cast<U: Scalar>(&self) -> Result<DeviceVector<U>> {
        let (cast, lossy) = self.parts::<U>("cast", 0, 2)?;
        let may_lose = (T::IS_COMPLEX && !U::IS_COMPLEX) || (is_single::<U>() && !is_single::<T>());
        match first_fault(if may_lose { lossy.get(self.device().stream()?)? } else { 0 }) {
            None => Ok(cast),
            Some(position) => Err(Error::LossyCast { position, to: type_name::<U>() }),
        }
    }

    /// The real parts.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn real_part(&self) -> Result<DeviceVector<T::Real>> {
        Ok(self.parts("real_part", 0, 1)?.0)
    }

    /// The imaginary parts, which are 0 for a real type.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn imaginary_part(&self) -> Result<DeviceVector<T::Real>> {
        Ok(self.parts("imaginary_part", 1, 1)?.0)
    }

    /// So many parts of each element, from the `first` on, and the kernel's report of a loss.
    fn parts<U: Scalar>(
        &self,
        operation: &str,
        first: usize,
        parts: usize,
    ) -> Result<(DeviceVector<U>, Variable<u64>)> {
        let (stream, len) = (self.begin(operation)?, self.len());
        let mut lossy = Variable::zero(stream)?;
        if let Some(same) =
            (self as &dyn std::any::Any).downcast_ref::<DeviceVector<U>>().filter(|_| first == 0)
        {
            return Ok((same.clone(), lossy));
        }
        let mut cast = Buffer::<U>::new(stream, len)?;
        let mut from = Numbers { parts: parts_of::<T>(), ..Numbers::default() };
        let mut to = NewNumbers { parts: parts_of::<U>(), ..NewNumbers::default() };
        match is_single::<T>() {
            true => from.singles = self.values.view().cast(),
            false => from.doubles = self.values.view().cast(),
        }
        match is_single::<U>() {
            true => to.singles = cast.view_mut().cast(),
            false => to.doubles = cast.view_mut().cast(),
        }
        // SAFETY: both arrays have `len` values of so many parts.
        unsafe { kernel::cast(stream.tiles(len), len, from, first, parts, to, &mut lossy) }?;
        Ok((DeviceVector::new(cast), lossy))
    }
}

impl<T: Scalar> DeviceMatrix<T> {
    /// The elements as another type of value.
    ///
    /// # Errors
    /// As [`DeviceVector::cast`].
    pub fn cast<U: Scalar>(&self) -> Result<DeviceMatrix<U>> {
        DeviceMatrix::from_elements(self.shape, self.elements.cast()?)
    }
}
