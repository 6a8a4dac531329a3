//! MINRES. `kernels/solve/minres.hip` has the arithmetic.

use super::cycle::Iteration;
use super::driver::{Aim, Krylov};
use super::passes::{Leaves, Passes};
use super::settings::{Settings, square_method};
use super::system::{Preconditioned, System, apply};
use crate::error::Result;
use crate::formats::DeviceVector;
use crate::kernels::solve::minres::{self as kernel, Recurrence};
use crate::runtime::{Stream, View};
use crate::scalar::Scalar;

/// MINRES, for a symmetric or Hermitian matrix that may be indefinite, such as a saddle point's.
/// The preconditioner must be positive definite.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Minres {
    settings: Settings,
}

square_method!(Minres);

pub(super) struct Vectors<T> {
    x: DeviceVector<T>,
    r: DeviceVector<T>,
    /// Each with the one before it.
    v: [DeviceVector<T>; 2],
    w: [DeviceVector<T>; 2],
    z: Preconditioned<T>,
    t: DeviceVector<T>,
}

impl<T: Scalar> Krylov<T> for Minres {
    type Iteration = Vectors<T>;

    fn name(&self) -> String {
        "MINRES".into()
    }

    fn start(
        &self,
        system: System<'_, T>,
        passes: &mut Passes,
        r: DeviceVector<T>,
        _: Aim,
    ) -> Result<Vectors<T>> {
        let (zeros, z) = (|| system.zeros(r.len()), Preconditioned::of(system, &r)?);
        passes.inner_products(&r, z.or(&r))?;
        let (launch, pass) = passes.next(1, Leaves::Scalars)?;
        // SAFETY: it takes no vector.
        unsafe { kernel::start::<T>(launch, pass) }?;
        Ok(Vectors {
            x: zeros()?,
            v: [r.clone(), zeros()?],
            w: [zeros()?, zeros()?],
            t: zeros()?,
            z,
            r,
        })
    }
}

fn recurrence<T: Scalar>(
    stream: Stream,
    [current, old]: &mut [DeviceVector<T>; 2],
) -> Result<Recurrence<'_, T>> {
    Ok(Recurrence {
        current: current.unshared(stream)?.view_mut(),
        old: old.unshared(stream)?.view_mut(),
    })
}

impl<T: Scalar> Iteration<T> for Vectors<T> {
    fn iterate(&mut self, system: System<'_, T>, passes: &mut Passes) -> Result<()> {
        let (Self { x, r, v, w, z, t }, stream) = (self, system.stream);
        apply(system.a, z.or(&v[0]), t)?;
        passes.inner_products(z.or(&v[0]), t)?;
        let (launch, pass) = passes.next(r.len(), Leaves::Both)?;
        let (read, written) = if system.is_fused() {
            (View::default(), z.scaling(system)?)
        } else {
            (z.view(), Default::default())
        };
        // SAFETY: every vector has the pass's length.
        unsafe {
            kernel::lanczos(
                launch,
                pass,
                &t.values,
                read,
                recurrence(stream, v)?,
                recurrence(stream, w)?,
                written,
            )
        }?;
        if !system.is_fused() {
            z.finish(system, &v[0])?;
            passes.inner_products(&v[0], z.or(&v[0]))?;
        }

        let (launch, pass) = passes.next(r.len(), Leaves::Both)?;
        // SAFETY: as above.
        unsafe {
            kernel::descend(
                launch,
                pass,
                &v[0].values,
                &w[0].values,
                r.unshared(stream)?,
                x.unshared(stream)?,
            )?;
            let (launch, pass) = passes.next(1, Leaves::Scalars)?;
            kernel::judge::<T>(launch, pass)
        }
    }

    fn solution(&mut self, _: System<'_, T>, _: &mut Passes) -> Result<DeviceVector<T>> {
        Ok(self.x.clone())
    }
}
