//! Scalars that stay on the device, so that an iteration need not wait for them.

use std::fmt;
use std::ops::Neg;

use crate::error::Result;
use crate::formats::DeviceVector;
use crate::kernels::dense::elementwise as kernel;
use crate::runtime::Device;
use crate::scalar::Scalar;

/// One number on a device, such as an inner product that the host has not waited for.
///
/// A step of steepest descent, `x += (r . r) / (r . Ar) * r`, is queued without any wait:
///
/// ```
/// use gpusparse::algebra::Coefficient;
/// use gpusparse::{DeviceCsr, DeviceVector};
///
/// let a = DeviceCsr::from_triplets((2, 2), &[0, 1], &[0, 1], &[2.0, 2.0])?;
/// let (r, mut x) = (DeviceVector::upload(&[4.0, 6.0])?, DeviceVector::zeros(2)?);
/// let (rr, rar) = (r.dotc_on_device(&r)?, r.dotc_on_device(&a.mul_vec(&r)?)?);
/// x.axpby_with(Coefficient::ratio(&rr, &rar), &r, Coefficient::constant(1.0))?;
/// assert_eq!((x.to_vec()?, rr.get()?), (vec![2.0, 3.0], 52.0));
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct DeviceScalar<T>(pub(super) DeviceVector<T>);

impl<T: Scalar> DeviceScalar<T> {
    /// Waits for the number.
    ///
    /// # Errors
    /// If earlier work on the device failed.
    pub fn get(&self) -> Result<T> {
        self.0.values.get(self.0.begin("get")?, 0)
    }

    /// Where the number lives.
    pub fn device(&self) -> Device {
        self.0.device()
    }
}

impl<T: Scalar> fmt::Debug for DeviceScalar<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceScalar").field("device", &self.device()).finish()
    }
}

/// A factor that a kernel works out from [`DeviceScalar`]s as it starts. `-` negates it.
#[derive(Clone, Copy)]
pub struct Coefficient<'a, T> {
    factor: T,
    times: Option<&'a DeviceScalar<T>>,
    over: Option<&'a DeviceScalar<T>>,
}

impl<'a, T: Scalar> Coefficient<'a, T> {
    /// A number that the host knows.
    pub fn constant(factor: T) -> Self {
        Self { factor, times: None, over: None }
    }

    /// The number that `scalar` holds.
    pub fn of(scalar: &'a DeviceScalar<T>) -> Self {
        Self { times: Some(scalar), ..Self::constant(T::one()) }
    }

    /// One over the number that `scalar` holds.
    pub fn inverse(scalar: &'a DeviceScalar<T>) -> Self {
        Self { over: Some(scalar), ..Self::constant(T::one()) }
    }

    /// The quotient of two numbers on the device.
    pub fn ratio(numerator: &'a DeviceScalar<T>, denominator: &'a DeviceScalar<T>) -> Self {
        Self { over: Some(denominator), ..Self::of(numerator) }
    }

    /// Whether the host can tell that this is 0.
    pub(super) fn is_zero(&self) -> bool {
        self.factor.is_zero()
    }
}

impl<T: Scalar> Neg for Coefficient<'_, T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self { factor: -self.factor, ..self }
    }
}

impl<T: Scalar> fmt::Debug for Coefficient<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { factor, times, over } = self;
        f.debug_struct("Coefficient")
            .field("factor", factor)
            .field("times", times)
            .field("over", over)
            .finish()
    }
}

impl<'a, T: Scalar> From<Coefficient<'a, T>> for kernel::Coefficient<'a, T> {
    fn from(Coefficient { factor, times, over }: Coefficient<'a, T>) -> Self {
        let view = |scalar: Option<&'a DeviceScalar<T>>| scalar.map(|it| &*it.0.values).into();
        let (re, im) = factor.re_im();
        Self { re: re.into(), im: im.into(), times: view(times), over: view(over) }
    }
}
