//! Where matrices, preconditioners and callers' own functions meet.

use std::marker::PhantomData;
use std::ops::Deref;

use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, DeviceVector, Shape};
use crate::product::{Internal, Operator};
use crate::ranks::{Ranks, Split};
use crate::scalar::Scalar;

/// A linear function of a vector: what a Krylov method needs of a matrix or a preconditioner.
///
/// Every [`Operator`] is one, and [`from_fn`](crate::solve::from_fn) makes one of a closure. Leave
/// `Kind` out when implementing it. It only lets the compiler tell operators from the rest.
pub trait LinearMap<T: Scalar, Kind = ()> {
    /// The lengths of `y` and of `x`, or `None` for a map that takes any two equal ones.
    fn shape(&self) -> Option<(usize, usize)>;

    /// Overwrites `y` with the image of `x`.
    ///
    /// # Errors
    /// [`Error::SizeMismatch`], and the device's errors.
    fn apply(&self, x: &DeviceVector<T>, y: &mut DeviceVector<T>) -> Result<()>;

    /// The conjugate transpose, which least squares needs.
    ///
    /// # Errors
    /// [`Error::NoAdjoint`], unless the map has one. This crate's matrices make theirs.
    fn adjoint_map(&self) -> Result<Box<dyn LinearMap<T> + '_>> {
        let adjoint = self.entries(Internal).ok_or(Error::NoAdjoint)??.adjoint()?.optimize()?;
        Ok(Box::new(Plain::<_, IsOperator>::new(Box::new(adjoint))))
    }

    /// `apply`, for a caller that will have the ranks agree on errors.
    #[doc(hidden)]
    fn apply_in_step(
        &self,
        x: &DeviceVector<T>,
        y: &mut DeviceVector<T>,
        _: Internal,
    ) -> Result<()> {
        self.apply(x, y)
    }

    #[doc(hidden)]
    fn entries(&self, _: Internal) -> Option<Result<DeviceCsr<T>>> {
        None
    }

    #[doc(hidden)]
    fn nature(&self, _: Internal) -> Nature<'_, T> {
        Nature::Unknown
    }
}

/// What a solver may assume of a map.
#[derive(Clone, Copy)]
pub enum Nature<'a, T> {
    Unknown,
    /// Each `apply` queues the same work, on the same memory apart from what it allocates, so it
    /// can be replayed.
    Repeatable,
    /// It multiplies by these factors, which a solver can do in passing.
    Diagonal(&'a DeviceVector<T>),
    Identity,
    /// These ranks apply it together, each to its part of a vector.
    Shared(Ranks),
}

impl<T> Nature<'_, T> {
    /// That of one of this crate's maps that works on these ranks.
    pub(crate) fn on(ranks: Ranks) -> Self {
        if ranks.is_alone() { Self::Repeatable } else { Self::Shared(ranks) }
    }
}

/// The `Kind` of every [`Operator`].
pub enum IsOperator {}

impl<T: Scalar, A: Operator<T> + ?Sized> LinearMap<T, IsOperator> for A {
    fn shape(&self) -> Option<(usize, usize)> {
        Some(Operator::shape(self))
    }

    fn apply(&self, x: &DeviceVector<T>, y: &mut DeviceVector<T>) -> Result<()> {
        self.spmv(T::one(), x, T::zero(), y)
    }

    fn entries(&self, _: Internal) -> Option<Result<DeviceCsr<T>>> {
        self.own_entries(Internal).map(|to_csr| to_csr())
    }

    fn nature(&self, _: Internal) -> Nature<'_, T> {
        self.own_entries(Internal).map_or(Nature::Unknown, |_| Nature::Repeatable)
    }
}

impl<T: Scalar> LinearMap<T> for Split<T> {
    fn shape(&self) -> Option<(usize, usize)> {
        Some(self.own.shape())
    }

    fn apply(&self, x: &DeviceVector<T>, y: &mut DeviceVector<T>) -> Result<()> {
        self.ranks().together(|| self.apply_in_step(x, y, Internal))
    }

    fn apply_in_step(
        &self,
        x: &DeviceVector<T>,
        y: &mut DeviceVector<T>,
        _: Internal,
    ) -> Result<()> {
        self.multiply((T::one(), x), (T::zero(), y), None)
    }

    fn nature(&self, _: Internal) -> Nature<'_, T> {
        Nature::on(self.ranks())
    }
}

/// Fails unless `x` and `y` suit a map of this shape.
pub(crate) fn check_lengths<T: Scalar>(
    shape: Shape,
    x: &DeviceVector<T>,
    y: &DeviceVector<T>,
) -> Result<()> {
    Error::check_size("the length of x", shape.1, x.len())?;
    Error::check_size("the length of y", shape.0, y.len())?;
    x.device().check_same(y.device())
}

/// A pointer to a map of any kind, as one of the plain kind, which trait objects have.
pub(crate) struct Plain<Pointer, Kind>(Pointer, PhantomData<Kind>);

impl<Pointer, Kind> Plain<Pointer, Kind> {
    pub(crate) fn new(map: Pointer) -> Self {
        Self(map, PhantomData)
    }
}

impl<T: Scalar, Kind, Pointer: Deref<Target: LinearMap<T, Kind>>> LinearMap<T>
    for Plain<Pointer, Kind>
{
    fn shape(&self) -> Option<(usize, usize)> {
        Pointer::Target::shape(&self.0)
    }

    fn apply(&self, x: &DeviceVector<T>, y: &mut DeviceVector<T>) -> Result<()> {
        Pointer::Target::apply(&self.0, x, y)
    }

    fn apply_in_step(
        &self,
        x: &DeviceVector<T>,
        y: &mut DeviceVector<T>,
        internal: Internal,
    ) -> Result<()> {
        Pointer::Target::apply_in_step(&self.0, x, y, internal)
    }

    fn adjoint_map(&self) -> Result<Box<dyn LinearMap<T> + '_>> {
        Pointer::Target::adjoint_map(&self.0)
    }

    fn entries(&self, internal: Internal) -> Option<Result<DeviceCsr<T>>> {
        Pointer::Target::entries(&self.0, internal)
    }

    fn nature(&self, internal: Internal) -> Nature<'_, T> {
        Pointer::Target::nature(&self.0, internal)
    }
}
