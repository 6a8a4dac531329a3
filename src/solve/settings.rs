//! What every solver can be told.

use std::ops::ControlFlow;

use crate::error::{Error, Result};
use crate::scalar::Scalar;

/// Gets each iteration's number and relative residual, and may stop the solve.
pub(super) type Callback<'a> = Option<&'a mut dyn FnMut(usize, f64) -> ControlFlow<()>>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Settings {
    pub(super) tolerance: Option<f64>,
    pub(super) max_iterations: Option<usize>,
    /// So many iterations that do not halve the residual are a stall.
    pub(super) patience: Option<usize>,
}

impl Settings {
    pub(super) fn tolerance<T: Scalar>(&self) -> Result<f64> {
        let tol = self.tolerance.unwrap_or(if size_of::<T::Real>() == 4 { 1e-5 } else { 1e-8 });
        if tol >= 0.0 { Ok(tol) } else { Err(Error::InvalidTolerance { tol }) }
    }

    pub(super) fn max_iterations(&self, unknowns: usize) -> usize {
        self.max_iterations.unwrap_or((10 * unknowns).clamp(1000, 100_000))
    }
}

/// The setters of a type that has a field `settings`.
macro_rules! setters {
    () => {
        /// The relative residual to reach. The default is 1e-8, and 1e-5 in single precision.
        #[must_use]
        pub fn tolerance(mut self, tolerance: f64) -> Self {
            self.settings.tolerance = Some(tolerance);
            self
        }

        /// The default is 10 for each unknown, but at least 1000 and at most 100,000.
        #[must_use]
        pub fn max_iterations(mut self, iterations: usize) -> Self {
            self.settings.max_iterations = Some(iterations);
            self
        }
    };
}
pub(super) use setters;

/// The methods of a type that implements [`Krylov`](super::driver::Krylov) for square systems.
macro_rules! square_method {
    ($method:ident) => {
        const _: () = {
            use std::ops::ControlFlow;

            use $crate::precondition::{LinearMap, Plain};
            use $crate::ranks::SystemVector;
            use $crate::solve::driver::{on_parts, solve};
            use $crate::solve::report::Report;

            impl $method {
                /// With the default settings.
                pub fn new() -> Self {
                    Self::default()
                }

                $crate::solve::settings::setters!();

                /// Solves `a * x = b`. `x` is the first guess, and then the solution.
                /// `preconditioner` stands for the inverse of `a`.
                ///
                /// # Errors
                /// [`Error::NotConverged`](crate::Error::NotConverged), which leaves the last
                /// finite iterate in `x`. Any other leaves `x` as it was: sizes that do not fit, a
                /// negative tolerance, and those of the device and of the maps.
                pub fn solve<T: Scalar, A, M, V: SystemVector<T>>(
                    &self,
                    a: &(impl LinearMap<T, A> + ?Sized),
                    preconditioner: &(impl LinearMap<T, M> + ?Sized),
                    b: &V,
                    x: &mut V,
                ) -> Result<Report> {
                    let (a, m) = (Plain::new(a), Plain::new(preconditioner));
                    on_parts(b, x, |ranks, b, x| {
                        solve(self, self.settings, System::new(ranks, [&a, &m], b)?, b, x, None)
                    })
                }

                /// Like [`solve`](Self::solve), but gives `callback` the number and the relative
                /// residual of each iteration. The host then waits for each, which only small
                /// systems notice.
                ///
                /// # Errors
                /// As `solve`. A callback that breaks gives the reason
                /// [`Stopped`](super::Reason::Stopped).
                pub fn solve_with<T: Scalar, A, M, V: SystemVector<T>>(
                    &self,
                    a: &(impl LinearMap<T, A> + ?Sized),
                    preconditioner: &(impl LinearMap<T, M> + ?Sized),
                    b: &V,
                    x: &mut V,
                    mut callback: impl FnMut(usize, f64) -> ControlFlow<()>,
                ) -> Result<Report> {
                    let (a, m) = (Plain::new(a), Plain::new(preconditioner));
                    on_parts(b, x, |ranks, b, x| {
                        let system = System::new(ranks, [&a, &m], b)?;
                        solve(self, self.settings, system, b, x, Some(&mut callback))
                    })
                }
            }
        };
    };
}
pub(super) use square_method;
