//! Algebraic multigrid by smoothed aggregation, after Vanek, Mandel and Brezina.
//!
//! A level's nodes are gathered into [`aggregates`] along the links that have [`strength`]. The
//! near-null [`modes`], cut up by aggregates, make a tentative prolongator, which [`smoothing`]
//! improves. [`coarsening`] then gives the next level's matrix.

mod aggregates;
mod coarsening;
mod cycle;
mod hierarchy;
mod kept;
mod modes;
mod programs;
mod row_teams;
mod scaling;
mod smoothing;
mod strength;

use std::fmt;
use std::sync::Arc;

use super::{LinearMap, Nature, check_lengths};
use crate::error::Result;
use crate::formats::{DeviceVector, Shape};
use crate::product::Internal;
use crate::ranks::{Frame, Part, SystemMatrix};
use crate::scalar::Scalar;
use hierarchy::{Hierarchy, Source};
pub use modes::Modes;

const OPERATION: &str = "multigrid";

/// One V-cycle of algebraic multigrid. It suits diffusion, elasticity, convection with diffusion,
/// and graph Laplacians, where it keeps the iterations nearly the same however large the system.
///
/// For a Hermitian positive definite matrix it is one too, as [`Cg`](crate::solve::Cg) needs. Its
/// `Display` lists the levels.
///
/// ```
/// use gpusparse::precondition::Multigrid;
/// use gpusparse::solve::Cg;
/// use gpusparse::{DeviceCsr, DeviceVector};
///
/// // The Laplacian of a 100 x 100 grid.
/// let steps = DeviceCsr::<f64>::identity(101)?;
/// let slopes = &steps.submatrix(.., ..100)? - &steps.submatrix(.., 1..)?;
/// let (line, one) = (&slopes.transpose()? * &slopes, DeviceCsr::identity(100)?);
/// let a = &line.kron(&one)? + &one.kron(&line)?;
///
/// let multigrid = Multigrid::new(&a)?;
/// println!("{multigrid}");
/// let (b, mut x) = (DeviceVector::upload(&[1.0; 10_000])?, DeviceVector::zeros(10_000)?);
/// assert!(Cg::new().solve(&a, &multigrid, &b, &mut x)?.iterations < 20);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct Multigrid<T: Scalar> {
    frame: Frame,
    modes: Modes<T>,
    hierarchy: Hierarchy<T>,
}

impl<T: Scalar> Multigrid<T> {
    /// With constants as the near-null modes. The unknowns of a node, up to 6, are guessed from
    /// the square blocks that `a` has.
    ///
    /// # Errors
    /// [`Error::NotSquare`](crate::Error::NotSquare),
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory), and
    /// [`Error::BadPivot`](crate::Error::BadPivot) for the first row that is not finite, or has
    /// other entries but a diagonal of 0.
    pub fn new(a: &impl SystemMatrix<T>) -> Result<Self> {
        Self::examine(&a.part(Internal), None)
    }

    /// With the caller's near-null modes.
    ///
    /// # Errors
    /// As [`new`](Self::new), and [`Error::InvalidModes`](crate::Error::InvalidModes),
    /// [`Error::SizeMismatch`](crate::Error::SizeMismatch) or
    /// [`Error::DeviceMismatch`](crate::Error::DeviceMismatch) for modes that do not fit `a`.
    pub fn with_modes(a: &impl SystemMatrix<T>, modes: &Modes<T>) -> Result<Self> {
        Self::examine(&a.part(Internal), Some(modes))
    }

    fn examine(a: &Part<T>, modes: Option<&Modes<T>>) -> Result<Self> {
        a.ranks().together(|| Self::set_up(a, modes, is_hermitian(a)?))
    }

    /// For a square matrix.
    pub(crate) fn set_up(
        a: &Part<T>,
        modes: Option<&Modes<T>>,
        is_hermitian: bool,
    ) -> Result<Self> {
        let stream = a.csr.begin(OPERATION)?;
        programs::preload::<T>(stream, a.csr.nnz())?;
        let modes = modes.cloned().map_or_else(|| Modes::guess(stream, a), Ok)?;
        let modes = modes.check_fit(a).and_then(|()| modes.shared_among(a.ranks()))?;
        let hierarchy = Hierarchy::build(stream, a.clone(), is_hermitian, Source::of(&modes))?;
        Ok(Self { frame: a.frame(), modes, hierarchy })
    }

    /// Takes new values, whose entries must fit the pattern. The aggregates, the patterns and the
    /// formats stay, unless the matrix starts or ceases to be Hermitian. Where the values have
    /// changed much, a new set-up may need fewer iterations.
    ///
    /// # Errors
    /// As [`DeviceCsr::refresh`](crate::DeviceCsr::refresh) and [`new`](Self::new). They leave
    /// the preconditioner as it was.
    pub fn refresh(&mut self, a: &impl SystemMatrix<T>) -> Result<()> {
        *self = self.frame.ranks().together(|| {
            let whole = self.frame.filled(&a.part(Internal))?;
            self.renewed(&whole, Some(is_hermitian(&whole)?))
        })?;
        Ok(())
    }

    /// For a matrix of this pattern. Unless told, its symmetry is that of the old one.
    pub(crate) fn renewed(&self, a: &Part<T>, is_hermitian: Option<bool>) -> Result<Self> {
        assert!(Arc::ptr_eq(&a.csr.pattern, &self.frame.pattern));
        let is_hermitian = is_hermitian.unwrap_or(self.hierarchy.is_hermitian);
        let source = match is_hermitian == self.hierarchy.is_hermitian {
            true => Source::Old(&self.hierarchy),
            false => Source::of(&self.modes),
        };
        let hierarchy = Hierarchy::build(a.csr.begin("refresh")?, a.clone(), is_hermitian, source)?;
        Ok(Self { frame: a.frame(), modes: self.modes.clone(), hierarchy })
    }

    /// The rows and the entries of each level's matrix, from the finest to the coarsest.
    pub fn levels(&self) -> &[(usize, usize)] {
        &self.hierarchy.sizes
    }

    /// The rows of all levels, over those of the finest.
    pub fn grid_complexity(&self) -> f64 {
        self.complexity(|&(rows, _)| rows)
    }

    /// The entries of all levels, over those of the finest.
    pub fn operator_complexity(&self) -> f64 {
        self.complexity(|&(_, entries)| entries)
    }

    fn complexity(&self, size: fn(&(usize, usize)) -> usize) -> f64 {
        let coarse: usize = self.levels()[1..].iter().map(size).sum();
        1.0 + coarse as f64 / size(&self.levels()[0]).max(1) as f64
    }
}

fn is_hermitian<T: Scalar>(a: &Part<T>) -> Result<bool> {
    a.check_square(OPERATION)?;
    a.is_nearly_hermitian()
}

impl<T: Scalar> LinearMap<T> for Multigrid<T> {
    fn shape(&self) -> Option<Shape> {
        Some((self.frame.pattern.rows(), self.frame.pattern.rows()))
    }

    fn apply(&self, x: &DeviceVector<T>, y: &mut DeviceVector<T>) -> Result<()> {
        self.frame.ranks().together(|| self.apply_in_step(x, y, Internal))
    }

    fn apply_in_step(
        &self,
        x: &DeviceVector<T>,
        y: &mut DeviceVector<T>,
        _: Internal,
    ) -> Result<()> {
        check_lengths((self.frame.pattern.rows(), self.frame.pattern.rows()), x, y)?;
        self.hierarchy.cycle(0, &self.hierarchy.row_factors.mul_elementwise(x)?, y)
    }

    fn nature(&self, _: Internal) -> Nature<'_, T> {
        Nature::on(self.frame.ranks())
    }
}

impl<T: Scalar> fmt::Display for Multigrid<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "level {:>11} {:>12}  format", "rows", "entries")?;
        for (depth, (rows, entries)) in self.levels().iter().enumerate() {
            let level = self.hierarchy.levels.get(depth);
            let format = level.map_or("inverted".into(), |level| level.a.own.format().to_string());
            writeln!(f, "{depth:>5} {rows:>11} {entries:>12}  {format}")?;
        }
        let (grid, operator) = (self.grid_complexity(), self.operator_complexity());
        write!(f, "grid complexity {grid:.2}, operator complexity {operator:.2}")
    }
}

impl<T: Scalar> fmt::Debug for Multigrid<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Multigrid")
            .field("levels", &self.levels())
            .field("device", &self.frame.pattern.device())
            .finish()
    }
}
