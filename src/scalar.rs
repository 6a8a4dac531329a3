//! The four value types.

use std::fmt::{Debug, Display, LowerExp};
use std::iter::Sum;
use std::ops::{Div, Mul, Neg};

use bytemuck::Pod;
use num_complex::{Complex32, Complex64};
use num_traits::{Float, FromPrimitive, NumAssign};

/// A value type of device matrices and vectors: `f32`, `f64`, [`Complex32`] or [`Complex64`].
///
/// The bounds let generic code do arithmetic and write a tolerance:
///
/// ```
/// use gpusparse::Scalar;
///
/// fn is_close<T: Scalar>(a: T, b: T) -> bool {
///     (a - b).modulus() <= T::real(1e-6)
/// }
/// assert!(is_close(1.0_f32, 1.0 + 1e-7));
/// ```
pub trait Scalar:
    sealed::Sealed
    + Pod
    + Default
    + Debug
    + Display
    + Send
    + Sync
    + NumAssign
    + FromPrimitive
    + Sum
    + Neg<Output = Self>
    + From<<Self as Scalar>::Real>
    + Mul<<Self as Scalar>::Real, Output = Self>
    + Div<<Self as Scalar>::Real, Output = Self>
{
    /// The type of magnitudes and tolerances: `f32` or `f64`.
    type Real: Scalar<Real = Self::Real> + Float + LowerExp + From<f32> + Into<f64>;

    /// The single-precision type of this kind: `f32` or [`Complex32`].
    type Single: Scalar<Real = f32>;

    /// Whether the type has an imaginary part.
    const IS_COMPLEX: bool;

    /// The [`Real`](Self::Real) nearest to `value`.
    fn real(value: f64) -> Self::Real;

    /// The number `re + im i`. A real type ignores `im`.
    fn from_re_im(re: Self::Real, im: Self::Real) -> Self;

    /// The real and the imaginary part. The imaginary part of a real type is 0.
    fn re_im(self) -> (Self::Real, Self::Real);

    /// The complex conjugate; a real value itself.
    fn conjugated(self) -> Self {
        let (re, im) = self.re_im();
        Self::from_re_im(re, -im)
    }

    /// The absolute value, computed without overflow.
    fn modulus(self) -> Self::Real {
        let (re, im) = self.re_im();
        re.hypot(im)
    }
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! real_and_complex {
    ($real:ty, $complex:ty) => {
        impl sealed::Sealed for $real {}
        impl Scalar for $real {
            type Real = $real;
            type Single = f32;
            const IS_COMPLEX: bool = false;

            fn real(value: f64) -> $real {
                value as $real
            }
            fn from_re_im(re: $real, _im: $real) -> Self {
                re
            }
            fn re_im(self) -> ($real, $real) {
                (self, 0.0)
            }
        }

        impl sealed::Sealed for $complex {}
        impl Scalar for $complex {
            type Real = $real;
            type Single = Complex32;
            const IS_COMPLEX: bool = true;

            fn real(value: f64) -> $real {
                value as $real
            }
            fn from_re_im(re: $real, im: $real) -> Self {
                Self::new(re, im)
            }
            fn re_im(self) -> ($real, $real) {
                (self.re, self.im)
            }
        }
    };
}

real_and_complex!(f32, Complex32);
real_and_complex!(f64, Complex64);
