//! The product of two sparse matrices, row by row as Gustavson has it.
//!
//! There are two routes. A thread merges a small row by itself. Any other goes to one wave, or to
//! several that each take a range of its columns. [`pattern`] finds the columns, and [`values`] the
//! sums. A very long row of the left matrix is first cut into [`pieces`].

mod pattern;
mod pieces;
mod values;

use std::fmt;
use std::ops::Mul;
use std::sync::Arc;

use crate::error::{Error, Result, or_panic};
use crate::formats::{DeviceCsr, DeviceMatrix, Pattern};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;
use pattern::Found;
use values::Route;

/// How the values of a product come about.
enum Steps {
    Rows(Route),
    /// The product with the pieces of the rows, and then that of a matrix of ones which adds them
    /// up.
    Pieces {
        multiply: Route,
        add: Box<Steps>,
    },
}

impl Steps {
    /// The steps for these patterns, and the product of these values.
    fn find<T: Scalar>(
        stream: Stream,
        a: &DeviceCsr<T>,
        b: &DeviceCsr<T>,
    ) -> Result<(Self, DeviceCsr<T>)> {
        if let Some(found) = Found::of::<T>(stream, &a.pattern, &b.pattern)? {
            let (route, product) = Route::new(stream, found, a, b)?;
            return Ok((Self::Rows(route), product));
        }
        let (pieces, adder) = pieces::cut(stream, a)?;
        let (Self::Rows(multiply), parts) = Self::find(stream, &pieces, b)? else {
            unreachable!("no piece is too long")
        };
        let (add, product) =
            Self::find(stream, &DeviceCsr::<T>::ones(stream, adder.into())?, &parts)?;
        Ok((Self::Pieces { multiply, add: add.into() }, product))
    }

    fn values<T: Scalar>(&self, stream: Stream, a: &Buffer<T>, b: &Buffer<T>) -> Result<Buffer<T>> {
        match self {
            Self::Rows(route) => route.values(stream, a, b),
            Self::Pieces { multiply, add } => {
                let ones = DeviceCsr::<T>::ones(stream, add.first().a.clone())?;
                add.values(stream, &ones.values, &multiply.values(stream, a, b)?)
            }
        }
    }

    fn first(&self) -> &Route {
        let (Self::Rows(route) | Self::Pieces { multiply: route, .. }) = self;
        route
    }
}

impl<T: Scalar> DeviceCsr<T> {
    /// The product `self * other`. `&a * &b` is the same, but panics on an error.
    ///
    /// It has an entry wherever the patterns give a term, even if the terms cancel. Its rows are
    /// sorted, and it has the same bits on every run on one device. Memory follows the result, and
    /// not the number of terms. A [`ProductPlan`] repeats it for new values.
    ///
    /// ```
    /// use gpusparse::DeviceCsr;
    ///
    /// let a = DeviceCsr::from_triplets((2, 2), &[0, 0, 1], &[0, 1, 1], &[1.0, 2.0, 3.0])?;
    /// assert_eq!(a.mul_sparse(&a)?.to_sprs()?.data(), [1.0, 8.0, 9.0]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::ShapeMismatch`], [`Error::DeviceMismatch`] and [`Error::OutOfMemory`].
    pub fn mul_sparse(&self, other: &Self) -> Result<Self> {
        Ok(Steps::find(self.begin_product(other)?, self, other)?.1)
    }

    fn begin_product(&self, other: &Self) -> Result<Stream> {
        Error::check_shapes(
            "multiply",
            self.shape(),
            other.shape(),
            self.shape().1 == other.shape().0,
        )?;
        self.device().check_same(other.device())?;
        self.begin("mul_sparse")
    }
}

impl<T: Scalar> DeviceMatrix<T> {
    /// The product of this dense matrix with a sparse one. `&x * &a` is the same, but panics on an
    /// error. Each call transposes `a`: for many, keep that transpose and use its `mul_mat`.
    ///
    /// # Errors
    /// As [`DeviceCsr::mul_sparse`].
    pub fn mul_sparse(&self, a: &DeviceCsr<T>) -> Result<Self> {
        Error::check_shapes("multiply", self.shape, a.shape(), self.shape.1 == a.shape().0)?;
        a.transpose()?.mul_mat(&self.transpose()?)?.transpose()
    }
}

impl<T: Scalar> Mul for &DeviceCsr<T> {
    type Output = DeviceCsr<T>;

    #[track_caller]
    fn mul(self, other: Self) -> DeviceCsr<T> {
        or_panic(self.mul_sparse(other))
    }
}

impl<T: Scalar> Mul<&DeviceCsr<T>> for &DeviceMatrix<T> {
    type Output = DeviceMatrix<T>;

    #[track_caller]
    fn mul(self, a: &DeviceCsr<T>) -> DeviceMatrix<T> {
        or_panic(self.mul_sparse(a))
    }
}

/// The pattern of a sparse product, for multiplying again with new values.
///
/// It gives what [`DeviceCsr::mul_sparse`] gives, bit for bit, and its results share one pattern.
/// It keeps the patterns of both factors alive.
///
/// ```
/// use gpusparse::DeviceCsr;
/// use gpusparse::algebra::ProductPlan;
///
/// let a = DeviceCsr::from_triplets((2, 2), &[0, 0, 1], &[0, 1, 1], &[1.0, 2.0, 3.0])?;
/// let plan = ProductPlan::new(&a, &a)?;
/// assert_eq!(plan.multiply(&a, &(&a * 10.0))?.to_sprs()?.data(), [10.0, 80.0, 90.0]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct ProductPlan {
    a: Arc<Pattern>,
    b: Arc<Pattern>,
    product: Arc<Pattern>,
    steps: Arc<Steps>,
}

impl ProductPlan {
    /// Plans `a * b`.
    ///
    /// # Errors
    /// As [`DeviceCsr::mul_sparse`].
    pub fn new<T: Scalar>(a: &DeviceCsr<T>, b: &DeviceCsr<T>) -> Result<Self> {
        Ok(Self::with_product(a, b)?.0)
    }

    /// Also the product, which planning gives anyway.
    pub(crate) fn with_product<T: Scalar>(
        a: &DeviceCsr<T>,
        b: &DeviceCsr<T>,
    ) -> Result<(Self, DeviceCsr<T>)> {
        let (steps, product) = Steps::find(a.begin_product(b)?, a, b)?;
        let [a, b, pattern] = [a, b, &product].map(|matrix| matrix.pattern.clone());
        Ok((Self { a, b, product: pattern, steps: steps.into() }, product))
    }

    /// `a * b`. For matrices that share the planned patterns, this does not wait.
    ///
    /// # Errors
    /// As [`DeviceCsr::refresh`], unless the entries of each matrix fit its planned pattern.
    pub fn multiply<T: Scalar>(&self, a: &DeviceCsr<T>, b: &DeviceCsr<T>) -> Result<DeviceCsr<T>> {
        let stream = self.product.device().stream()?;
        let (a, b) = (a.values_in(stream, &self.a)?, b.values_in(stream, &self.b)?);
        Ok(DeviceCsr::new(self.product.clone(), self.steps.values(stream, &a, &b)?))
    }
}

impl fmt::Debug for ProductPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.product.describe("ProductPlan", f)
    }
}
