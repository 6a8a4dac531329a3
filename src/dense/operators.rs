//! The arithmetic operators. Each panics, at its caller's line, where its named twin fails.

use crate::formats::{DeviceMatrix, DeviceVector};

/// The operators of a type that has `linear_combination`, `axpby`, `scale`, `scaled`, `divide` and
/// `divided`. An operand may be owned, so that `&m + &k * dt` needs no brackets.
macro_rules! operators {
    ($type:ident) => {
        const _: () = {
            use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

            use num_complex::{Complex32, Complex64};
            use $crate::error::or_panic;
            use $crate::scalar::Scalar;

            operators!(@sum $type, Add::add, AddAssign::add_assign, T::one());
            operators!(@sum $type, Sub::sub, SubAssign::sub_assign, -T::one());
            operators!(@scalar $type: $type<T>, &$type<T>);
            operators!(@scalar_first $type: f32, f64, Complex32, Complex64);

            impl<T: Scalar> MulAssign<T> for $type<T> {
                #[track_caller]
                fn mul_assign(&mut self, factor: T) {
                    or_panic(self.scale(factor));
                }
            }

            impl<T: Scalar> DivAssign<T> for $type<T> {
                #[track_caller]
                fn div_assign(&mut self, divisor: T) {
                    or_panic(self.divide(divisor));
                }
            }
        };
    };
    (@sum $type:ident, $trait:ident::$method:ident, $assign:ident::$assign_method:ident, $sign:expr) => {
        operators!(@pair $type, $trait::$method, $sign, &$type<T>, &$type<T>);
        operators!(@pair $type, $trait::$method, $sign, &$type<T>, $type<T>);
        operators!(@pair $type, $trait::$method, $sign, $type<T>, &$type<T>);
        operators!(@pair $type, $trait::$method, $sign, $type<T>, $type<T>);

        impl<T: Scalar> $assign<&Self> for $type<T> {
            #[track_caller]
            fn $assign_method(&mut self, other: &Self) {
                or_panic(self.axpby($sign, other, T::one()));
            }
        }
    };
    (@pair $type:ident, $trait:ident::$method:ident, $sign:expr, $left:ty, $right:ty) => {
        impl<T: Scalar> $trait<$right> for $left {
            type Output = $type<T>;

            #[track_caller]
            fn $method(self, other: $right) -> $type<T> {
                or_panic($type::linear_combination(T::one(), &self, $sign, &other))
            }
        }
    };
    (@scalar $type:ident: $($operand:ty),*) => {$(
        impl<T: Scalar> Mul<T> for $operand {
            type Output = $type<T>;

            #[track_caller]
            fn mul(self, factor: T) -> $type<T> {
                or_panic(self.scaled(factor))
            }
        }

        impl<T: Scalar> Div<T> for $operand {
            type Output = $type<T>;

            #[track_caller]
            fn div(self, divisor: T) -> $type<T> {
                or_panic(self.divided(divisor))
            }
        }

        impl<T: Scalar> Neg for $operand {
            type Output = $type<T>;

            #[track_caller]
            fn neg(self) -> $type<T> {
                or_panic(self.scaled(-T::one()))
            }
        }
    )*};
    (@scalar_first $type:ident: $($scalar:ty),*) => {$(
        impl Mul<&$type<Self>> for $scalar {
            type Output = $type<Self>;

            #[track_caller]
            fn mul(self, operand: &$type<Self>) -> $type<Self> {
                operand * self
            }
        }
    )*};
}
pub(crate) use operators;

operators!(DeviceVector);
operators!(DeviceMatrix);
