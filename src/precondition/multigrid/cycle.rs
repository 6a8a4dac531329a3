//! The V-cycle. Each launch is a product, whose kernel also does the work on vectors.

use std::f64::consts::PI;
use std::mem::swap;

use super::coarsening::Coarsening;
use super::hierarchy::Hierarchy;
use crate::error::Result;
use crate::formats::DeviceVector;
use crate::product::Step;
use crate::ranks::Split;
use crate::scalar::Scalar;

/// The steps of the smoother, before and after the coarse correction: fewer on the finest level,
/// where they cost most, unless they must make up for a prolongator that was not smoothed. Each is
/// at least 2.
const FEWER_STEPS: usize = 2;
const STEPS: usize = 3;
/// The bound of 1 on the spectrum is seldom reached, so the smoother aims at this. It still damps
/// every eigenvalue up to 1.
const AIMED_RADIUS: f64 = 0.9;
/// Chebyshev's long steps would blow up complex eigenvalues. This one is safe for an M-matrix.
const PLAIN_WEIGHT: f64 = 1.6;
/// The correction from large aggregates falls short, which would add up over the levels. So below
/// the finest, it is lengthened where they have so many rows. The cycle stays positive definite.
const LARGE_AGGREGATE: usize = 8;
const COARSE_GAIN: f64 = 1.25;

/// A level's rows are divided by their sums of moduli, and so is each right-hand side that it gets.
#[derive(Clone)]
pub(super) struct Level<T: Scalar> {
    pub(super) a: Split<T::Single>,
    pub(super) recipe: Recipe,
    /// The restriction to the next level and the prolongator from it, if there is one.
    pub(super) transfers: Option<[Split<T::Single>; 2]>,
}

#[derive(Clone)]
pub(super) struct Recipe {
    /// Of each step `x += weight * (b - A x)`. For a Hermitian matrix, they are the inverse roots
    /// of Chebyshev's polynomial of the fourth kind, after Lottes.
    weights: Vec<f64>,
    /// Of the coarse correction.
    gain: f64,
}

impl Recipe {
    pub(super) fn new<T: Scalar>(
        is_finest: bool,
        is_hermitian: bool,
        coarsening: Option<&Coarsening<T>>,
    ) -> Self {
        let steps = if is_finest && coarsening.is_none_or(Coarsening::is_smoothed) {
            FEWER_STEPS
        } else {
            STEPS
        };
        let root = |k: usize| AIMED_RADIUS * (PI * k as f64 / (2 * steps + 1) as f64).sin().powi(2);
        let weight = |k| if is_hermitian { root(k).recip() } else { PLAIN_WEIGHT };
        let falls_short = coarsening.is_some_and(|it| it.shrinkage >= LARGE_AGGREGATE);
        let gain = if is_hermitian && !is_finest && falls_short { COARSE_GAIN } else { 1.0 };
        Self { weights: (1..=steps).map(weight).collect(), gain }
    }
}

impl<T: Scalar> Hierarchy<T> {
    /// Overwrites `solution`, in its last step, with an approximate one on the level at `depth`.
    pub(super) fn cycle(
        &self,
        depth: usize,
        b: &DeviceVector<T>,
        solution: &mut DeviceVector<T>,
    ) -> Result<()> {
        let Some((_, shares)) = self.gathered.as_ref().filter(|it| it.0 == depth) else {
            return self.cycle_as_stored(depth, b, solution);
        };
        let mut whole = DeviceVector::unset(b.device(), shares.total())?;
        self.cycle_as_stored(depth, &shares.ranks.concatenate(b)?, &mut whole)?;
        solution.copy_from(&whole.range(shares.own())?)
    }

    fn cycle_as_stored(
        &self,
        depth: usize,
        b: &DeviceVector<T>,
        solution: &mut DeviceVector<T>,
    ) -> Result<()> {
        let Some(Level { a, recipe: Recipe { weights, gain }, transfers }) = self.levels.get(depth)
        else {
            let inverse = self.coarsest.as_ref().expect("transfers lead to a level");
            return inverse.spmv(T::one(), b, T::zero(), solution);
        };
        let factor = |real: f64| T::from(T::real(real));
        // `next = of_product * A x + of_b * b + of_x * x`
        let combine = |[of_product, of_b, of_x]: [f64; 3],
                       x: &DeviceVector<T>,
                       next: &mut DeviceVector<T>| {
            let step = Step { z: b.values.view(), gamma: T::real(of_x) };
            a.multiply((factor(of_product), x), (factor(of_b), next), Some(step))
        };
        let smooth = |weights: &[f64], x: &mut DeviceVector<T>, other: &mut DeviceVector<T>| {
            weights.iter().try_for_each(|&weight| {
                combine([-weight, weight, 1.0], x, other).map(|()| swap(x, other))
            })
        };
        let unset = |len| DeviceVector::unset(b.device(), len);
        let (mut x, mut other) = (unset(b.len())?, unset(b.len())?);

        // From x = 0, the first two steps take one product.
        combine([-weights[0] * weights[1], weights[0], weights[1]], b, &mut x)?;
        smooth(&weights[2..], &mut x, &mut other)?;
        if let Some([r, p]) = transfers {
            let (residual, mut correction) = (&mut other, unset(r.own.shape().0)?);
            combine([-1.0, 1.0, 0.0], &x, residual)?;
            self.cycle(depth + 1, &r.mul_vec(residual)?, &mut correction)?;
            p.multiply((factor(*gain), &correction), (T::one(), &mut x), None)?;
        }
        smooth(&weights[1..], &mut x, &mut other)?;
        combine([-weights[0], weights[0], 1.0], &x, solution)
    }
}
