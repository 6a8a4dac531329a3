//! Changing every element of a vector.

use super::Coefficient;
use crate::error::{Error, Result};
use crate::formats::DeviceVector;
use crate::kernels::dense::vector as kernel;
use crate::runtime::{Buffer, Launch, Stream, View, ViewMut};
use crate::scalar::Scalar;

pub(crate) fn conjugate<T: Scalar>(stream: Stream, values: &mut Buffer<T>) -> Result<()> {
    let len = if T::IS_COMPLEX { values.len() } else { 0 };
    // SAFETY: the tiles cover no more than the values.
    unsafe { kernel::conjugate_all(stream.tiles(len), len, values) }
}

/// `y = a * x + b * y`. `x` may be null where `a` is 0.
///
/// # Safety
/// `launch` has a group for each tile of `y`.
pub(crate) unsafe fn axpby<T: Scalar>(
    launch: Launch<'_>,
    (a, x): (Coefficient<'_, T>, View<'_, T>),
    (b, y): (Coefficient<'_, T>, ViewMut<'_, T>),
) -> Result<()> {
    assert!(a.is_zero() || x.len() == y.len());
    // SAFETY: both arrays have that length, which the launch covers.
    unsafe { kernel::axpby(launch, y.len(), a, x, b, y) }
}

/// Each method fails with [`Error::SizeMismatch`] or [`Error::DeviceMismatch`] if another vector
/// differs from this one in length or device, and may fail with [`Error::OutOfMemory`]. These leave
/// the vector as it was.
impl<T: Scalar> DeviceVector<T> {
    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        // SAFETY: `assign` gives the vector's length.
        self.assign("fill", &[], false, |launch, len, y| unsafe {
            kernel::fill(launch, len, value, y)
        })
    }

    /// Copies the elements of `x` into this vector.
    pub fn copy_from(&mut self, x: &Self) -> Result<()> {
        let stream = self.begin_with("copy_from", &[x])?;
        Buffer::change(&mut self.values, stream, false, |y| {
            y.view_mut().copy_from(stream, x.values.view())
        })
    }

    /// Multiplies every element by `factor`.
    pub fn scale(&mut self, factor: T) -> Result<()> {
        self.scale_with(Coefficient::constant(factor))
    }

    /// Like [`scale`](Self::scale), with a factor that may come from the device.
    pub fn scale_with(&mut self, factor: Coefficient<'_, T>) -> Result<()> {
        // SAFETY: `assign` gives the vector's length.
        self.assign("scale", &[], true, |launch, len, y| unsafe {
            kernel::scale(launch, len, factor, y)
        })
    }

    /// `self = a * x + b * self`. As in BLAS, a vector whose coefficient is 0 is not read.
    pub fn axpby(&mut self, a: T, x: &Self, b: T) -> Result<()> {
        self.axpby_with(Coefficient::constant(a), x, Coefficient::constant(b))
    }

    /// Like [`axpby`](Self::axpby), with coefficients that may come from the device.
    pub fn axpby_with(
        &mut self,
        a: Coefficient<'_, T>,
        x: &Self,
        b: Coefficient<'_, T>,
    ) -> Result<()> {
        // SAFETY: `assign` gives a launch that covers the vector.
        self.assign("axpby", &[x], !b.is_zero(), |launch, _, y| unsafe {
            axpby(launch, (a, x.values.view()), (b, y.view_mut()))
        })
    }

    /// `self[i] = a[i] * b[i]`, as a Jacobi preconditioner needs.
    pub fn assign_product(&mut self, a: &Self, b: &Self) -> Result<()> {
        // SAFETY: `assign` checks that the lengths are equal.
        self.assign("assign_product", &[a, b], false, |launch, len, y| unsafe {
            kernel::multiply_elements(launch, len, &a.values, &b.values, y)
        })
    }

    pub(super) fn begin_with(&self, operation: &str, others: &[&Self]) -> Result<Stream> {
        for other in others {
            Error::check_size("the length of the other vector", self.len(), other.len())?;
            self.device().check_same(other.device())?;
        }
        self.begin(operation)
    }

    fn assign(
        &mut self,
        operation: &str,
        others: &[&Self],
        reads: bool,
        kernel: impl FnOnce(Launch<'_>, usize, &mut Buffer<T>) -> Result<()>,
    ) -> Result<()> {
        let (stream, len) = (self.begin_with(operation, others)?, self.len());
        Buffer::change(&mut self.values, stream, reads, |y| kernel(stream.tiles(len), len, y))
    }
}
