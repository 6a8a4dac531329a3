//! Inner products, sums, norms and extremes.

use super::DeviceScalar;
use crate::error::{Result, or_panic};
use crate::formats::{DeviceMatrix, DeviceVector};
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

    /// The sum of the elements.
    pub fn sum(&self) -> Result<T> {
        self.sum_of("sum", false)
    }

    /// The 1-norm: the sum of the moduli.
    pub fn norm_1(&self) -> Result<T::Real> {
        Ok(self.sum_of("norm_1", true)?.re_im().0)
    }

    /// The infinity norm: the largest modulus. It is NaN if an element is, and 0 if there is none.
    pub fn norm_inf(&self) -> Result<T::Real> {
        self.largest("norm_inf", 0.0).map(T::real)
    }

    /// Whether both have the same length and equal elements. As on the host, NaN equals nothing.
    /// `==` is the same, but panics on an error.
    pub fn equals(&self, x: &Self) -> Result<bool> {
        let (stream, len) = (self.begin("equals")?, self.len());
        self.device().check_same(x.device())?;
        // SAFETY: both have that length.
        let count = |unequal: &mut _| unsafe {
            kernel::count_unequal(stream.tiles(len), len, &self.values, &x.values, unequal)
        };
        Ok(len == x.len() && stream.read_back::<u64>(count)? == 0)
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
            kernel::finish_sum(stream.groups(1), &sums, count, result)
        }
    }

    fn sum_of(&self, operation: &str, of_moduli: bool) -> Result<T> {
        let stream = self.begin(operation)?;
        let Stretches { len, count } = Stretches::cover(stream, self.len(), GROUP_THREADS);
        let mut sums = Buffer::new(stream, count)?;
        // SAFETY: the stretches cover the vector, and each has its sum.
        stream.receive(|result| unsafe {
            kernel::sum_elements(
                stream.groups(count),
                self.len(),
                len,
                &self.values,
                of_moduli,
                &mut sums,
            )?;
            kernel::finish_sum(stream.groups(1), &sums, count, result)
        })
    }

    /// Of the moduli, or with a `sign` of 1 or -1, of the elements times that.
    fn largest(&self, operation: &str, sign: f64) -> Result<f64> {
        let stream = self.begin(operation)?;
        let Stretches { len, count } = Stretches::cover(stream, self.len(), GROUP_THREADS);
        let mut largest = Buffer::new(stream, count)?;
        // SAFETY: the stretches cover the vector, and each has its result.
        stream.receive(|result| unsafe {
            kernel::find_largest(
                stream.groups(count),
                self.len(),
                len,
                &self.values,
                sign,
                &mut largest,
            )?;
            kernel::finish_largest::<T>(stream.groups(1), &largest, count, result)
        })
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

/// Each is NaN if an element is, and `None` for an empty vector. It waits for the result.
impl<T: Scalar<Real = T>> DeviceVector<T> {
    /// The largest element.
    pub fn max(&self) -> Result<Option<T>> {
        (!self.is_empty()).then(|| self.largest("max", 1.0).map(T::real)).transpose()
    }

    /// The smallest element.
    pub fn min(&self) -> Result<Option<T>> {
        (!self.is_empty()).then(|| self.largest("min", -1.0).map(|it| T::real(-it))).transpose()
    }
}

impl<T: Scalar> PartialEq for DeviceVector<T> {
    #[track_caller]
    fn eq(&self, other: &Self) -> bool {
        or_panic(self.equals(other))
    }
}

impl<T: Scalar> PartialEq for DeviceMatrix<T> {
    #[track_caller]
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape && self.elements == other.elements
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
