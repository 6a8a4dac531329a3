//! The arithmetic operators. Each panics, at its caller's line, where its named twin fails.

use crate::formats::{DeviceMatrix, DeviceVector};

/// The operators of a type that has `linear_combination`, `axpby`, `scale`, `scaled` and `divided`.
macro_rules! operators {
    ($type:ident) => {
        const _: () = {
            use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Neg, Sub, SubAssign};

            use $crate::error::or_panic;
            use $crate::scalar::Scalar;

    operators!(@sum $type, Add::add, AddAssign::add_assign, T::one());
    operators!(@sum $type, Sub::sub, SubAssign::sub_assign, -T::one());
    operators!(@scalar $type, Mul::mul, scaled);
    operators!(@scalar $type, Div::div, divided);

            impl<T: Scalar> MulAssign<T> for $type<T> {
                #[track_caller]
                fn mul_assign(&mut self, factor: T) {
                    or_panic(self.scale(factor));
                }
            }

            impl<T: Scalar> Neg for &$type<T> {
                type Output = $type<T>;

                #[track_caller]
                fn neg(self) -> $type<T> {
                    or_panic(self.scaled(-T::one()))
                }
            }
        };
    };
    (@sum $type:ident, $trait:ident::$method:ident, $assign:ident::$assign_method:ident, $sign:expr) => {
        impl<T: Scalar> $trait for &$type<T> {
            type Output = $type<T>;

            #[track_caller]
            fn $method(self, other: Self) -> $type<T> {
                or_panic($type::linear_combination(T::one(), self, $sign, other))
            }
        }

        impl<T: Scalar> $assign<&Self> for $type<T> {
            #[track_caller]
            fn $assign_method(&mut self, other: &Self) {
                or_panic(self.axpby($sign, other, T::one()));
            }
        }
    };
    (@scalar $type:ident, $trait:ident::$method:ident, $twin:ident) => {
        impl<T: Scalar> $trait<T> for &$type<T> {
            type Output = $type<T>;

            #[track_caller]
            fn $method(self, scalar: T) -> $type<T> {
                or_panic(self.$twin(scalar))
            }
        }
    };
}
pub(crate) use operators;

operators!(DeviceVector);
operators!(DeviceMatrix);
