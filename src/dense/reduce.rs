//! Inner products and norms.

use super::DeviceScalar;
use crate::error::Result;
use crate::formats::DeviceVector;
use crate::kernels::dense::reduce::{self as kernel, GROUP_THREADS};
use crate::primitives::Stretches;
use crate::runtime::{Buffer, Stream, ViewMut};
use crate::scalar::Scalar;

/// Each method sums in double precision and in a fixed order. It fails with
/// [`Error::SizeMismatch`](crate::Error::SizeMismatch) or
/// [`Error::DeviceMismatch`](crate::Error::DeviceMismatch) if another vector differs from this one
/// in length or device.
impl<T: Scalar> DeviceVector<T> {
    /// The sum of `self[i] * x[i]`, with no conjugation. This waits for the result.
    pub fn dot(&self, x: &Self) -> Result<T> {
        let stream = self.begin_with("dot", &[x])?;
        stream.receive(|result| self.inner_product(stream, x, false, result))
    }

    /// The sum of `conj(self[i]) * x[i]`: the inner product of complex vectors. For real ones it
    /// equals [`dot`](Self::dot).
    pub fn dotc(&self, x: &Self) -> Result<T> {
        let stream = self.begin_with("dotc", &[x])?;
        stream.receive(|result| self.inner_product(stream, x, true, result))
    }

    /// The Euclidean norm, with no overflow or underflow on the way. This waits for the result.
    pub fn norm(&self) -> Result<T::Real> {
        let stream = self.begin("norm")?;
        Ok(stream.receive(|result| self.euclidean_norm(stream, result))?.re_im().0)
    }

    /// Like [`dotc`](Self::dotc), but leaves the result on the device, and so does not wait.
    pub fn dotc_on_device(&self, x: &Self) -> Result<DeviceScalar<T>> {
        let stream = self.begin_with("dotc", &[x])?;
        on_device(stream, |result| self.inner_product(stream, x, true, result))
    }

    /// Like [`norm`](Self::norm), but leaves the result on the device, and so does not wait.
    pub fn norm_on_device(&self) -> Result<DeviceScalar<T>> {
        let stream = self.begin("norm")?;
        on_device(stream, |result| self.euclidean_norm(stream, result))
    }

    fn inner_product(
        &self,
        stream: Stream,
        x: &Self,
        conjugates: bool,
        result: ViewMut<'_, T>,
    ) -> Result<()> {
        assert_eq!((self.len(), result.len()), (x.len(), 1));
        let Stretches { len, count } = Stretches::cover(stream, self.len(), GROUP_THREADS);
        let (mut sums, launch) = (Buffer::new(stream, count)?, stream.groups(count));
        // SAFETY: the stretches cover both vectors, and each has its sums.
        unsafe {
            kernel::dot(launch, self.len(), len, &self.values, conjugates, &x.values, &mut sums)?;
            kernel::finish_dot(stream.groups(1), &sums, count, result)
        }
    }

    fn euclidean_norm(&self, stream: Stream, result: ViewMut<'_, T>) -> Result<()> {
        assert_eq!(result.len(), 1);
        let Stretches { len, count } = Stretches::cover(stream, self.len(), GROUP_THREADS);
        let mut sums = Buffer::new(stream, count)?;
        // SAFETY: the stretches cover the vector, and each has its sums.
        unsafe {
            kernel::sum_squares(stream.groups(count), self.len(), len, &self.values, &mut sums)?;
            kernel::finish_norm(stream.groups(1), &sums, count, result)
        }
    }
}

fn on_device<T: Scalar>(
    stream: Stream,
    reduce: impl FnOnce(ViewMut<'_, T>) -> Result<()>,
) -> Result<DeviceScalar<T>> {
    let mut result = Buffer::new(stream, 1)?;
    reduce(result.view_mut())?;
    Ok(DeviceScalar(DeviceVector::new(result)))
}
