//! argmin-math's traits, for the real types that argmin's solvers take.
//!
//! The traits cannot return an error, so each method panics where the one that it calls fails.

use argmin_math::{
    ArgminAdd, ArgminConj, ArgminDiv, ArgminDot, ArgminL1Norm, ArgminL2Norm, ArgminMinMax,
    ArgminMul, ArgminScaledAdd, ArgminScaledSub, ArgminSignum, ArgminSub, ArgminZeroLike,
};

use crate::error::{Result, or_panic};
use crate::formats::{
    DeviceCsr, DeviceGebsr, DeviceHyb, DeviceMatrix, DeviceVector, for_each_format,
};
use crate::product::{MixedPrecision, Optimized};
use crate::scalar::Scalar;

/// Implements traits of one method each, for vectors of `f32` and of `f64`. `T` stands for that
/// type.
macro_rules! for_real_vectors {
    ($($trait:ty { fn $method:ident $parameters:tt -> $output:ty = $result:expr })*) => {
        for_real_vectors!(@for f32 $(, $trait, $method, $parameters, $output, $result)*);
        for_real_vectors!(@for f64 $(, $trait, $method, $parameters, $output, $result)*);
    };
    (@for $real:ty $(, $trait:ty, $method:ident, $parameters:tt, $output:ty, $result:expr)*) => {
        const _: () = {
            type T = $real;
            $(impl $trait for DeviceVector<T> {
                #[track_caller]
                fn $method $parameters -> $output {
                    or_panic($result)
                }
            })*
        };
    };
}

for_real_vectors! {
    ArgminAdd<Self, Self> { fn add(&self, x: &Self) -> Self = self.plus_multiple(1.0, x) }
    ArgminSub<Self, Self> { fn sub(&self, x: &Self) -> Self = self.plus_multiple(-1.0, x) }
    ArgminMul<Self, Self> { fn mul(&self, x: &Self) -> Self = self.mul_elementwise(x) }
    ArgminDiv<Self, Self> { fn div(&self, x: &Self) -> Self = self.div_elementwise(x) }

    ArgminAdd<T, Self> { fn add(&self, term: &T) -> Self = self.shifted(*term) }
    ArgminSub<T, Self> { fn sub(&self, term: &T) -> Self = self.shifted(-term) }
    ArgminMul<T, Self> { fn mul(&self, factor: &T) -> Self = self.scaled(*factor) }
    ArgminDiv<T, Self> { fn div(&self, divisor: &T) -> Self = self.divided(*divisor) }

    // One pass each. With `ArgminMul` for a scalar on the left, which no solver asks for,
    // argmin-math would impose its own two, of two passes each.
    ArgminScaledAdd<Self, T, Self> {
        fn scaled_add(&self, factor: &T, x: &Self) -> Self = self.plus_multiple(*factor, x)
    }
    ArgminScaledSub<Self, T, Self> {
        fn scaled_sub(&self, factor: &T, x: &Self) -> Self = self.plus_multiple(-factor, x)
    }

    ArgminDot<Self, T> { fn dot(&self, x: &Self) -> T = self.dotc(x) }
    ArgminL1Norm<T> { fn l1_norm(&self) -> T = self.norm_1() }
    ArgminL2Norm<T> { fn l2_norm(&self) -> T = self.norm() }
    ArgminSignum { fn signum(self) -> Self = self.signs() }
    ArgminConj { fn conj(&self) -> Self = Ok(self.clone()) }
    ArgminZeroLike { fn zero_like(&self) -> Self = Self::zeros_on(&self.device(), self.len()) }
}

impl<T: Scalar<Real = T>> ArgminMinMax for DeviceVector<T> {
    #[track_caller]
    fn min(x: &Self, y: &Self) -> Self {
        or_panic(x.min_elementwise(y))
    }

    #[track_caller]
    fn max(x: &Self, y: &Self) -> Self {
        or_panic(x.max_elementwise(y))
    }
}

for_each_format! {
    [DeviceCsr, DeviceGebsr, DeviceHyb, Optimized, MixedPrecision, DeviceMatrix]
    /// The product with a vector. It panics where `mul_vec` fails.
    impl<T: Scalar> ArgminDot<DeviceVector<T>, DeviceVector<T>> for Matrix<T> {
        #[track_caller]
        fn dot(&self, x: &DeviceVector<T>) -> DeviceVector<T> {
            or_panic(self.mul_vec(x))
        }
    }
}

impl<T: Scalar> DeviceVector<T> {
    fn plus_multiple(&self, factor: T, x: &Self) -> Result<Self> {
        Self::linear_combination(T::one(), self, factor, x)
    }

    fn shifted(&self, term: T) -> Result<Self> {
        let mut shifted = self.clone();
        shifted.shift(term).map(|()| shifted)
    }
}
