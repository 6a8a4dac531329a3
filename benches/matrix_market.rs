//! Reading and writing Matrix Market files, beside sprs.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use gpusparse::io::{read_matrix_market, write_matrix_market};

const SIDE: usize = 100_000;
const ROW_LENGTH: usize = 20;

type Position = (usize, usize);

/// A band matrix's positions, row after row.
fn band() -> Vec<Position> {
    let row = |row| (0..ROW_LENGTH).map(move |step| (row, (row + 7 * step) % SIDE));
    (0..SIDE).flat_map(row).collect()
}

/// Lists `positions` with values of 16 digits, as the SuiteSparse collection's files do.
fn write_sample(path: &Path, positions: &[Position]) -> std::io::Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut out = BufWriter::new(File::create(path)?);
    writeln!(out, "%%MatrixMarket matrix coordinate real general")?;
    writeln!(out, "{SIDE} {SIDE} {}", positions.len())?;
    for (row, col) in positions {
        writeln!(out, "{} {} {:.15e}", row + 1, col + 1, random.f64() - 0.5)?;
    }
    out.flush()
}

fn matrix_market(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sample.mtx");
    let (mut by_column, mut shuffled) = (band(), band());
    by_column.sort_by_key(|&(row, col)| (col, row));
    fastrand::Rng::with_seed(2).shuffle(&mut shuffled);

    let mut group = criterion.benchmark_group("matrix_market");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for (order, positions) in [("by_column", by_column), ("shuffled", shuffled)] {
        write_sample(&path, &positions).unwrap();
        group.throughput(Throughput::Bytes(fs::metadata(&path).unwrap().len()));
        let sprs_triplets = || sprs::io::read_matrix_market::<f64, usize, _>(&path).unwrap();
        group.bench_function(format!("read/{order}/gpusparse"), |bencher| {
            bencher.iter(|| read_matrix_market::<f64>(&path).unwrap());
        });
        group.bench_function(format!("read/{order}/sprs_to_csr"), |bencher| {
            bencher.iter(|| sprs_triplets().to_csr::<usize>());
        });
        group.bench_function(format!("read/{order}/sprs_triplets"), |bencher| {
            bencher.iter(sprs_triplets);
        });
    }

    let matrix = read_matrix_market::<f64>(&path).unwrap();
    group.bench_function("write/gpusparse", |bencher| {
        bencher.iter(|| write_matrix_market(&path, &matrix).unwrap());
    });
    group.bench_function("write/sprs", |bencher| {
        bencher.iter(|| sprs::io::write_matrix_market(&path, &matrix).unwrap());
    });
    group.finish();
}

criterion_group!(benches, matrix_market);
criterion_main!(benches);
