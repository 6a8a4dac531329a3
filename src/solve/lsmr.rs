//! LSMR. `kernels/solve/lsmr.hip` has the arithmetic.

use std::ops::ControlFlow;

use super::cycle::Iteration;
use super::driver::{self, Aim, Iterate, Krylov};
use super::passes::{Leaves, Passes};
use super::report::Report;
use super::settings::{Callback, Settings, setters};
use super::system::{System, apply};
use crate::error::Result;
use crate::formats::DeviceVector;
use crate::kernels::solve::lsmr::{self as kernel, Start};
use crate::precondition::{LinearMap, Plain};
use crate::product::Internal;
use crate::ranks::SystemVector;
use crate::scalar::Scalar;

/// LSMR, which minimises `|b - Ax|` for a matrix of any shape and rank. From `x = 0` it finds the
/// shortest such `x`.
///
/// With `r = b - Ax`, it has solved when `|r| <= tolerance * (|b| + |A| |x|)`, or when
/// `|A^H r| <= tolerance * |A| |r|`. `|A|` is its estimate of the Frobenius norm, which for a
/// matrix is never above the true one.
///
/// ```
/// use gpusparse::solve::Lsmr;
/// use gpusparse::{DeviceCsr, DeviceVector};
///
/// let ones = DeviceCsr::from_triplets((2, 1), &[0, 1], &[0, 0], &[1.0, 1.0])?;
/// let mut mean = DeviceVector::zeros(1)?;
/// Lsmr::new().solve(&ones, &DeviceVector::upload(&[1.0, 4.0])?, &mut mean)?;
/// assert!((mean.get(0)? - 2.5_f64).abs() < 1e-12);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lsmr {
    settings: Settings,
}

impl Lsmr {
    /// With the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    setters!();

    /// `x` is the first guess, and then the solution. Each call transposes a matrix: for many, give
    /// [`from_fn`](super::from_fn) both products.
    ///
    /// # Errors
    /// As [`Cg::solve`](super::Cg::solve), and [`Error::NoAdjoint`](crate::Error::NoAdjoint).
    pub fn solve<T: Scalar, A, V: SystemVector<T>>(
        &self,
        a: &(impl LinearMap<T, A> + ?Sized),
        b: &V,
        x: &mut V,
    ) -> Result<Report> {
        self.minimise(&Plain::new(a), b, x, None)
    }

    /// As [`Cg::solve_with`](super::Cg::solve_with).
    ///
    /// # Errors
    /// As [`solve`](Self::solve).
    pub fn solve_with<T: Scalar, A, V: SystemVector<T>>(
        &self,
        a: &(impl LinearMap<T, A> + ?Sized),
        b: &V,
        x: &mut V,
        mut callback: impl FnMut(usize, f64) -> ControlFlow<()>,
    ) -> Result<Report> {
        self.minimise(&Plain::new(a), b, x, Some(&mut callback))
    }

    fn minimise<T: Scalar, V: SystemVector<T>>(
        &self,
        a: &dyn LinearMap<T>,
        b: &V,
        x: &mut V,
        callback: Callback<'_>,
    ) -> Result<Report> {
        driver::on_parts(b, x, |ranks, b, x| {
            let norm = a.entries(Internal).map(|csr| csr?.norm_frobenius()).transpose()?;
            let most_matrix_norm = ranks.norm(norm.map_or(f64::INFINITY, Into::into))?;
            let (method, adjoint) =
                (Problem { unknowns: x.len(), most_matrix_norm }, a.adjoint_map()?);
            driver::solve(
                &method,
                self.settings,
                System::new(ranks, [a, &*adjoint], b)?,
                b,
                x,
                callback,
            )
        })
    }
}

struct Problem {
    unknowns: usize,
    most_matrix_norm: f64,
}

impl Problem {
    /// `A^H r`, and its norm.
    fn gradient<T: Scalar>(
        &self,
        system: System<'_, T>,
        r: &DeviceVector<T>,
    ) -> Result<(DeviceVector<T>, f64)> {
        let mut gradient = system.zeros(self.unknowns)?;
        apply(system.m, r, &mut gradient)?;
        let norm = system.norm(&gradient)?;
        Ok((gradient, norm))
    }
}

struct Vectors<T> {
    x: DeviceVector<T>,
    u: DeviceVector<T>,
    v: DeviceVector<T>,
    a_v: DeviceVector<T>,
    adjoint_u: DeviceVector<T>,
    h: DeviceVector<T>,
    h_bar: DeviceVector<T>,
}

impl<T: Scalar> Krylov<T> for Problem {
    type Iteration = Vectors<T>;
    const IS_LEAST_SQUARES: bool = true;

    fn name(&self) -> String {
        "LSMR".into()
    }

    fn start(
        &self,
        system: System<'_, T>,
        passes: &mut Passes,
        u: DeviceVector<T>,
        aim: Aim,
    ) -> Result<Vectors<T>> {
        let ((v, norm), beta): (_, f64) = (self.gradient(system, &u)?, system.norm(&u)?);
        let (v, zeros) = (v.divided(T::from(T::real(norm)))?, || system.zeros(self.unknowns));
        let given = Start {
            beta,
            alpha: norm / beta,
            tolerance: aim.tolerance,
            most_matrix_norm: self.most_matrix_norm,
        };
        let (launch, pass) = passes.next(1, Leaves::Scalars)?;
        // SAFETY: it takes no vector.
        unsafe { kernel::start::<T>(launch, pass, given) }?;
        Ok(Vectors {
            x: zeros()?,
            a_v: system.zeros(u.len())?,
            adjoint_u: zeros()?,
            h: v.clone(),
            h_bar: zeros()?,
            u,
            v,
        })
    }

    fn shortfall(&self, system: System<'_, T>, at: &Iterate<T>, aim: Aim) -> Result<f64> {
        // Of the unit residual, so that the product neither overflows nor vanishes.
        let (_, slope) = self.gradient(system, &at.r.divided(T::from(T::real(at.residual)))?)?;
        if slope == 0.0 {
            return Ok(0.0);
        }
        let (matrix_norm, x_norm): (f64, f64) =
            (aim.matrix_norm.min(self.most_matrix_norm), system.norm(&at.x)?);
        Ok((at.residual / (aim.b_norm + matrix_norm * x_norm)).min(slope / matrix_norm)
            / aim.tolerance)
    }
}

impl<T: Scalar> Iteration<T> for Vectors<T> {
    fn iterate(&mut self, system: System<'_, T>, passes: &mut Passes) -> Result<()> {
        let (Self { x, u, v, a_v, adjoint_u, h, h_bar }, stream) = (self, system.stream);
        apply(system.a, v, a_v)?;
        let (launch, pass) = passes.next(u.len(), Leaves::Both)?;
        // SAFETY: both have the pass's length.
        unsafe { kernel::next_u(launch, pass, &a_v.values, u.unshared(stream)?) }?;

        apply(system.m, u, adjoint_u)?;
        let (launch, pass) = passes.next(v.len(), Leaves::Both)?;
        // SAFETY: every vector here has an element for each unknown.
        unsafe {
            kernel::next_v(launch, pass, &adjoint_u.values, v.unshared(stream)?)?;
            let (launch, pass) = passes.next(v.len(), Leaves::Both)?;
            kernel::descend(
                launch,
                pass,
                &v.values,
                h.unshared(stream)?,
                h_bar.unshared(stream)?,
                x.unshared(stream)?,
            )
        }
    }

    fn solution(&mut self, _: System<'_, T>, _: &mut Passes) -> Result<DeviceVector<T>> {
        Ok(self.x.clone())
    }
}
