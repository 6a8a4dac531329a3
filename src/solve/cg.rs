//! Conjugate gradients. `kernels/solve/cg.hip` has the arithmetic.

use super::cycle::Iteration;
use super::driver::{Aim, Krylov};
use super::passes::{Leaves, Passes};
use super::settings::{Settings, square_method};
use super::system::{System, apply};
use crate::error::Result;
use crate::formats::DeviceVector;
use crate::kernels::solve::cg as kernel;
use crate::scalar::Scalar;

/// A system is small if it has unknowns for less than this part of the device's threads.
const SMALL_PART: usize = 8;

/// Conjugate gradients, for a symmetric or Hermitian positive definite matrix and preconditioner.
/// Where it applies, no method is cheaper.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cg {
    settings: Settings,
}

square_method!(Cg);

pub(super) struct Vectors<T> {
    x: DeviceVector<T>,
    r: DeviceVector<T>,
    p: DeviceVector<T>,
    /// `A p`, and then the preconditioned `r`, unless the passes make that as they go.
    q: DeviceVector<T>,
}

impl<T: Scalar> Krylov<T> for Cg {
    type Iteration = Vectors<T>;

    fn name(&self) -> String {
        "CG".into()
    }

    fn start(
        &self,
        system: System<'_, T>,
        passes: &mut Passes,
        r: DeviceVector<T>,
        _: Aim,
    ) -> Result<Vectors<T>> {
        let zeros = || system.zeros(r.len());
        let mut vectors = Vectors { x: zeros()?, p: zeros()?, q: zeros()?, r };
        vectors.precondition(system, passes)?;
        vectors.turn(system, passes).map(|()| vectors)
    }
}

impl<T: Scalar> Vectors<T> {
    fn precondition(&mut self, system: System<'_, T>, passes: &mut Passes) -> Result<()> {
        apply(system.m, &self.r, &mut self.q)?;
        passes.inner_products(&self.r, &self.q)
    }

    /// On a small system, two launches in each iteration would cost more than they spare in the
    /// last. So would a further sum over ranks.
    fn arrive(
        &mut self,
        System { stream, ranks, .. }: System<'_, T>,
        passes: &mut Passes,
    ) -> Result<()> {
        if !ranks.is_alone() || self.x.len() < stream.tuning().busy_threads / SMALL_PART {
            return Ok(());
        }
        // The second finds the method as the first left it, and so only tells a replay if it is
        // done.
        [self.x.len(), 1].into_iter().try_for_each(|len| {
            let (launch, pass) = passes.next(len, Leaves::Scalars)?;
            // SAFETY: both vectors have at least the pass's length.
            unsafe { kernel::arrive(launch, pass, &self.p.values, self.x.unshared(stream)?) }
        })
    }

    fn turn(&mut self, system: System<'_, T>, passes: &mut Passes) -> Result<()> {
        let (Self { x, r, p, q }, stream) = (self, system.stream);
        let (launch, pass) = passes.next(r.len(), Leaves::Scalars)?;
        let z = if system.is_fused() { r } else { q };
        // SAFETY: every vector has the pass's length.
        unsafe {
            kernel::turn(
                launch,
                pass,
                &z.values,
                system.diagonal(),
                p.unshared(stream)?,
                x.unshared(stream)?,
            )
        }
    }
}

impl<T: Scalar> Iteration<T> for Vectors<T> {
    fn iterate(&mut self, system: System<'_, T>, passes: &mut Passes) -> Result<()> {
        let Self { r, p, q, .. } = self;
        apply(system.a, p, q)?;
        passes.inner_products(p, q)?;
        let (launch, pass) = passes.next(r.len(), Leaves::Both)?;
        // SAFETY: every vector has the pass's length.
        unsafe {
            kernel::descend(launch, pass, &q.values, system.diagonal(), r.unshared(system.stream)?)
        }?;
        if !system.is_fused() {
            self.arrive(system, passes)?;
            self.precondition(system, passes)?;
        }
        self.turn(system, passes)
    }

    fn solution(&mut self, _: System<'_, T>, _: &mut Passes) -> Result<DeviceVector<T>> {
        Ok(self.x.clone())
    }
}
