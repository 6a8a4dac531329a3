//! The systems that solvers are tuned on. Cells have side 1, and the unknown is 0 outside the grid.

use gpusparse::Scalar;
use rayon::prelude::*;

use crate::cusparse::Outcome;
use crate::generate::{HostCsr, Seed, hash, stencil};

/// The sizes are those at scale 1.
#[derive(Clone, Copy, PartialEq)]
pub enum System {
    /// `Laplace` on 40^3.
    Little,
    /// The 7-point Laplacian on 200^3.
    Laplace,
    /// The 5-point Laplacian on 2500^2.
    Plate,
    /// Finite volumes on 160^3. Each 8^3 cube conducts 10^u, with u uniform in (-3, 3).
    Jumps,
    /// Linear elasticity by trilinear hexahedra on 64^3 nodes. The face x = 0 is clamped and left
    /// out.
    Solid,
    /// The Laplacian on 160^3, plus first-order upwinding of a wind that circles the z axis.
    Convection,
}

type Point = [usize; 3];

impl System {
    /// The small one is first, so that no library loads its code while a large one is timed.
    pub const ALL: [Self; 6] =
        [Self::Little, Self::Laplace, Self::Plate, Self::Jumps, Self::Solid, Self::Convection];

    pub fn name(self) -> &'static str {
        match self {
            Self::Little => "little",
            Self::Laplace => "laplace",
            Self::Plate => "plate",
            Self::Jumps => "jumps",
            Self::Solid => "solid",
            Self::Convection => "convection",
        }
    }

    pub fn is_symmetric(self) -> bool {
        self != Self::Convection
    }

    pub fn generate<T: Scalar>(self, scale: f64) -> Outcome<HostCsr<T>> {
        let cube = |side: f64| [((side * scale.cbrt()).round() as usize).max(2); 3];
        match self {
            Self::Little => diffusion(cube(40.0), |_| 1.0, |_| [0.0; 3]),
            Self::Laplace => diffusion(cube(200.0), |_| 1.0, |_| [0.0; 3]),
            Self::Plate => {
                let side = (2500.0 * scale.sqrt()).round() as usize;
                diffusion([side, side, 1], |_| 1.0, |_| [0.0; 3])
            }
            Self::Jumps => {
                let cubes = cube(160.0)[0].div_ceil(8);
                let uniform = |index| hash(index, Seed::Values) as f64 / u64::MAX as f64;
                let table: Vec<f64> = (0..cubes.pow(3))
                    .map(|index| 10_f64.powf(6.0 * uniform(index) - 3.0))
                    .collect();
                let conducts = |[x, y, z]: Point| table[(z / 8 * cubes + y / 8) * cubes + x / 8];
                diffusion(cube(160.0), conducts, |_| [0.0; 3])
            }
            Self::Solid => solid(cube(64.0)[0]),
            Self::Convection => {
                let sides = cube(160.0);
                let centred = |at: usize| (at as f64 + 0.5) / sides[0] as f64 - 0.5;
                diffusion(sides, |_| 1.0, |[x, y, _]| [10.0 * centred(y), -10.0 * centred(x), 1.0])
            }
        }
    }
}

fn point_of(number: usize, [width, depth, _]: Point) -> Point {
    [number % width, number / width % depth, number / (width * depth)]
}

/// A face conducts the harmonic mean of its two cells, or at the border, what its one cell does. A
/// grid that is one cell thick has no faces across that axis.
fn diffusion<T: Scalar>(
    sides: Point,
    conducts: impl Fn(Point) -> f64 + Sync,
    wind: impl Fn(Point) -> [f64; 3] + Sync,
) -> Outcome<HostCsr<T>> {
    let through_face = |cell: Point, axis: usize, step: isize| {
        let mut other = cell;
        other[axis] = cell[axis].saturating_add_signed(step).min(sides[axis] - 1);
        let (own, theirs) = (conducts(cell), conducts(other));
        let blows_in = (wind(cell)[axis] * -step as f64).max(0.0);
        2.0 * own * theirs / (own + theirs) + blows_in
    };
    Ok(with_elements(stencil(sides, 1, 1)?, |row, col| {
        let (cell, other) = (point_of(row, sides), point_of(col, sides));
        match (0..3).find(|&axis| cell[axis] != other[axis]) {
            Some(axis) => -through_face(cell, axis, other[axis] as isize - cell[axis] as isize),
            None => (0..3)
                .filter(|&axis| sides[axis] > 1)
                .map(|axis| through_face(cell, axis, -1) + through_face(cell, axis, 1))
                .sum(),
        }
    }))
}

/// With Young's modulus 1 and Poisson's ratio 0.3.
fn solid<T: Scalar>(side: usize) -> Outcome<HostCsr<T>> {
    const RATIO: f64 = 0.3;
    let (lambda, mu) = (RATIO / ((1.0 + RATIO) * (1.0 - 2.0 * RATIO)), 0.5 / (1.0 + RATIO));
    // Along one axis: the integral of the product of two nodes' hat functions, or of their slopes.
    let integral = |[p, q]: [usize; 2], is_slope: [bool; 2]| -> f64 {
        let in_element = |left: usize| {
            let [slope_p, slope_q] = [p, q].map(|node| if node == left { -1.0 } else { 1.0 });
            match is_slope {
                [true, true] => slope_p * slope_q,
                [true, false] => slope_p / 2.0,
                [false, true] => slope_q / 2.0,
                [false, false] => 1.0 / if p == q { 3.0 } else { 6.0 },
            }
        };
        (p.max(q).saturating_sub(1)..=p.min(q).min(side - 2)).map(in_element).sum()
    };
    let sides = [side - 1, side, side];
    Ok(with_elements(stencil(sides, 3, 3)?, |row, col| {
        let [p, q] = [row, col].map(|it| point_of(it / 3, sides)).map(|[x, y, z]| [x + 1, y, z]);
        // The integral of one shape function's derivative along `i`, times the other's along `j`.
        let derivatives = |i: usize, j: usize| -> f64 {
            (0..3).map(|axis| integral([p[axis], q[axis]], [axis == i, axis == j])).product()
        };
        let (i, j) = (row % 3, col % 3);
        let gradients = if i == j { (0..3).map(|k| derivatives(k, k)).sum() } else { 0.0 };
        lambda * derivatives(i, j) + mu * (derivatives(j, i) + gradients)
    }))
}

/// The same pattern, with the element of each row and column.
fn with_elements<T: Scalar>(
    pattern: HostCsr<T>,
    element: impl Fn(usize, usize) -> f64 + Sync,
) -> HostCsr<T> {
    const CHUNK: usize = 1 << 16;
    let (storage, shape) = (pattern.storage(), pattern.shape());
    let (offsets, indices, mut values) = pattern.into_raw_storage();
    values.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, values)| {
        let mut row = offsets.partition_point(|&start| start <= chunk * CHUNK) - 1;
        for (entry, value) in (chunk * CHUNK..).zip(values) {
            while offsets[row + 1] <= entry {
                row += 1;
            }
            *value = T::from(T::real(element(row, indices[entry] as usize)));
        }
    });
    // SAFETY: only the values have changed.
    unsafe { HostCsr::new_unchecked(storage, shape, offsets, indices, values) }
}
