//! Products of dense matrices that are tall and thin, such as a basis of vectors.

use super::fold;
use crate::error::{Error, Result};
use crate::formats::{DeviceMatrix, DeviceVector};
use crate::kernels::dense::products::{self as kernel, GROUP_THREADS, SIDE, Tall};
use crate::primitives::even_part;
use crate::runtime::{Batch, Buffer, Stream};
use crate::scalar::Scalar;

/// A slice has no more terms, which keeps its sum accurate.
const MOST_SLICE_TERMS: usize = 1024;
/// A slice has enough terms to pay for its shares.
const FEWEST_SLICE_TERMS: usize = 64;
/// A lane that reads one sector of a row wastes nothing.
const LANE_TERMS: usize = 4;

/// The sum of `slices` shares of `len` elements, which `multiply` makes.
fn sum_of_shares<T: Scalar>(
    stream: Stream,
    (slices, len): (usize, usize),
    multiply: impl FnOnce(&mut Buffer<T>) -> Result<()>,
) -> Result<DeviceVector<T>> {
    let mut shares = Buffer::grid(stream, slices, len)?;
    multiply(&mut shares)?;
    if slices > 1 {
        Batch::run(stream, |batch| fold((stream, batch), &mut shares, (slices, len), 1).map(drop))?;
        shares = shares.view().part(0..len).to_buffer(stream)?;
    }
    Ok(DeviceVector::new(shares))
}

/// Each product has the same bits on every run on one device. It fails with
/// [`Error::SizeMismatch`], [`Error::ShapeMismatch`] or [`Error::DeviceMismatch`] if the operands
/// do not fit together, and may fail with [`Error::OutOfMemory`].
///
/// ```
/// use gpusparse::{DeviceMatrix, DeviceVector};
///
/// let basis = DeviceMatrix::upload((3, 2), &[1.0, 0.0, 1.0, 1.0, 0.0, 2.0])?;
/// assert_eq!(basis.mul_vec(&DeviceVector::upload(&[1.0, 10.0])?)?.to_vec()?, [1.0, 11.0, 20.0]);
/// assert_eq!(basis.gram()?.to_vec()?, [2.0, 1.0, 1.0, 5.0]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
impl<T: Scalar> DeviceMatrix<T> {
    /// `self * x`. `&matrix * &x` is the same, but panics on an error.
    pub fn mul_vec(&self, x: &DeviceVector<T>) -> Result<DeviceVector<T>> {
        let (stream, (rows, cols)) = (self.elements.begin("mul_vec")?, self.shape);
        Error::check_size("the length of x", cols, x.len())?;
        let slice_cols = even_part(cols.max(1), MOST_SLICE_TERMS);
        let slices = cols.div_ceil(slice_cols).max(1);
        let group_sums = GROUP_THREADS / (slice_cols / LANE_TERMS).next_power_of_two().min(32);
        let (launch, a) =
            (stream.groups((rows * slices).div_ceil(group_sums)), &self.elements.values);
        // SAFETY: the slices cover the columns, and the groups their sums.
        sum_of_shares(stream, (slices, rows), |shares| unsafe {
            kernel::multiply_vector(
                launch, a, rows, cols, &x.values, slices, slice_cols, group_sums, shares,
            )
        })
    }

    /// The conjugate transpose of this matrix, times `other`: the inner products of their columns.
    pub fn adjoint_mul(&self, other: &Self) -> Result<Self> {
        let (stream, rows) = (self.elements.begin("adjoint_mul")?, self.shape.0);
        Error::check_shapes(
            "take the inner products of",
            self.shape,
            other.shape,
            rows == other.shape.0,
        )?;
        let [a, b] =
            [self, other].map(|it| Tall { elements: it.elements.values.view(), cols: it.shape.1 });
        let squares = (a.cols.div_ceil(SIDE) * b.cols.div_ceil(SIDE)).max(1);
        let to_fill = (stream.tuning().busy_threads / squares).min(rows / FEWEST_SLICE_TERMS);
        // The shares are never larger than the operands.
        let affordable = rows * (a.cols + b.cols) / (a.cols * b.cols).max(1);
        let slices = to_fill.max(rows.div_ceil(MOST_SLICE_TERMS)).min(affordable).max(1);
        let len = a.cols * b.cols;
        let launch = stream.threads(if len > 0 { squares * slices } else { 0 });
        // SAFETY: both matrices have these rows, and each slice has a share of each element.
        let elements = sum_of_shares(stream, (slices, len), |shares| unsafe {
            kernel::multiply_adjoint(launch, a, b, rows, slices, shares)
        })?;
        Self::from_elements((a.cols, b.cols), elements)
    }

    /// The inner product of each column with `x`.
    pub fn adjoint_mul_vec(&self, x: &DeviceVector<T>) -> Result<DeviceVector<T>> {
        Error::check_size("the length of x", self.shape.0, x.len())?;
        Ok(self.adjoint_mul(&Self::from_elements((x.len(), 1), x.clone())?)?.elements)
    }

    /// The Gram matrix: the inner products of the columns with each other.
    pub fn gram(&self) -> Result<Self> {
        self.adjoint_mul(self)
    }
}

impl<T: Scalar> std::ops::Mul<&DeviceVector<T>> for &DeviceMatrix<T> {
    type Output = DeviceVector<T>;

    #[track_caller]
    fn mul(self, x: &DeviceVector<T>) -> DeviceVector<T> {
        crate::error::or_panic(self.mul_vec(x))
    }
}
