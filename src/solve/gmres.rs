//! Restarted GMRES. `kernels/solve/gmres.hip` has the arithmetic.

use super::cycle::Iteration;
use super::driver::{Aim, Krylov};
use super::passes::{Leaves, Passes};
use super::settings::{Settings, square_method};
use super::system::{Preconditioned, System, apply};
use crate::error::Result;
use crate::formats::DeviceVector;
use crate::kernels::primitives::number::Number;
use crate::kernels::solve::gmres as kernel;
use crate::kernels::solve::pass::Sums;
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// GMRES, for any square matrix. Its residual never rises. It keeps a vector for each iteration up
/// to its restart, and an iteration's cost grows with them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gmres {
    settings: Settings,
    restart: usize,
    is_flexible: bool,
}

impl Default for Gmres {
    fn default() -> Self {
        Self { settings: Settings::default(), restart: 30, is_flexible: false }
    }
}

square_method!(Gmres);

impl Gmres {
    /// The iterations between restarts, at least 1. The default is 30.
    #[must_use]
    pub fn restart(self, iterations: usize) -> Self {
        Self { restart: iterations.max(1), ..self }
    }

    /// Allows a preconditioner that changes from one call to the next, such as an inner solve. That
    /// takes twice the vectors.
    #[must_use]
    pub fn flexible(self) -> Self {
        Self { is_flexible: true, ..self }
    }
}

pub(super) struct Vectors<T> {
    v: DeviceVector<T>,
    z: Preconditioned<T>,
    w: DeviceVector<T>,
    basis: Buffer<T>,
    /// Each `z`, where the method is flexible.
    kept: Option<Buffer<T>>,
    parts: Buffer<Sums>,
    products: Buffer<Sums>,
    /// The iterations so far, where none is replayed.
    made: usize,
    small: Arnoldi,
}

struct Arnoldi {
    steps: usize,
    reals: [Buffer<f64>; 2],
    vectors: [Buffer<Number>; 4],
    squares: [Buffer<Number>; 2],
}

impl Arnoldi {
    fn new(stream: Stream, steps: usize) -> Result<Self> {
        let (real, vector) = (|| Buffer::new(stream, steps + 1), || Buffer::new(stream, steps + 1));
        let square = || Buffer::grid(stream, steps + 1, steps + 1);
        Ok(Self {
            steps,
            reals: [real()?, real()?],
            vectors: [vector()?, vector()?, vector()?, vector()?],
            squares: [square()?, square()?],
        })
    }
}

impl<'a> From<&'a mut Arnoldi> for kernel::Arnoldi<'a> {
    fn from(small: &'a mut Arnoldi) -> Self {
        let [norms, sines] = small.reals.each_mut().map(Buffer::view_mut);
        let [cosines, rotated, probe, coefficients] =
            small.vectors.each_mut().map(Buffer::view_mut);
        let [inverse, columns] = small.squares.each_mut().map(Buffer::view_mut);
        Self {
            steps: small.steps,
            norms,
            inverse,
            columns,
            cosines,
            sines,
            rotated,
            probe,
            coefficients,
        }
    }
}

fn basis_of<T: Scalar>(vectors: Option<&mut Buffer<T>>, length: usize) -> kernel::Basis<'_, T> {
    kernel::Basis { vectors: vectors.map(Buffer::view_mut).unwrap_or_default(), length }
}

impl<T: Scalar> Krylov<T> for Gmres {
    type Iteration = Vectors<T>;

    fn name(&self) -> String {
        format!("{}GMRES({})", if self.is_flexible { "flexible " } else { "" }, self.restart)
    }

    fn start(
        &self,
        system: System<'_, T>,
        passes: &mut Passes,
        r: DeviceVector<T>,
        aim: Aim,
    ) -> Result<Vectors<T>> {
        let (stream, len) = (system.stream, r.len());
        let steps = self.restart.min(aim.unknowns).min(aim.iterations_left);
        let (mut basis, mut small) =
            (Buffer::grid(stream, steps + 1, len)?, Arnoldi::new(stream, steps)?);
        basis.view_mut().part(0..len).copy_from(stream, r.values.view())?;
        passes.inner_products(&r, &r)?;
        let (launch, pass) = passes.next(1, Leaves::Scalars)?;
        // SAFETY: the small problem has its room.
        unsafe { kernel::start::<T>(launch, pass, &mut small) }?;
        Ok(Vectors {
            z: if system.is_fused() {
                Preconditioned::of(system, &r)
            } else {
                Preconditioned::new(system, len)
            }?,
            w: system.zeros(len)?,
            kept: self.is_flexible.then(|| Buffer::grid(stream, steps, len)).transpose()?,
            parts: Buffer::grid(stream, steps + 1, passes.stretches_of(len).count)?,
            products: Buffer::zeros(stream, steps + 1)?,
            made: 0,
            v: r,
            basis,
            small,
        })
    }
}

impl<T: Scalar> Iteration<T> for Vectors<T> {
    fn iterate(&mut self, system: System<'_, T>, passes: &mut Passes) -> Result<()> {
        let (Self { v, z, w, basis, kept, parts, products, made, small }, stream) =
            (self, system.stream);
        z.finish(system, v)?;
        apply(system.a, z.or(v), w)?;
        let (len, w) = (v.len(), &w.values);
        let stretches = passes.stretches_of(len).count;
        // SAFETY: every vector has the passes' length, and the method stops before the basis is
        // full.
        unsafe {
            let (launch, pass) = passes.next(len, Leaves::Nothing)?;
            let (all, kept) = (basis_of(Some(basis), len), basis_of(kept.as_mut(), len));
            kernel::project(
                launch,
                pass,
                all,
                &v.values,
                w,
                &z.or(v).values,
                kept,
                stretches,
                &mut *parts,
            )?;
            let pass = passes.next(1, Leaves::Nothing)?.1;
            kernel::join_parts::<T>(
                stream.groups(products.len()),
                pass,
                &*parts,
                stretches,
                &mut *products,
            )?;
            *made += 1;
            let used = products.len().min(*made + 1);
            passes.complete(products, used)?;
            let (launch, pass) = passes.next(1, Leaves::Scalars)?;
            kernel::orthogonalise::<T>(launch, pass, &*products, &mut *small)?;

            let (launch, pass) = passes.next(len, Leaves::Sums)?;
            kernel::extend(
                launch,
                pass,
                w,
                &mut *small,
                basis_of(Some(basis), len),
                v.unshared(stream)?,
                z.scaling(system)?,
            )?;
            let (launch, pass) = passes.next(1, Leaves::Scalars)?;
            kernel::rotate::<T>(launch, pass, small)
        }
    }

    fn solution(&mut self, system: System<'_, T>, passes: &mut Passes) -> Result<DeviceVector<T>> {
        let (Self { v, w, basis, kept, small, .. }, stream) = (self, system.stream);
        let (len, is_flexible) = (v.len(), kept.is_some());
        // SAFETY: the scalars count the columns that are done, each of which has its vector.
        unsafe {
            let (launch, pass) = passes.next(1, Leaves::Nothing)?;
            kernel::substitute::<T>(launch, pass, &mut *small)?;
            let (launch, pass) = passes.next(len, Leaves::Nothing)?;
            kernel::combine(
                launch,
                pass,
                small,
                basis_of(kept.as_mut().or(Some(basis)), len),
                v.unshared(stream)?,
            )?;
        }
        if is_flexible {
            return Ok(v.clone());
        }
        apply(system.m, v, w).map(|()| w.clone())
    }

    fn most_iterations(&self) -> usize {
        self.small.steps
    }
}
