//! BiCGSTAB. `kernels/solve/bicgstab.hip` has the arithmetic.

use super::cycle::Iteration;
use super::driver::{Aim, Krylov};
use super::passes::{Leaves, Passes};
use super::settings::{Settings, square_method};
use super::system::{Preconditioned, System, apply};
use crate::error::Result;
use crate::formats::DeviceVector;
use crate::kernels::solve::bicgstab as kernel;
use crate::scalar::Scalar;

/// BiCGSTAB, for any square matrix. An iteration takes two products and little memory, but the
/// residual may rise and fall. After a breakdown it starts again, for as long as that helps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BiCgStab {
    settings: Settings,
}

square_method!(BiCgStab);

pub(super) struct Vectors<T> {
    x: DeviceVector<T>,
    r: DeviceVector<T>,
    shadow: DeviceVector<T>,
    p: DeviceVector<T>,
    v: DeviceVector<T>,
    t: DeviceVector<T>,
    y: Preconditioned<T>,
    z: Preconditioned<T>,
}

impl<T: Scalar> Krylov<T> for BiCgStab {
    type Iteration = Vectors<T>;

    fn name(&self) -> String {
        "BiCGSTAB".into()
    }

    fn start(
        &self,
        system: System<'_, T>,
        passes: &mut Passes,
        r: DeviceVector<T>,
        _: Aim,
    ) -> Result<Vectors<T>> {
        let (zeros, image) = (|| system.zeros(r.len()), || Preconditioned::new(system, r.len()));
        let (x, p, v, t, y, z) = (zeros()?, zeros()?, zeros()?, zeros()?, image()?, image()?);
        let mut vectors = Vectors { shadow: r.clone(), x, r, p, v, t, y, z };
        passes.inner_products(&vectors.r, &vectors.r)?;
        vectors.turn(system, passes).map(|()| vectors)
    }
}

impl<T: Scalar> Vectors<T> {
    fn turn(&mut self, system: System<'_, T>, passes: &mut Passes) -> Result<()> {
        let Self { r, p, v, y, .. } = self;
        let (launch, pass) = passes.next(r.len(), Leaves::Scalars)?;
        // SAFETY: every vector has the pass's length.
        unsafe {
            kernel::turn(
                launch,
                pass,
                &r.values,
                &v.values,
                p.unshared(system.stream)?,
                y.scaling(system)?,
            )
        }
    }
}

impl<T: Scalar> Iteration<T> for Vectors<T> {
    fn iterate(&mut self, system: System<'_, T>, passes: &mut Passes) -> Result<()> {
        let (Self { x, r, shadow, p, v, t, y, z }, stream) = (&mut *self, system.stream);
        y.finish(system, p)?;
        apply(system.a, y.or(p), v)?;
        passes.inner_products(shadow, v)?;
        let (launch, pass) = passes.next(r.len(), Leaves::Scalars)?;
        // SAFETY: every vector has the pass's length.
        unsafe {
            kernel::descend(launch, pass, &v.values, r.unshared(stream)?, z.scaling(system)?)
        }?;

        z.finish(system, r)?;
        apply(system.a, z.or(r), t)?;
        passes.inner_products(t, r)?;
        let (launch, pass) = passes.next(r.len(), Leaves::Both)?;
        let (y, r, x) = (&y.or(p).values, r.unshared(stream)?, x.unshared(stream)?);
        // SAFETY: as above.
        unsafe { kernel::stabilise(launch, pass, y, z.view(), &t.values, &shadow.values, r, x) }?;
        self.turn(system, passes)
    }

    fn solution(&mut self, _: System<'_, T>, _: &mut Passes) -> Result<DeviceVector<T>> {
        Ok(self.x.clone())
    }
}
