//! Triangular solves and preconditioners, each against a serial loop in double precision.

mod block_jacobi;
mod factors;
mod jacobi;
mod large;
mod reference;
mod triangular;

use fastrand::Rng;
use gpusparse::solve::LinearMap;
use gpusparse::{Complex64, DeviceVector, Result, Scalar};
use num_traits::Float;

use crate::support::catalogue::*;
use crate::support::checks::{assert_bits, random_values};
use crate::support::reference::{Matrix, modulus, number};
use reference::wide;

/// Runs `check` on square matrices whose rows and levels straddle the sizes of teams, waves and
/// groups.
fn for_each_square<T: Scalar>(check: &dyn Fn(&Matrix<T>) -> Result<()>) -> Result<()> {
    let arrow = |at: usize| (0..330).flat_map(move |i| [(at, i), (i, at)]);
    let lengths = [1, 4, 5, 8, 9, 0, 17, 33, 63, 64, 65, 127, 128, 129, 257, 3];
    let skewed = with_row_lengths::<T>(270, &lengths).entries.into_iter();
    let skewed = skewed.flat_map(|(row, col, _)| [(270 + row, col), (15 - row, 16 + col)]);
    let catalogue = [
        ("0x0", dense((0, 0))),
        ("1x1", dense((1, 1))),
        ("diagonal", banded(257, &[0])),
        ("tridiagonal", banded(140, &[-1, 0, 1])),
        ("only below", banded(70, &[-9, -1])),
        ("grid", grid(&[7, 9, 5])),
        ("dense", dense((41, 41))),
        ("first row and column", with_pattern((330, 330), arrow(0))),
        ("last row and column", with_pattern((330, 330), arrow(329))),
        ("skewed rows", with_pattern((286, 286), skewed)),
        ("scattered", scattered((300, 300), 1500)),
        ("3x3 blocks", blocked((30, 30), (3, 3), 130)),
    ];
    for (name, matrix) in &catalogue {
        println!("{name}, {}", std::any::type_name::<T>());
        check(&dominant(matrix))?;
    }
    Ok(())
}

/// Runs `check` on `count` small matrices of any density.
fn for_random_squares<T: Scalar>(
    count: u64,
    check: &dyn Fn(&Matrix<T>) -> Result<()>,
) -> Result<()> {
    for seed in 0..count {
        let rng = &mut Rng::with_seed(seed + 1000 * size_of::<T>() as u64);
        let side = rng.usize(1..90);
        let draws = rng.f64().powi(4) * (side * side / 2) as f64;
        println!("seed {seed}: {side} rows, {}", std::any::type_name::<T>());
        check(&dominant(&scattered((side, side), draws as usize + 1)))?;
    }
    Ok(())
}

/// Each point of a grid is coupled to its neighbours along the axes.
fn grid<T: Scalar>(sides: &[usize]) -> Matrix<T> {
    let (points, mut step, mut places) = (sides.iter().product(), 1, Vec::new());
    for side in sides {
        let inner = (0..points).filter(|point| point / step % side > 0);
        places.extend(inner.flat_map(|point| [(point, point - step), (point - step, point)]));
        step *= side;
    }
    with_pattern((points, points), places)
}

/// The same entries off the diagonal, scaled so that each row and column of them sums to less than
/// 1, and a diagonal above 1. No triangle or factor of that is badly conditioned.
fn dominant<T: Scalar>(matrix: &Matrix<T>) -> Matrix<T> {
    let mut others = matrix.filter(|&(row, col, _)| row != col).entries;
    let mut sums = vec![0.1; matrix.shape.0];
    for &(row, col, value) in &others {
        sums[row] += modulus(value);
        sums[col] += modulus(value);
    }
    for (row, col, value) in &mut others {
        *value = *value / T::real(sums[*row].max(sums[*col]));
    }
    let diagonal = (0..sums.len()).map(|i| (i, i, number(1.5 + (i % 3) as f64, 0.5)));
    Matrix::new(matrix.shape, others.into_iter().chain(diagonal).collect())
}

fn right_side<T: Scalar>(len: usize) -> Vec<T> {
    random_values(&mut Rng::with_seed(len as u64), len)
}

#[track_caller]
fn assert_close<T: Scalar>(what: &str, actual: &[T], expected: &[Complex64]) {
    assert_eq!(actual.len(), expected.len(), "number of {what}");
    let rounding = 64.0 * T::Real::epsilon().into();
    for (at, (&value, expected)) in actual.iter().zip(expected).enumerate() {
        let is_close = (wide(value) - expected).norm() <= rounding * expected.norm().max(1.0);
        assert!(is_close, "{what}[{at}] is {value}, not {expected}");
    }
}

/// The image of `x`, written over NaN, and a second time for the same bits.
fn image<T: Scalar>(map: &dyn LinearMap<T>, x: &[T]) -> Result<Vec<T>> {
    assert_eq!(map.shape(), Some((x.len(), x.len())));
    let mut y = DeviceVector::upload(&vec![number(f64::NAN, f64::NAN); x.len()])?;
    let x = DeviceVector::upload(x)?;
    map.apply(&x, &mut y)?;
    let first = y.to_vec()?;
    map.apply(&x, &mut y)?;
    assert_bits("repeated results", &y.to_vec()?, &first);
    Ok(first)
}
