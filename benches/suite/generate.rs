//! The matrices. A row depends only on its number, so rows are made in parallel and every run
//! gets the same matrix.

use fastrand::Rng;
use gpusparse::{Complex64, Scalar};
use rayon::prelude::*;
use sprs::{CompressedStorage, CsMatI};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::cusparse::Outcome;
use crate::solvers::System;

pub type HostCsr<T> = CsMatI<T, u32, usize>;

pub const TILED_ENTRIES: f64 = 30e6;

/// The independent streams of random numbers.
#[derive(Clone, Copy)]
pub enum Seed {
    Rows,
    Values,
    StaleValues,
    Operand,
    Duplicates,
}

/// The sizes are those at scale 1.
#[derive(Clone)]
pub enum Structure {
    /// A 7-point stencil on a 200^3 grid.
    Poisson,
    /// A 27-point stencil on a 64^3 grid, with dense 3x3 blocks.
    Elasticity,
    /// `Elasticity` on an 8^3 grid, at every scale.
    Small,
    /// 2 M rows of 16 random columns.
    Uniform,
    /// An unpermuted R-MAT graph of 2^21 vertices, with 16 edges a vertex.
    Rmat,
    /// 16384^2, each 32x32 block dense with probability 0.15.
    Weights,
    /// 4 M rows: the diagonal, 4 columns near it, and 4 rows and 4 columns a quarter full.
    Circuit,
    /// A 7-point stencil on a 64^3 grid that lacks one of its points, with dense 5x5 blocks.
    Upwind,
    /// 3 M documents and 8 M words in a scrambled order. Most documents have only a few words.
    Words,
    /// 16 M rows, of which one in a hundred has 200 random columns and the rest have none.
    EmptyRows,
    /// 30 M entries in one row.
    OneRow,
    /// 30 M entries in one column.
    OneColumn,
    /// 8 full rows of 3.5 M.
    LongRows,
    /// 9 M rows: the diagonal, the first row and the first column.
    Arrow,
    /// 7500 rows, of which row `i` has the first `i` columns.
    Staircase,
    /// 25 M rows: a band of 16 in the first sixteenth, and one entry in the last row. The columns
    /// end with the band.
    Gaps,
    /// The transpose of `Gaps`.
    GapsTransposed,
    /// 5300^2, full.
    Dense,
    /// 16384^2, with so many elements in a hundred.
    Filled(u8),
    /// The shape of `Uniform`, with so few entries that each gets about this many of 25 M triplets.
    Runs(usize),
    /// A pattern repeated along the diagonal up to [`TILED_ENTRIES`].
    Tiled(HostCsr<Complex64>),
    /// The only kind whose values are not random.
    System(System),
}

impl Structure {
    /// A matrix with about `scale` times the usual number of entries.
    pub fn generate<T: Scalar>(&self, scale: f64) -> Outcome<HostCsr<T>> {
        let scaled = |size: f64, dimensions: f64| (size * scale.powf(1.0 / dimensions)).round();
        let count = |size: f64| scaled(size, 1.0) as usize;
        match self {
            Self::Poisson => stencil([scaled(200.0, 3.0) as usize; 3], 1, 1),
            Self::Elasticity => stencil([scaled(64.0, 3.0) as usize; 3], 3, 3),
            Self::Small => stencil([8; 3], 3, 3),
            Self::Uniform => random_columns(count(2e6), 1, 16),
            Self::Rmat => rmat((21.0 + scale.log2()).round() as u32),
            Self::Weights => weights(scaled(512.0, 2.0) as usize),
            Self::Circuit => circuit(count(4e6)),
            Self::Upwind => upwind(scaled(64.0, 3.0) as usize),
            Self::Words => words(count(3e6), count(8e6)),
            Self::EmptyRows => random_columns(count(16e6), 100, 200),
            Self::OneRow => dense(1, count(30e6)),
            Self::OneColumn => dense(count(30e6), 1),
            Self::LongRows => dense(8, count(3.5e6)),
            Self::Arrow => arrow(count(9e6)),
            Self::Staircase => staircase(scaled(7500.0, 2.0) as usize),
            Self::Gaps => gaps(count(25e6), false),
            Self::GapsTransposed => gaps(count(25e6), true),
            Self::Dense => dense(scaled(5300.0, 2.0) as usize, scaled(5300.0, 2.0) as usize),
            Self::Filled(percent) => filled(scaled(16384.0, 2.0) as usize, *percent),
            Self::Runs(run) => random_columns(count(2e6), (*run as f64 * 2e6 / 25e6) as usize, 1),
            Self::Tiled(tile) => tiled(tile, count(TILED_ENTRIES)),
            Self::System(system) => system.generate(scale),
        }
    }

    /// How many triplets make the matrix, if that is more than one for each entry.
    pub fn triplets(&self, scale: f64) -> Option<usize> {
        matches!(self, Self::Runs(_)).then_some((25e6 * scale) as usize)
    }
}

/// Values uniform in (-1, 1), in both parts if complex. None is zero, which the checks rely on.
pub fn values<T: Scalar>(len: usize, seed: Seed) -> Vec<T> {
    let part = |index| {
        let odd = (hash(index, seed) >> 11) | 1;
        T::real(odd as f64 / (1u64 << 52) as f64 - 1.0)
    };
    (0..len)
        .into_par_iter()
        .map(|index| T::from_re_im(part(2 * index), part(2 * index + 1)))
        .collect()
}

pub fn hash(index: usize, seed: Seed) -> u64 {
    xxh3_64_with_seed(&(index as u64).to_le_bytes(), seed as u64)
}

fn rng_of(row: usize) -> Rng {
    Rng::with_seed(hash(row, Seed::Rows))
}

/// Couples the unknowns of grid points that are one step apart along at most `axes` axes.
pub fn stencil<T: Scalar>(
    [width, depth, height]: [usize; 3],
    unknowns: usize,
    axes: usize,
) -> Outcome<HostCsr<T>> {
    let n = width * depth * height * unknowns;
    let around = |at: usize, side: usize| at.saturating_sub(1)..(at + 2).min(side);
    from_rows((n, n), |row, columns| {
        let point = row / unknowns;
        let (x, y, z) = (point % width, point / width % depth, point / (width * depth));
        for k in around(z, height) {
            for j in around(y, depth) {
                for i in around(x, width) {
                    if i.abs_diff(x) + j.abs_diff(y) + k.abs_diff(z) <= axes {
                        let first = ((k * depth + j) * width + i) * unknowns;
                        columns.extend(first..first + unknowns);
                    }
                }
            }
        }
    })
}

fn random_columns<T: Scalar>(n: usize, row_step: usize, per_row: usize) -> Outcome<HostCsr<T>> {
    from_rows((n, n), |row, columns| {
        if row % row_step == 0 {
            let mut rng = rng_of(row);
            columns.extend((0..per_row).map(|_| rng.usize(..n)));
        }
    })
}

/// R-MAT row by row: the bits of a row give its expected number of edges, which arrive as a
/// Poisson process, and each bit of a column is drawn given the same bit of the row.
fn rmat<T: Scalar>(levels: u32) -> Outcome<HostCsr<T>> {
    const QUADRANTS: [[f64; 2]; 2] = [[0.57, 0.19], [0.19, 0.05]];
    const EDGES_PER_VERTEX: usize = 16;
    let half = QUADRANTS.map(|[left, right]| left + right);
    let goes_right = [0, 1].map(|bit| (QUADRANTS[bit][1] / half[bit] * u32::MAX as f64) as u32);
    let n = 1 << levels;
    from_rows((n, n), |row, columns| {
        let mut rng = rng_of(row);
        let bit = |level: u32| (row >> level) & 1;
        let probability: f64 = (0..levels).map(|level| half[bit(level)]).product();
        let mut time_left = probability * (EDGES_PER_VERTEX * n) as f64;
        loop {
            time_left += rng.f64().ln();
            if time_left < 0.0 {
                break;
            }
            let draw = |level| usize::from(rng.u32(..) < goes_right[bit(level)]) << level;
            columns.push((0..levels).map(draw).sum());
        }
    })
}

fn weights<T: Scalar>(blocks: usize) -> Outcome<HostCsr<T>> {
    const SIDE: usize = 32;
    from_rows((blocks * SIDE, blocks * SIDE), |row, columns| {
        let mut rng = rng_of(row / SIDE);
        for block in (0..blocks).filter(|_| rng.f64() < 0.15) {
            columns.extend(block * SIDE..(block + 1) * SIDE);
        }
    })
}

fn circuit<T: Scalar>(n: usize) -> Outcome<HostCsr<T>> {
    const BAND: usize = 1000;
    let rails = [1, 3, 5, 7].map(|eighths| eighths * n / 8);
    from_rows((n, n), |row, columns| {
        let mut rng = rng_of(row);
        columns.push(row);
        columns.extend((0..4).map(|_| rng.usize(row.saturating_sub(BAND)..n.min(row + BAND + 1))));
        columns.extend(rails.into_iter().filter(|_| rng.f64() < 0.25));
        if rails.contains(&row) {
            columns.extend((0..n).filter(|_| rng.f64() < 0.25));
        }
    })
}

fn upwind<T: Scalar>(side: usize) -> Outcome<HostCsr<T>> {
    const UNKNOWNS: usize = 5;
    let (points, side) = (side.pow(3), side as isize);
    from_rows((points * UNKNOWNS, points * UNKNOWNS), |row, columns| {
        let steps = [-side * side, -side, -1, 0, side, side * side];
        let around = steps.into_iter().filter_map(|step| (row / UNKNOWNS).checked_add_signed(step));
        for point in around.filter(|&point| point < points) {
            columns.extend(point * UNKNOWNS..(point + 1) * UNKNOWNS);
        }
    })
}

/// The lengths of the rows follow Pareto's law, and the columns Zipf's.
fn words<T: Scalar>(rows: usize, cols: usize) -> Outcome<HostCsr<T>> {
    from_rows((rows, cols), |row, columns| {
        let mut rng = rng_of(row);
        let length = (4.0 / (1.0 - rng.f64()).powf(0.7)).min(10_000.0) as usize;
        columns.extend((0..length).map(|_| (cols as f64).powf(rng.f64()) as usize * 7919 % cols));
    })
}

fn dense<T: Scalar>(rows: usize, cols: usize) -> Outcome<HostCsr<T>> {
    from_rows((rows, cols), |_, columns| columns.extend(0..cols))
}

fn filled<T: Scalar>(side: usize, percent: u8) -> Outcome<HostCsr<T>> {
    from_rows((side, side), |row, columns| {
        let mut rng = rng_of(row);
        columns.extend((0..side).filter(|_| rng.u8(..100) < percent));
    })
}

fn arrow<T: Scalar>(n: usize) -> Outcome<HostCsr<T>> {
    from_rows((n, n), |row, columns| match row {
        0 => columns.extend(0..n),
        _ => columns.extend([0, row]),
    })
}

fn staircase<T: Scalar>(n: usize) -> Outcome<HostCsr<T>> {
    from_rows((n, n), |row, columns| columns.extend(0..row))
}

fn gaps<T: Scalar>(long: usize, transposed: bool) -> Outcome<HostCsr<T>> {
    const BAND: usize = 16;
    let filled = long.div_ceil(BAND);
    let short = filled + BAND - 1;
    let (rows, cols) = if transposed { (short, long) } else { (long, short) };
    from_rows((rows, cols), |row, columns| {
        if transposed {
            columns.extend((row + 1).saturating_sub(BAND)..filled.min(row + 1));
        } else if row < filled {
            columns.extend(row..row + BAND);
        }
        columns.extend((row == rows - 1).then_some(cols - 1));
    })
}

fn tiled<T: Scalar>(tile: &HostCsr<Complex64>, entries: usize) -> Outcome<HostCsr<T>> {
    let copies = entries.div_ceil(tile.nnz().max(1));
    let (rows, cols) = tile.shape();
    from_rows((copies * rows, copies * cols), |row, columns| {
        let in_tile = &tile.indices()[tile.indptr().outer_inds_sz(row % rows)];
        columns.extend(in_tile.iter().map(|&col| row / rows * cols + col as usize));
    })
}

/// `fill` gives a row's columns in any order. Duplicates are merged.
pub fn from_rows<T: Scalar>(
    (rows, cols): (usize, usize),
    fill: impl Fn(usize, &mut Vec<usize>) + Sync,
) -> Outcome<HostCsr<T>> {
    /// Enough to spread the long first rows of R-MAT over the threads.
    const CHUNKS: usize = 1024;
    if rows.max(cols) > i32::MAX as usize {
        return Err(format!("{rows} x {cols} is too large for 32-bit indices").into());
    }
    let chunk_rows = rows.div_ceil(CHUNKS).max(1);

    // Each chunk counts its offsets from 0 at first.
    let mut offsets = vec![0; rows + 1];
    let chunks: Vec<Vec<u32>> = (offsets[1..].par_chunks_mut(chunk_rows).enumerate())
        .map(|(chunk, ends)| {
            let (mut indices, mut columns) = (Vec::new(), Vec::new());
            for (row, end) in (chunk * chunk_rows..).zip(ends) {
                fill(row, &mut columns);
                columns.sort_unstable();
                columns.dedup();
                indices.extend(columns.drain(..).map(|col| col as u32));
                *end = indices.len();
            }
            indices
        })
        .collect();

    let mut indices = vec![0; chunks.iter().map(Vec::len).sum()];
    rayon::scope(|scope| {
        let (mut rest, mut start) = (indices.as_mut_slice(), 0);
        for (chunk, ends) in chunks.iter().zip(offsets[1..].chunks_mut(chunk_rows)) {
            let place;
            (place, rest) = rest.split_at_mut(chunk.len());
            scope.spawn(move |_| {
                place.copy_from_slice(chunk);
                ends.iter_mut().for_each(|end| *end += start);
            });
            start += chunk.len();
        }
    });

    let values = values(indices.len(), Seed::Values);
    let storage = CompressedStorage::CSR;
    // SAFETY: the offsets ascend to the number of entries, and each row is sorted and in bounds.
    // sprs would check that on one thread, which takes longer than all of the above.
    Ok(unsafe { CsMatI::new_unchecked(storage, (rows, cols), offsets, indices, values) })
}
