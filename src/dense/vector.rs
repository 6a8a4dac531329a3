//! The arithmetic of vectors and dense matrices, element by element.

use std::sync::Arc;

use super::{Coefficient, Map};
use crate::error::{Error, Result};
use crate::formats::{DeviceMatrix, DeviceVector};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// Each method fails with [`Error::SizeMismatch`] or [`Error::DeviceMismatch`] if another vector
/// differs from this one in length or device, and may fail with [`Error::OutOfMemory`]. These leave
/// the vector as it was.
///
/// ```
/// use gpusparse::DeviceVector;
///
/// let (x, y) = (DeviceVector::upload(&[9.0, 16.0])?, DeviceVector::upload(&[1.0, 2.0])?);
/// let mut z = &x.sqrt()? - &y;
/// z.div_elementwise_in_place(&y)?;
/// assert_eq!(z.to_vec()?, [2.0, 1.0]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
impl<T: Scalar> DeviceVector<T> {
    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.map("fill", &[], Map::Fill(value))
    }

    /// Copies the elements of `x` into this vector.
    pub fn copy_from(&mut self, x: &Self) -> Result<()> {
        let stream = self.begin_with("copy_from", &[x])?;
        // Copying from a clone would move this vector out of the memory that it may have adopted.
        if Arc::ptr_eq(&self.values, &x.values) {
            return Ok(());
        }
        Buffer::change(&mut self.values, stream, false, |y| {
            y.view_mut().copy_from(stream, x.values.view())
        })
    }

    /// Multiplies every element by `factor`.
    pub fn scale(&mut self, factor: T) -> Result<()> {
        self.map("scale", &[], Map::scale(factor))
    }

    pub(crate) fn divide(&mut self, divisor: T) -> Result<()> {
        self.map("divide", &[], Map::Divide(divisor))
    }

    /// Like [`scale`](Self::scale), with a factor that may come from the device.
    pub fn scale_with(&mut self, factor: Coefficient<'_, T>) -> Result<()> {
        self.map("scale", &[], Map::Scale(factor))
    }

    /// Adds `term` to every element.
    pub fn shift(&mut self, term: T) -> Result<()> {
        self.map("shift", &[], Map::Shift(term))
    }

    /// `self = a * x + b * self`. As in BLAS, a vector whose coefficient is 0 is not read.
    /// `self += &x` and `self -= &x` are the same, but panic on an error.
    pub fn axpby(&mut self, a: T, x: &Self, b: T) -> Result<()> {
        self.map("axpby", &[x], Map::axpby(a, &x.values, b))
    }

    /// Like [`axpby`](Self::axpby), with coefficients that may come from the device.
    pub fn axpby_with(
        &mut self,
        a: Coefficient<'_, T>,
        x: &Self,
        b: Coefficient<'_, T>,
    ) -> Result<()> {
        self.map("axpby", &[x], Map::Axpby { a, other: x.values.view(), b })
    }

    /// `alpha * x + beta * y`, in a new vector. `&x + &y` and `&x - &y` are the same, but panic on
    /// an error.
    pub fn linear_combination(alpha: T, x: &Self, beta: T, y: &Self) -> Result<Self> {
        x.mapped("linear_combination", &[y], Map::axpby(beta, &y.values, alpha))
    }

    /// `factor * self`, in a new vector. `&x * factor` and `-&x` are the same, but panic on an
    /// error.
    pub fn scaled(&self, factor: T) -> Result<Self> {
        self.mapped("scaled", &[], Map::scale(factor))
    }

    /// `self / divisor`, in a new vector. `&x / divisor` is the same, but panics on an error.
    pub fn divided(&self, divisor: T) -> Result<Self> {
        self.mapped("divided", &[], Map::Divide(divisor))
    }

    /// `self[i] = a[i] * b[i]`, as a Jacobi preconditioner needs.
    pub fn assign_product(&mut self, a: &Self, b: &Self) -> Result<()> {
        let (stream, map) =
            (self.begin_with("assign_product", &[a, b])?, Map::Times(b.values.view()));
        // SAFETY: the launch covers the vector.
        Buffer::change(&mut self.values, stream, false, |y| unsafe {
            map.launch(stream.tiles(y.len()), a.values.view(), y.view_mut())
        })
    }

    /// `self[i] * x[i]`.
    pub fn mul_elementwise(&self, x: &Self) -> Result<Self> {
        self.mapped("mul_elementwise", &[x], Map::Times(x.values.view()))
    }

    /// [`mul_elementwise`](Self::mul_elementwise), in place.
    pub fn mul_elementwise_in_place(&mut self, x: &Self) -> Result<()> {
        self.map("mul_elementwise", &[x], Map::Times(x.values.view()))
    }

    /// `self[i] / x[i]`.
    pub fn div_elementwise(&self, x: &Self) -> Result<Self> {
        self.mapped("div_elementwise", &[x], Map::Over(x.values.view()))
    }

    /// [`div_elementwise`](Self::div_elementwise), in place.
    pub fn div_elementwise_in_place(&mut self, x: &Self) -> Result<()> {
        self.map("div_elementwise", &[x], Map::Over(x.values.view()))
    }

    /// `1 / self[i]`.
    pub fn reciprocal(&self) -> Result<Self> {
        self.mapped("reciprocal", &[], Map::Reciprocal)
    }

    /// [`reciprocal`](Self::reciprocal), in place.
    pub fn reciprocal_in_place(&mut self) -> Result<()> {
        self.map("reciprocal", &[], Map::Reciprocal)
    }

    /// The square roots. That of a negative real number is NaN, and that of a complex one has no
    /// negative real part.
    pub fn sqrt(&self) -> Result<Self> {
        self.mapped("sqrt", &[], Map::Root)
    }

    /// [`sqrt`](Self::sqrt), in place.
    pub fn sqrt_in_place(&mut self) -> Result<()> {
        self.map("sqrt", &[], Map::Root)
    }

    /// The complex conjugates.
    pub fn conjugate(&self) -> Result<Self> {
        self.mapped("conjugate", &[], Map::Conjugate)
    }

    /// [`conjugate`](Self::conjugate), in place.
    pub fn conjugate_in_place(&mut self) -> Result<()> {
        self.map("conjugate", &[], Map::Conjugate)
    }

    /// The absolute values, computed without overflow.
    pub fn modulus(&self) -> Result<DeviceVector<T::Real>> {
        self.mapped("modulus", &[], Map::Modulus)?.real_part()
    }

    /// [`modulus`](Self::modulus), in place.
    pub fn modulus_in_place(&mut self) -> Result<()> {
        self.map("modulus", &[], Map::Modulus)
    }

    pub(super) fn begin_with(&self, operation: &str, others: &[&Self]) -> Result<Stream> {
        for other in others {
            Error::check_size("the length of the other vector", self.len(), other.len())?;
            self.device().check_same(other.device())?;
        }
        self.begin(operation)
    }

    fn mapped(&self, operation: &str, others: &[&Self], map: Map<'_, T>) -> Result<Self> {
        map.of(self.begin_with(operation, others)?, &self.values).map(Self::new)
    }

    fn map(&mut self, operation: &str, others: &[&Self], map: Map<'_, T>) -> Result<()> {
        map.apply(self.begin_with(operation, others)?, &mut self.values)
    }
}

/// For real values. An element of the result is NaN where one of an operand is.
impl<T: Scalar<Real = T>> DeviceVector<T> {
    /// 1 or -1 for each element, as [`f64::signum`] gives it.
    pub fn signs(&self) -> Result<Self> {
        self.mapped("signs", &[], Map::Sign)
    }

    /// The smaller of `self[i]` and `x[i]`.
    pub fn min_elementwise(&self, x: &Self) -> Result<Self> {
        self.mapped("min_elementwise", &[x], Map::Least(x.values.view()))
    }

    /// The larger of `self[i]` and `x[i]`.
    pub fn max_elementwise(&self, x: &Self) -> Result<Self> {
        self.mapped("max_elementwise", &[x], Map::Most(x.values.view()))
    }
}

/// Each method is that of [`DeviceVector`], and fails with [`Error::ShapeMismatch`] for matrices of
/// different shapes.
impl<T: Scalar> DeviceMatrix<T> {
    /// Multiplies every element by `factor`.
    pub fn scale(&mut self, factor: T) -> Result<()> {
        self.elements.scale(factor)
    }

    pub(crate) fn divide(&mut self, divisor: T) -> Result<()> {
        self.elements.divide(divisor)
    }

    /// `self = a * x + b * self`.
    pub fn axpby(&mut self, a: T, x: &Self, b: T) -> Result<()> {
        Error::check_shapes("add", self.shape, x.shape, self.shape == x.shape)?;
        self.elements.axpby(a, &x.elements, b)
    }

    /// `alpha * x + beta * y`, in a new matrix.
    pub fn linear_combination(alpha: T, x: &Self, beta: T, y: &Self) -> Result<Self> {
        Error::check_shapes("add", x.shape, y.shape, x.shape == y.shape)?;
        Self::from_elements(
            x.shape,
            DeviceVector::linear_combination(alpha, &x.elements, beta, &y.elements)?,
        )
    }

    /// `factor * self`, in a new matrix.
    pub fn scaled(&self, factor: T) -> Result<Self> {
        Self::from_elements(self.shape, self.elements.scaled(factor)?)
    }

    /// `self / divisor`, in a new matrix.
    pub fn divided(&self, divisor: T) -> Result<Self> {
        Self::from_elements(self.shape, self.elements.divided(divisor)?)
    }
}
