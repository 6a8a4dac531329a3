//! A sparse matrix of which each rank has some rows.

use std::fmt;
use std::ops::{Mul, Range};

use super::DistributedVector;
use crate::error::{Result, or_panic};
use crate::formats::{DeviceCsr, DeviceVector, Shape};
use crate::precondition::{LinearMap, Nature};
use crate::product::{Internal, OptimizedFormat};
use crate::ranks::{Part, Shares, Split, SystemMatrix};
use crate::runtime::Device;
use crate::scalar::Scalar;
use crate::solve::Solver;

/// A sparse matrix of which each rank has consecutive rows on its device.
///
/// Global indices have 64 bits. Only a rank's own rows, and the columns that they use, must be
/// below 2^31 in number. A square matrix shares out its columns as its rows, and any other evenly.
///
/// Every method that returns a `Result` is collective. It fails as its twin on one device does, but
/// with more than one rank the error is an [`Error::OnRank`](crate::Error::OnRank).
#[derive(Clone)]
pub struct DistributedCsr<T> {
    pub(super) rows: Shares,
    pub(super) cols: Shares,
    entries: usize,
    pub(super) part: Part<T>,
    split: Split<T>,
}

impl<T: Scalar> DistributedCsr<T> {
    pub(super) fn new(rows: Shares, cols: Shares, part: Part<T>) -> Result<Self> {
        Ok(Self { rows, cols, entries: part.size()?.1, split: Split::optimized(&part)?, part })
    }

    /// The rows and columns of the whole.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows.total(), self.cols.total())
    }

    /// The stored entries of all ranks.
    pub fn nnz(&self) -> usize {
        self.entries
    }

    /// This rank's rows, and so its elements of `y` and `b`.
    pub fn own_rows(&self) -> Range<usize> {
        self.rows.own()
    }

    /// This rank's elements of `x`.
    pub fn own_cols(&self) -> Range<usize> {
        self.cols.own()
    }

    /// Where this rank's rows live.
    pub fn device(&self) -> Device {
        self.part.csr.device()
    }

    /// The format in which this rank multiplies the entries in its own columns.
    pub fn format(&self) -> OptimizedFormat {
        self.split.own.format()
    }

    /// `y = alpha * A * x + beta * y`. Elements travel only to the ranks that use them. All ranks
    /// then agree that it worked. If it did not, `y` may have changed.
    pub fn spmv(
        &self,
        alpha: T,
        x: &DistributedVector<T>,
        beta: T,
        y: &mut DistributedVector<T>,
    ) -> Result<()> {
        self.rows.ranks.together(|| {
            self.check_ranks_of(x).and(self.check_ranks_of(y))?;
            self.split.spmv(alpha, &x.local, beta, &mut y.local)
        })
    }

    /// `A * x`, in a new vector. `&a * &x` is the same, but panics on an error.
    pub fn mul_vec(&self, x: &DistributedVector<T>) -> Result<DistributedVector<T>> {
        let local = self
            .rows
            .ranks
            .together(|| self.check_ranks_of(x).and_then(|()| self.split.mul_vec(&x.local)))?;
        Ok(DistributedVector { shares: self.rows.clone(), local })
    }

    fn check_ranks_of(&self, x: &DistributedVector<T>) -> Result<()> {
        self.rows.ranks.check_same(x.shares.ranks)
    }

    /// The `x` with `self * x = b`, by a [`Solver`] with its default settings.
    pub fn solve(&self, b: &DistributedVector<T>) -> Result<DistributedVector<T>> {
        let local = self
            .rows
            .ranks
            .together(|| DeviceVector::zeros_on(&self.device(), self.own_cols().len()))?;
        let mut x = DistributedVector { shares: self.cols.clone(), local };
        Solver::new(self)?.solve(b, &mut x).map(|_| x)
    }

    /// Gives `work` the entries in this rank's own rows and columns, and fails on all ranks if it
    /// does on one. That makes a preconditioner that works rank by rank:
    /// `a.on_each_rank(Ilu0::new)`. Its errors count rows from the rank's first.
    pub fn on_each_rank<R>(&self, work: impl FnOnce(&DeviceCsr<T>) -> Result<R>) -> Result<R> {
        self.rows.ranks.together(|| work(&self.part.own()?))
    }

    /// Takes the values of `other`, which is shared out alike, and whose entries must all be in
    /// this matrix's pattern. An entry that `other` lacks becomes 0. On an error, every rank keeps
    /// the old values.
    pub fn refresh(&mut self, other: &Self) -> Result<()> {
        self.renew(|| Ok(other.part.clone()))
    }

    pub(super) fn renew(&mut self, new: impl FnOnce() -> Result<Part<T>>) -> Result<()> {
        (self.split, self.part) = self.rows.ranks.together(|| {
            let part = self.part.frame().filled(&new()?)?;
            Ok((self.split.refreshed(&part)?, part))
        })?;
        Ok(())
    }

    /// The conjugate transpose.
    pub fn adjoint(&self) -> Result<Self> {
        self.rows.ranks.together(|| {
            Self::new(
                self.cols.clone(),
                self.rows.clone(),
                self.part.adjoint_from(self.part.csr.adjoint()?)?,
            )
        })
    }
}

impl<T: Scalar> Mul<&DistributedVector<T>> for &DistributedCsr<T> {
    type Output = DistributedVector<T>;

    #[track_caller]
    fn mul(self, x: &DistributedVector<T>) -> DistributedVector<T> {
        or_panic(self.mul_vec(x))
    }
}

impl<T: Scalar> SystemMatrix<T> for DistributedCsr<T> {
    fn part(&self, _: Internal) -> Part<T> {
        self.part.clone()
    }

    fn split(&self, _: Internal) -> Option<Split<T>> {
        Some(self.split.clone())
    }
}

/// It maps each rank's part of `x` to its part of `y`, and its shape is their lengths.
impl<T: Scalar> LinearMap<T> for DistributedCsr<T> {
    fn shape(&self) -> Option<Shape> {
        self.split.shape()
    }

    fn apply(&self, x: &DeviceVector<T>, y: &mut DeviceVector<T>) -> Result<()> {
        self.split.apply(x, y)
    }

    fn apply_in_step(
        &self,
        x: &DeviceVector<T>,
        y: &mut DeviceVector<T>,
        internal: Internal,
    ) -> Result<()> {
        self.split.apply_in_step(x, y, internal)
    }

    fn adjoint_map(&self) -> Result<Box<dyn LinearMap<T> + '_>> {
        Ok(Box::new(self.adjoint()?))
    }

    fn entries(&self, _: Internal) -> Option<Result<DeviceCsr<T>>> {
        Some(Ok(self.part.csr.clone()))
    }

    fn nature(&self, internal: Internal) -> Nature<'_, T> {
        self.split.nature(internal)
    }
}

impl<T: Scalar> fmt::Debug for DistributedCsr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DistributedCsr")
            .field("shape", &self.shape())
            .field("nnz", &self.nnz())
            .field("own_rows", &self.own_rows())
            .field("device", &self.device())
            .finish()
    }
}
