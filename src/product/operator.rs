//! The products that every format offers.

use std::ops::Mul;
use std::rc::Rc;
use std::sync::Arc;

use super::mixed::MixedPrecision;
use super::operands::{Multiply, Product, Step};
use crate::error::{Error, Result, or_panic};
use crate::formats::{
    DeviceCsr, DeviceGebsr, DeviceHyb, DeviceMatrix, DeviceVector, Shape, for_each_format,
};
use crate::product::Optimized;
use crate::runtime::{Batch, Buffer, Device, Stream, View};
use crate::scalar::Scalar;

/// A sparse matrix in any format, so that a solver is written once.
///
/// A product gives the same bits on every run on one device. As in BLAS, `beta = 0` overwrites `y`
/// without reading it, and `alpha = 0` reads neither the matrix nor `x`. The two factors are
/// applied once, to each row's finished sum.
///
/// After its first call on a matrix, `spmv` does not wait, and takes any scratch from the pool. It
/// copies a `y` that a clone shares, as in this example.
///
/// ```
/// use gpusparse::{DeviceCsr, DeviceVector, Operator, Result};
///
/// fn residual(a: &impl Operator<f64>, x: &DeviceVector<f64>, b: &DeviceVector<f64>) -> Result<f64> {
///     let mut r = b.clone();
///     a.spmv(-1.0, x, 1.0, &mut r)?;
///     r.norm()
/// }
///
/// let a = DeviceCsr::from(sprs::CsMat::eye(2));
/// let (x, b) = (DeviceVector::upload(&[1.0, 1.0])?, DeviceVector::upload(&[4.0, 5.0])?);
/// assert_eq!(residual(&a, &x, &b)?, 5.0);
/// assert_eq!(residual(&a.to_gebsr_with((2, 2))?, &x, &b)?, 5.0);
/// # Ok::<(), gpusparse::Error>(())
/// ```
///
/// # Errors
/// Each product fails with [`Error::SizeMismatch`] or [`Error::DeviceMismatch`] if an operand does
/// not fit the matrix, and may fail with [`Error::OutOfMemory`]. These leave `y` as it was.
pub trait Operator<T: Scalar> {
    /// The rows and columns.
    fn shape(&self) -> (usize, usize);

    /// Where the matrix lives.
    fn device(&self) -> Device;

    /// The main diagonal, with 0 where nothing is stored.
    fn diagonal(&self) -> Result<DeviceVector<T>>;

    /// `y = alpha * A * x + beta * y`.
    fn spmv(&self, alpha: T, x: &DeviceVector<T>, beta: T, y: &mut DeviceVector<T>) -> Result<()>;

    /// `Y = alpha * A * X + beta * Y`.
    fn spmm(&self, alpha: T, x: &DeviceMatrix<T>, beta: T, y: &mut DeviceMatrix<T>) -> Result<()>;

    /// `A * x`, in a new vector.
    fn mul_vec(&self, x: &DeviceVector<T>) -> Result<DeviceVector<T>> {
        let mut y = DeviceVector::zeros_on(&self.device(), self.shape().0)?;
        self.spmv(T::one(), x, T::zero(), &mut y)?;
        Ok(y)
    }

    /// `A * X`, in a new matrix.
    fn mul_mat(&self, x: &DeviceMatrix<T>) -> Result<DeviceMatrix<T>> {
        let mut y = DeviceMatrix::zeros_on(&self.device(), (self.shape().0, x.shape().1))?;
        self.spmm(T::one(), x, T::zero(), &mut y)?;
        Ok(y)
    }

    /// For this crate's own formats, a way to their entries.
    #[doc(hidden)]
    fn own_entries(&self, _: Internal) -> Option<ToCsr<'_, T>> {
        None
    }
}

/// No caller can name this, and so none can call or override a method that takes it.
#[derive(Clone, Copy)]
pub struct Internal;

type ToCsr<'a, T> = Box<dyn Fn() -> Result<DeviceCsr<T>> + 'a>;

/// The product with operands of `cols` columns, whose sizes fit `shape`.
pub(crate) fn multiply<T: Scalar>(
    stream: Stream,
    (matrix, shape): (&dyn Multiply<T>, Shape),
    cols: usize,
    (alpha, x): (T, &DeviceVector<T>),
    (beta, y): (T, &mut DeviceVector<T>),
    step: Option<Step<'_, T>>,
) -> Result<()> {
    stream.device().check_same(x.device())?;
    Buffer::change(&mut y.values, stream, !beta.is_zero() && step.is_none(), |y| {
        Batch::run(stream, |batch| {
            let (x, y) = (x.values.view(), y.view_mut());
            let mut product = Product { stream, batch, shape, cols, alpha, x, beta, y, step };
            if alpha.is_zero() || product.y.len() == 0 {
                return product.finish_with(View::default());
            }
            matrix.multiply(&mut product)
        })
    })
}

for_each_format! {
    [DeviceCsr, DeviceGebsr, DeviceHyb, Optimized, MixedPrecision]
    impl<T: Scalar> Matrix<T> {
        /// `y = alpha * A * x + beta * y`.
        ///
        /// # Errors
        /// See [`Operator`].
        pub fn spmv(
            &self,
            alpha: T,
            x: &DeviceVector<T>,
            beta: T,
            y: &mut DeviceVector<T>,
        ) -> Result<()> {
            let shape = self.shape();
            Error::check_size("the length of x", shape.1, x.len())?;
            Error::check_size("the length of y", shape.0, y.len())?;
            multiply(self.begin("spmv")?, (self, shape), 1, (alpha, x), (beta, y), None)
        }

        /// `Y = alpha * A * X + beta * Y`.
        ///
        /// # Errors
        /// See [`Operator`].
        pub fn spmm(
            &self,
            alpha: T,
            x: &DeviceMatrix<T>,
            beta: T,
            y: &mut DeviceMatrix<T>,
        ) -> Result<()> {
            let (shape, cols) = (self.shape(), x.shape.1);
            Error::check_size("the number of rows of X", shape.1, x.shape.0)?;
            Error::check_size("the number of rows of Y", shape.0, y.shape.0)?;
            Error::check_size("the number of columns of Y", cols, y.shape.1)?;
            let (x, y) = ((alpha, &x.elements), (beta, &mut y.elements));
            multiply(self.begin("spmm")?, (self, shape), cols, x, y, None)
        }

        /// `A * x`, in a new vector. `&a * &x` is the same, but panics on an error.
        ///
        /// # Errors
        /// See [`Operator`].
        pub fn mul_vec(&self, x: &DeviceVector<T>) -> Result<DeviceVector<T>> {
            let mut y = DeviceVector::unset(self.device(), self.shape().0)?;
            self.spmv(T::one(), x, T::zero(), &mut y)?;
            Ok(y)
        }

        /// `A * X`, in a new matrix. `&a * &x` is the same, but panics on an error.
        ///
        /// # Errors
        /// See [`Operator`].
        pub fn mul_mat(&self, x: &DeviceMatrix<T>) -> Result<DeviceMatrix<T>> {
            let shape = (self.shape().0, x.shape.1);
            let elements = Buffer::grid(self.device().stream()?, shape.0, shape.1)?;
            let mut y = DeviceMatrix { shape, elements: DeviceVector::new(elements) };
            self.spmm(T::one(), x, T::zero(), &mut y)?;
            Ok(y)
        }
    }

    impl<T: Scalar> Operator<T> for Matrix<T> {
        fn shape(&self) -> (usize, usize) {
            self.shape()
        }

        fn device(&self) -> Device {
            self.device()
        }

        fn diagonal(&self) -> Result<DeviceVector<T>> {
            self.diagonal()
        }

        fn spmv(&self, a: T, x: &DeviceVector<T>, b: T, y: &mut DeviceVector<T>) -> Result<()> {
            self.spmv(a, x, b, y)
        }

        fn spmm(&self, a: T, x: &DeviceMatrix<T>, b: T, y: &mut DeviceMatrix<T>) -> Result<()> {
            self.spmm(a, x, b, y)
        }

        // These spare the zeroing of `y`, which a caller's own operator could read.
        fn mul_vec(&self, x: &DeviceVector<T>) -> Result<DeviceVector<T>> {
            self.mul_vec(x)
        }

        fn mul_mat(&self, x: &DeviceMatrix<T>) -> Result<DeviceMatrix<T>> {
            self.mul_mat(x)
        }

        fn own_entries(&self, _: Internal) -> Option<ToCsr<'_, T>> {
            Some(Box::new(|| self.to_csr()))
        }
    }

    impl<T: Scalar> Mul<&DeviceVector<T>> for &Matrix<T> {
        type Output = DeviceVector<T>;

        #[track_caller]
        fn mul(self, x: &DeviceVector<T>) -> DeviceVector<T> {
            or_panic(self.mul_vec(x))
        }
    }

    impl<T: Scalar> Mul<&DeviceMatrix<T>> for &Matrix<T> {
        type Output = DeviceMatrix<T>;

        #[track_caller]
        fn mul(self, x: &DeviceMatrix<T>) -> DeviceMatrix<T> {
            or_panic(self.mul_mat(x))
        }
    }
}

/// An operator behind a pointer is one too.
macro_rules! behind_pointers {
    ($($pointer:ty),*) => {$(
        impl<T: Scalar, A: Operator<T> + ?Sized> Operator<T> for $pointer {
            fn shape(&self) -> (usize, usize) {
                A::shape(self)
            }

            fn device(&self) -> Device {
                A::device(self)
            }

            fn diagonal(&self) -> Result<DeviceVector<T>> {
                A::diagonal(self)
            }

            fn spmv(&self, a: T, x: &DeviceVector<T>, b: T, y: &mut DeviceVector<T>) -> Result<()> {
                A::spmv(self, a, x, b, y)
            }

            fn spmm(&self, a: T, x: &DeviceMatrix<T>, b: T, y: &mut DeviceMatrix<T>) -> Result<()> {
                A::spmm(self, a, x, b, y)
            }

            fn mul_vec(&self, x: &DeviceVector<T>) -> Result<DeviceVector<T>> {
                A::mul_vec(self, x)
            }

            fn mul_mat(&self, x: &DeviceMatrix<T>) -> Result<DeviceMatrix<T>> {
                A::mul_mat(self, x)
            }

            fn own_entries(&self, internal: Internal) -> Option<ToCsr<'_, T>> {
                A::own_entries(self, internal)
            }
        }
    )*};
}

behind_pointers!(&A, Box<A>, Rc<A>, Arc<A>);
