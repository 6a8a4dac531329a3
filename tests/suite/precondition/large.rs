//! Triangles with more rows or levels than the device holds at once.

use gpusparse::solve::Triangular;
use gpusparse::{Complex32, DeviceVector, Result};

use super::factors::{check_coloured, check_plain};
use super::triangular::{check_both, check_triangle};
use super::*;
use crate::support::checks::upload;

#[test]
fn a_bidiagonal_has_a_million_levels() -> Result<()> {
    check_triangle(&dominant(&banded::<f64>(1_000_000, &[-1])), false, false)
}

#[test]
fn a_grid_is_solved_and_factored() -> Result<()> {
    let matrix = dominant(&grid::<f64>(&[71, 69, 67]));
    check_both(&matrix).and(check_plain(&matrix)).and(check_coloured(&matrix))
}

#[test]
fn scattered_rows_are_solved_and_factored() -> Result<()> {
    let matrix = dominant(&scattered::<Complex32>((30_000, 30_000), 500_000));
    check_both(&matrix).and(check_plain(&matrix)).and(check_coloured(&matrix))
}

#[test]
fn dense_rows_and_columns_cost_no_more_than_their_length() -> Result<()> {
    const SIDE: usize = 50_000;
    let ends = (0..SIDE).flat_map(|i| [(0, i), (i, 0), (SIDE - 1, i), (i, SIDE - 1)]);
    let matrix = dominant(&with_pattern::<f64>((SIDE, SIDE), ends));
    check_both(&matrix).and(check_plain(&matrix))
}

#[test]
fn a_long_row_in_single_precision_keeps_its_small_terms() -> Result<()> {
    const TERMS: usize = 1_000_000;
    let row = (0..TERMS).map(|col| (TERMS, col, -0.1_f32));
    let lower =
        Triangular::unit_lower(&upload(&Matrix::new((TERMS + 1, TERMS + 1), row.collect()))?)?;
    let sum = lower.solve(&DeviceVector::upload(&vec![1.0; TERMS + 1])?)?.get(TERMS)?;
    assert_close("the sum", &[sum], &[100_001.0.into()]);
    Ok(())
}
