//! Seeded test matrices, and a catalogue of named ones whose sizes straddle the kernels' tiles.

use std::collections::BTreeSet;

use fastrand::Rng;
use gpusparse::{BlockShape, Result, Scalar};

use super::checks::random_values;
use super::reference::{Matrix, number};

/// The most rows or columns that a matrix can have.
pub const MAX_SIDE: usize = i32::MAX as usize;

/// Runs `check` on each named matrix.
pub fn for_each_matrix<T: Scalar>(check: &dyn Fn(&Matrix<T>) -> Result<()>) -> Result<()> {
    let clusters = (1500..1503).chain(4100..4130);
    let clusters = clusters.flat_map(|row| (row % 3..40).step_by(4).map(move |col| (row, col)));
    let arrow = (0..400).flat_map(|i| [(i, i), (200, i), (i, 399)]);
    let lengths = [1, 31, 32, 33, 0, 0, 127, 128, 129, 2, 900, 0, 1025, 257, 3];
    let catalogue = [
        ("0x0", dense((0, 0))),
        ("no rows", dense((0, 3))),
        ("no columns", dense((3, 0))),
        ("no entries", with_pattern((2, 4), [])),
        ("one entry", dense((1, 1))),
        ("one entry short of a tile", dense((33, 31))),
        ("exactly one tile", dense((32, 32))),
        ("one entry past a tile", dense((25, 41))),
        ("one long row", with_row_lengths(4000, &[2100])),
        ("one column", dense((1100, 1))),
        ("diagonal", banded(129, &[0])),
        ("tridiagonal", banded(700, &[-1, 0, 1])),
        ("runs of empty rows", with_pattern((5300, 40), clusters)),
        ("arrow", with_pattern((400, 400), arrow)),
        ("skewed rows", with_row_lengths(1201, &lengths)),
        ("scattered", scattered((211, 173), 1300)),
        ("3x3 blocks", blocked((30, 29), (3, 3), 130)),
    ];
    for (name, matrix) in &catalogue {
        println!("{name}, {}", std::any::type_name::<T>());
        check(matrix)?;
    }
    Ok(())
}

/// Runs `check` on `count` small matrices of any shape and density, each with its own generator.
pub fn for_random_matrices<T: Scalar>(
    count: u64,
    check: &dyn Fn(&Matrix<T>, &mut Rng) -> Result<()>,
) -> Result<()> {
    for seed in 0..count {
        // Each value size sees other matrices.
        let rng = &mut Rng::with_seed(seed + 1000 * size_of::<T>() as u64);
        let shape = (rng.usize(1..40), rng.usize(1..40));
        let draws = rng.f64().powi(3) * (shape.0 * shape.1) as f64;
        let matrix = scattered(shape, draws as usize + 1);
        println!("seed {seed}: {shape:?}, {}", std::any::type_name::<T>());
        check(&matrix, rng)?;
    }
    Ok(())
}

pub fn random_block(rng: &mut Rng) -> BlockShape {
    let block = BlockShape::new(rng.usize(1..10), rng.usize(1..10));
    if rng.bool() { block.col_major() } else { block }
}

pub fn both_layouts((rows, cols): (usize, usize)) -> [BlockShape; 2] {
    let block = BlockShape::new(rows, cols);
    [block, block.col_major()]
}

/// Parses rows such as `1 0 2; 3 0 4`. The non-zeros are the stored entries.
pub fn parse(text: &str) -> Matrix<f64> {
    let rows: Vec<Vec<f64>> = text.split(';').map(numbers).collect();
    let shape = (rows.len(), rows[0].len());
    let entries = places(shape).map(|(row, col)| (row, col, rows[row][col]));
    Matrix::new(shape, entries.filter(|entry| entry.2 != 0.0).collect())
}

pub fn numbers(text: &str) -> Vec<f64> {
    let words = text.split_whitespace();
    words.map(|word| word.parse().unwrap()).collect()
}

/// A matrix of one row that stores all of `values`.
pub fn row_of<T: Scalar>(values: &[T]) -> Matrix<T> {
    let entries = values.iter().enumerate().map(|(col, &v)| (0, col, v));
    Matrix::new((1, values.len()), entries.collect())
}

/// Random values in the given places. Every 23rd is a stored zero.
pub fn with_pattern<T: Scalar>(
    shape: (usize, usize),
    places: impl IntoIterator<Item = (usize, usize)>,
) -> Matrix<T> {
    let mut places: Vec<_> = places.into_iter().collect();
    places.sort();
    places.dedup();
    let mut values = random_values(&mut Rng::with_seed(7), places.len());
    for value in values.iter_mut().skip(5).step_by(23) {
        *value = T::zero();
    }
    let entries = places.into_iter().zip(values);
    let entries = entries.map(|((row, col), v)| (row, col, v)).collect();
    Matrix { shape, entries }
}

fn places((rows, cols): (usize, usize)) -> impl Iterator<Item = (usize, usize)> {
    (0..rows * cols).map(move |k| (k / cols, k % cols))
}

pub fn dense<T: Scalar>(shape: (usize, usize)) -> Matrix<T> {
    with_pattern(shape, places(shape))
}

/// `count` uniform places, some of which may coincide.
pub fn random_places(shape: (usize, usize), count: usize) -> Vec<(usize, usize)> {
    let mut rng = Rng::with_seed((shape.0 ^ shape.1 << 8 ^ count << 16) as u64);
    let place = |_| (rng.usize(..shape.0), rng.usize(..shape.1));
    (0..count).map(place).collect()
}

pub fn scattered<T: Scalar>(shape: (usize, usize), draws: usize) -> Matrix<T> {
    with_pattern(shape, random_places(shape, draws))
}

/// A square matrix that holds the given diagonals.
pub fn banded<T: Scalar>(side: usize, diagonals: &[isize]) -> Matrix<T> {
    let row_places = |row: usize| {
        let cols = diagonals.iter().filter_map(move |&d| row.checked_add_signed(d));
        cols.filter(|&col| col < side).map(move |col| (row, col))
    };
    with_pattern((side, side), (0..side).flat_map(row_places))
}

/// Dense blocks of `r` by `c` entries, scattered over a `grid` of such blocks.
pub fn blocked<T: Scalar>(grid: (usize, usize), (r, c): (usize, usize), draws: usize) -> Matrix<T> {
    let elements = |(i, j)| places((r, c)).map(move |(p, q)| (i * r + p, j * c + q));
    let blocks = random_places(grid, draws).into_iter();
    with_pattern((grid.0 * r, grid.1 * c), blocks.flat_map(elements))
}

pub fn with_row_lengths<T: Scalar>(cols: usize, lengths: &[usize]) -> Matrix<T> {
    let mut rng = Rng::with_seed(3);
    let mut places = BTreeSet::new();
    for (row, &length) in lengths.iter().enumerate() {
        let end = places.len() + length;
        while places.len() < end {
            places.insert((row, rng.usize(..cols)));
        }
    }
    with_pattern((lengths.len(), cols), places)
}

/// Entries in the first and last columns of the widest matrix that there can be.
pub fn widest<T: Scalar>(rows: usize) -> Matrix<T> {
    let places = random_places((rows, 80), 60).into_iter();
    let places = places.map(|(row, k)| (row, if k < 10 { k } else { MAX_SIDE - 80 + k }));
    with_pattern((rows, MAX_SIDE), places.chain([(0, MAX_SIDE - 1)]))
}

/// Values that arithmetic would change: signed zeros, subnormals, infinities and NaN with payloads.
pub fn with_fragile_values<T: Scalar>(matrix: &Matrix<T>) -> Matrix<T> {
    let payload = f64::from_bits(0xfffc_1234_5678_9abc);
    let parts = [-0.0, 0.0, 1e-310, -1e-42, f64::INFINITY, payload, 1.5];
    let mut rng = Rng::with_seed(5);
    let mut part = || parts[rng.usize(..parts.len())];
    matrix.map(|_| number(part(), part()))
}
