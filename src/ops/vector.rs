//! What a Krylov solver needs of vectors.

use bytemuck::Pod;

use super::primitives::TILE;
use super::product::Update;
use crate::runtime::{Buffer, Launch, Mailbox, Plain, Stream, kernels};
use crate::{DeviceVector, Error, Result, Scalar};

/// `Sums` of `kernels/vector.hip`, one per group.
type GroupSums = Buffer<[f64; 3]>;

kernels! {
    VECTOR;
    fn fill<T: Scalar>(len: usize, value: Plain<T>, y: &mut Buffer<T>);
    fn scale<T: Scalar>(len: usize, factor: Plain<T>, y: &mut Buffer<T>);
    fn conjugate_all<T: Scalar>(len: usize, y: &mut Buffer<T>);
    fn axpby<T: Scalar>(len: usize, update: Update<T>, x: &Buffer<T>, y: &mut Buffer<T>);
    fn multiply_elements<T: Scalar>(len: usize, a: &Buffer<T>, b: &Buffer<T>, y: &mut Buffer<T>);
    fn dot<T: Scalar>(
        len: usize, span: u32, a: &Buffer<T>, conjugates_a: u32, b: &Buffer<T>, sums: &mut GroupSums,
    );
    fn sum_squares<T: Scalar>(len: usize, span: u32, x: &Buffer<T>, sums: &mut GroupSums);
    fn finish_dot<T: Scalar>(sums: &GroupSums, groups: u32, re_im: Mailbox);
    fn finish_norm<T: Scalar>(sums: &GroupSums, groups: u32, norm: Mailbox);
}

/// Enough groups to fill a large GPU, and few enough for one group to add up their sums.
const MOST_REDUCING_GROUPS: usize = 4096;

pub(super) fn conjugate<T: Scalar>(stream: Stream, values: &mut Buffer<T>) -> Result<()> {
    let len = if T::IS_COMPLEX { values.len() } else { 0 };
    // SAFETY: the tiles cover no more than the values.
    unsafe { conjugate_all(stream.tiles(len), len, values) }
}

/// Each method fails with [`Error::SizeMismatch`] or [`Error::DeviceMismatch`] if another vector
/// differs from this one in length or device, and may fail with [`Error::OutOfMemory`]. These leave
/// the vector as it was.
impl<T: Scalar> DeviceVector<T> {
    /// Sets every element to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        // SAFETY: `assign` gives the vector's length.
        self.assign("fill", &[], false, |launch, len, y| unsafe {
            fill(launch, len, Plain(value), y)
        })
    }

    /// Copies the elements of `x` into this vector.
    pub fn copy_from(&mut self, x: &Self) -> Result<()> {
        self.assign("copy_from", &[x], false, |launch, _, y| y.copy_from(launch.stream, &x.values))
    }

    /// Multiplies every element by `factor`.
    pub fn scale(&mut self, factor: T) -> Result<()> {
        // SAFETY: `assign` gives the vector's length.
        self.assign("scale", &[], true, |launch, len, y| unsafe {
            scale(launch, len, Plain(factor), y)
        })
    }

    /// `self = a * x + b * self`. With `b = 0`, the old elements are not read.
    pub fn axpby(&mut self, a: T, x: &Self, b: T) -> Result<()> {
        // SAFETY: `assign` checks that the lengths are equal.
        self.assign("axpby", &[x], !b.is_zero(), |launch, len, y| unsafe {
            axpby(launch, len, Plain([a, b]), &x.values, y)
        })
    }

    /// `self[i] = a[i] * b[i]`, as a Jacobi preconditioner needs.
    pub fn assign_product(&mut self, a: &Self, b: &Self) -> Result<()> {
        // SAFETY: `assign` checks that the lengths are equal.
        self.assign("assign_product", &[a, b], false, |launch, len, y| unsafe {
            multiply_elements(launch, len, &a.values, &b.values, y)
        })
    }

    /// The sum of `self[i] * x[i]`, with no conjugation. It is summed in double precision and in a
    /// fixed order. This waits for the result.
    pub fn dot(&self, x: &Self) -> Result<T> {
        self.inner_product("dot", x, false)
    }

    /// The sum of `conj(self[i]) * x[i]`: the inner product of complex vectors. For real ones it
    /// equals [`dot`](Self::dot).
    pub fn dotc(&self, x: &Self) -> Result<T> {
        self.inner_product("dotc", x, true)
    }

    /// The Euclidean norm, with no overflow or underflow on the way. This waits for the result.
    pub fn norm(&self) -> Result<T::Real> {
        let stream = self.begin("norm")?;
        // SAFETY: `reduce` gives spans that cover the vector, and a sum for each.
        let norm = self.reduce(stream, finish_norm::<T>, |launch, span, sums| unsafe {
            sum_squares(launch, self.len(), span, &self.values, sums)
        })?;
        Ok(T::real(norm))
    }

    fn inner_product(&self, operation: &str, x: &Self, conjugates: bool) -> Result<T> {
        let stream = self.begin_with(operation, &[x])?;
        // SAFETY: the lengths are equal, and `reduce` gives spans that cover them.
        let [re, im] = self.reduce(stream, finish_dot::<T>, |launch, span, sums| unsafe {
            dot(launch, self.len(), span, &self.values, conjugates.into(), &x.values, sums)
        })?;
        Ok(T::from_re_im(T::real(re), T::real(im)))
    }

    fn begin_with(&self, operation: &str, others: &[&Self]) -> Result<Stream> {
        for other in others {
            Error::check_size("the length of the other vector", self.len(), other.len())?;
            self.device().check_same(other.device())?;
        }
        self.begin(operation)
    }

    fn assign(
        &mut self,
        operation: &str,
        others: &[&Self],
        reads: bool,
        kernel: impl FnOnce(Launch, usize, &mut Buffer<T>) -> Result<()>,
    ) -> Result<()> {
        let (stream, len) = (self.begin_with(operation, others)?, self.len());
        Buffer::change(&mut self.values, stream, reads, |y| kernel(stream.tiles(len), len, y))
    }

    fn reduce<R: Pod>(
        &self,
        stream: Stream,
        finish: unsafe fn(Launch, &GroupSums, u32, Mailbox) -> Result<()>,
        sum_spans: impl FnOnce(Launch, u32, &mut GroupSums) -> Result<()>,
    ) -> Result<R> {
        let span = self.len().div_ceil(MOST_REDUCING_GROUPS).max(1).next_multiple_of(TILE);
        let groups = self.len().div_ceil(span);
        let mut sums = Buffer::new(stream, groups)?;
        sum_spans(stream.groups(groups), span as u32, &mut sums)?;
        // SAFETY: each group has left its sums, and the result fits the mailbox.
        stream.receive(|result| unsafe { finish(stream.groups(1), &sums, groups as u32, result) })
    }
}
