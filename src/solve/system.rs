//! A matrix and its preconditioner, as the methods use them.

use crate::error::{Error, Result};
use crate::formats::{DeviceVector, Shape};
use crate::kernels::solve::pass::Scaling;
use crate::precondition::{LinearMap, Nature};
use crate::product::Internal;
use crate::ranks::Ranks;
use crate::runtime::{Stream, View};
use crate::scalar::Scalar;

#[derive(Clone, Copy)]
pub(super) struct System<'a, T> {
    pub(super) stream: Stream,
    /// Those that share the vectors.
    pub(super) ranks: Ranks,
    pub(super) a: &'a dyn LinearMap<T>,
    /// That of `a`, asked once: kernels trust it, and a caller's map may change its answer.
    pub(super) shape: Shape,
    /// The preconditioner, or in least squares the adjoint.
    pub(super) m: &'a dyn LinearMap<T>,
}

/// Kernels trust the lengths, and a caller's map may put another vector in the place of `y`.
pub(super) fn apply<T: Scalar>(
    map: &dyn LinearMap<T>,
    x: &DeviceVector<T>,
    y: &mut DeviceVector<T>,
) -> Result<()> {
    let len = y.len();
    map.apply_in_step(x, y, Internal)?;
    Error::check_size("the length of the vector that a map left", len, y.len())
}

impl<'a, T: Scalar> System<'a, T> {
    pub(super) fn zeros(&self, len: usize) -> Result<DeviceVector<T>> {
        DeviceVector::zeros_on(&self.stream.device(), len)
    }

    /// Fails unless the maps that are shared among ranks are so as the vectors.
    pub(super) fn new(
        ranks: Ranks,
        [a, m]: [&'a dyn LinearMap<T>; 2],
        b: &DeviceVector<T>,
    ) -> Result<Self> {
        for map in [a, m] {
            if let Nature::Shared(of_map) = map.nature(Internal) {
                ranks.check_same(of_map)?;
            }
        }
        let shape = a.shape().unwrap_or((b.len(), b.len()));
        Ok(Self { stream: b.begin("solve")?, ranks, a, shape, m })
    }

    /// Fails unless the matrix is square, and the preconditioner fits it.
    pub(super) fn check_square(&self) -> Result<()> {
        Error::check_square("this method, unlike `Lsmr`,", self.shape)?;
        let (rows, cols) = self.m.shape().unwrap_or(self.shape);
        Error::check_size("the rows of the preconditioner", self.shape.0, rows)?;
        Error::check_size("the columns of the preconditioner", self.shape.1, cols)
    }

    /// Of the whole vector.
    pub(super) fn norm(&self, part: &DeviceVector<T>) -> Result<f64> {
        self.ranks.norm(part.norm()?)
    }

    pub(super) fn is_repeatable(&self) -> bool {
        [self.a, self.m]
            .iter()
            .all(|map| !matches!(map.nature(Internal), Nature::Unknown | Nature::Shared(_)))
    }

    /// Whether a pass can apply the preconditioner in passing.
    pub(super) fn is_fused(&self) -> bool {
        matches!(self.m.nature(Internal), Nature::Identity | Nature::Diagonal(_))
    }

    /// The factors of a diagonal preconditioner, for a pass that does not store their products.
    pub(super) fn diagonal(&self) -> Scaling<'a, T> {
        match self.m.nature(Internal) {
            Nature::Diagonal(factors) => {
                Scaling { factors: factors.values.view(), ..Scaling::default() }
            }
            _ => Scaling::default(),
        }
    }
}

/// The preconditioner times some vector. Without a preconditioner, that vector stands for it.
pub(super) struct Preconditioned<T>(Option<DeviceVector<T>>);

impl<T: Scalar> Preconditioned<T> {
    pub(super) fn new(system: System<'_, T>, len: usize) -> Result<Self> {
        let is_own = !matches!(system.m.nature(Internal), Nature::Identity);
        is_own.then(|| system.zeros(len)).transpose().map(Self)
    }

    pub(super) fn of(system: System<'_, T>, x: &DeviceVector<T>) -> Result<Self> {
        let mut image = Self::new(system, x.len())?;
        image.0.iter_mut().try_for_each(|y| apply(system.m, x, y))?;
        Ok(image)
    }

    /// For the pass that writes the vector. [`finish`](Self::finish) must follow it.
    pub(super) fn scaling<'a>(&'a mut self, system: System<'a, T>) -> Result<Scaling<'a, T>> {
        let Some(y) = self.0.as_mut().filter(|_| system.is_fused()) else {
            return Ok(Scaling::default());
        };
        Ok(Scaling { scaled: y.unshared(system.stream)?.view_mut(), ..system.diagonal() })
    }

    /// Applies a preconditioner that the pass which wrote `x` could not.
    pub(super) fn finish(&mut self, system: System<'_, T>, x: &DeviceVector<T>) -> Result<()> {
        self.0.iter_mut().filter(|_| !system.is_fused()).try_for_each(|y| apply(system.m, x, y))
    }

    pub(super) fn or<'a>(&'a self, x: &'a DeviceVector<T>) -> &'a DeviceVector<T> {
        self.0.as_ref().unwrap_or(x)
    }

    /// Null without a preconditioner.
    pub(super) fn view(&self) -> View<'_, T> {
        self.0.as_ref().map(|y| &*y.values).into()
    }
}
