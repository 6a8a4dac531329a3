//! Functions that take each element of an array on its own.

use std::sync::Arc;

use super::Coefficient;
use crate::error::Result;
use crate::kernels::dense::elementwise as kernel;
use crate::runtime::{Buffer, Launch, Stream, View, ViewMut};
use crate::scalar::Scalar;

/// What becomes of each element `x`.
#[derive(Clone, Copy)]
pub(crate) enum Map<'a, T> {
    Fill(T),
    Scale(Coefficient<'a, T>),
    Divide(T),
    Shift(T),
    Conjugate,
    Reciprocal,
    Modulus,
    Root,
    Sign,
    Least(View<'a, T>),
    Most(View<'a, T>),
    Times(View<'a, T>),
    Over(View<'a, T>),
    /// `a * other + b * x`. `other` may be null where `a` is 0.
    Axpby {
        a: Coefficient<'a, T>,
        other: View<'a, T>,
        b: Coefficient<'a, T>,
    },
}

impl<'a, T: Scalar> Map<'a, T> {
    pub(crate) fn scale(factor: T) -> Self {
        Self::Scale(Coefficient::constant(factor))
    }

    pub(crate) fn axpby(a: T, other: impl Into<View<'a, T>>, b: T) -> Self {
        Self::Axpby {
            a: Coefficient::constant(a),
            other: other.into(),
            b: Coefficient::constant(b),
        }
    }

    pub(crate) fn of(self, stream: Stream, x: &Buffer<T>) -> Result<Buffer<T>> {
        let mut y = Buffer::new(stream, x.len())?;
        // SAFETY: the launch covers `y`.
        unsafe { self.launch(stream.tiles(x.len()), x.view(), y.view_mut()) }?;
        Ok(y)
    }

    /// In place, unless others share the array.
    pub(crate) fn apply(self, stream: Stream, values: &mut Arc<Buffer<T>>) -> Result<()> {
        // SAFETY: the launch covers `y`.
        let launch = |x: View<'_, T>, y: &mut Buffer<T>| unsafe {
            self.launch(stream.tiles(y.len()), x, y.view_mut())
        };
        if matches!(self, Self::Fill(_)) || matches!(self, Self::Axpby { b, .. } if b.is_zero()) {
            return Buffer::change(values, stream, false, |y| launch(View::default(), y));
        }
        Buffer::rewrite(values, stream, launch)
    }

    /// A null `x` stands for `y`.
    ///
    /// # Safety
    /// `launch` has a group for each tile of `y`.
    pub(crate) unsafe fn launch(
        self,
        launch: Launch<'_>,
        x: View<'_, T>,
        y: ViewMut<'_, T>,
    ) -> Result<()> {
        let len = y.len();
        let other_len = match self {
            Self::Axpby { a, .. } if a.is_zero() => len,
            Self::Times(other)
            | Self::Over(other)
            | Self::Least(other)
            | Self::Most(other)
            | Self::Axpby { other, .. } => other.len(),
            _ => len,
        };
        assert!(other_len == len && [0, len].contains(&x.len()));
        // SAFETY: every array that is read has that length, which the launch covers.
        unsafe {
            match self {
                Self::Fill(value) => kernel::fill(launch, len, value, y),
                Self::Scale(factor) => kernel::scale(launch, len, x, factor, y),
                Self::Divide(divisor) => kernel::divide(launch, len, x, divisor, y),
                Self::Shift(term) => kernel::shift(launch, len, x, term, y),
                Self::Conjugate => kernel::conjugate_all(launch, len, x, y),
                Self::Reciprocal => kernel::invert(launch, len, x, y),
                Self::Modulus => kernel::take_moduli(launch, len, x, y),
                Self::Root => kernel::take_roots(launch, len, x, y),
                Self::Sign => kernel::take_signs(launch, len, x, y),
                Self::Least(other) => kernel::take_extremes(launch, len, x, other, false, y),
                Self::Most(other) => kernel::take_extremes(launch, len, x, other, true, y),
                Self::Times(other) => kernel::multiply_elements(launch, len, x, other, y),
                Self::Over(other) => kernel::divide_elements(launch, len, x, other, y),
                Self::Axpby { a, other, b } => kernel::axpby(launch, len, a, other, b, x, y),
            }
        }
    }
}
