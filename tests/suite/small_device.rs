//! The paths of huge matrices, reached by ones that a simulator can run.
//!
//! The ignored tests need a small device: a simulator, or any other with `GPUSPARSE_TEST_SMALL=1`
//! and the feature `test-hooks`. Run them with `--include-ignored small_device::`.

use std::cell::RefCell;

use gpusparse::{OptimizedFormat, Result, Scalar};

use crate::optimize::{check_non_finite, check_optimized};
use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::for_each_type;
use crate::support::reference::Matrix;
use crate::triplets::check_long_runs;

/// Up to so many terms, one wave adds a sum of `add_up_any`. More take the whole group.
const WAVE_TERMS: usize = 256;

thread_local! {
    static LOGGED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Keeps each thread's log, in which every launch has a line that starts with its kernel.
struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        let _ = LOGGED.try_with(|lines| lines.borrow_mut().push(record.args().to_string()));
    }

    fn flush(&self) {}
}

/// Runs `work`, which must launch each of `kernels`.
fn reaching<R>(kernels: &[&str], work: impl FnOnce() -> Result<R>) -> Result<R> {
    // Fails only where another test has set the same logger.
    let _ = log::set_logger(&Logger);
    log::set_max_level(log::LevelFilter::Trace);
    LOGGED.take();
    let result = work()?;
    let lines = LOGGED.take();
    for kernel in kernels {
        let start = format!("{kernel} on ");
        assert!(lines.iter().any(|line| line.starts_with(&start)), "`{kernel}` did not run");
    }
    Ok(result)
}

/// Scattered over nearly three times the 8 KiB of `x` that a small device caches. The last panel is
/// narrower than the others, and has its last column.
fn beyond_the_cache<T: Scalar>() -> Matrix<T> {
    let shape = (301, 24_000 / size_of::<T>() + 1);
    with_pattern(shape, random_places(shape, 3 * shape.1).into_iter().chain([(0, shape.1 - 1)]))
}

#[test]
#[ignore = "needs a small device"]
fn entries_scattered_beyond_the_cache_are_optimized_to_panels() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let kernels = ["touch_sectors", "mark_touched", "mark_panel"];
        let format = reaching(&kernels, || check_optimized(&beyond_the_cache::<T>()))?;
        assert_eq!(format, OptimizedFormat::Panels { count: 3 });
        Ok(())
    }
    for_each_type!(check)?;
    check_non_finite(&beyond_the_cache())
}

#[test]
#[ignore = "needs a small device"]
fn entries_that_stay_within_the_cache_get_no_panels() -> Result<()> {
    let shape = beyond_the_cache::<f64>().shape;
    let near_the_diagonal = |(row, k)| (row, 9 * row + k);
    let places = random_places((shape.0, 200), 9000).into_iter().map(near_the_diagonal);
    let matrix = with_pattern::<f64>(shape, places);
    let format = reaching(&["mark_touched"], || check_optimized(&matrix))?;
    assert_eq!(format, crate::optimize::short_csr()?);
    Ok(())
}

#[test]
#[ignore = "needs a small device"]
fn a_refresh_gives_every_panel_new_values_and_spares_a_clone() -> Result<()> {
    let old = beyond_the_cache::<f64>();
    let new = old.map(|value| 1.0 - value);
    let mut optimized = upload(&old)?.optimize()?;
    let (clone, csr) = (optimized.clone(), upload(&new)?);
    reaching(&["mark_panel"], || optimized.refresh(&csr))?;
    assert_eq!(optimized.format(), OptimizedFormat::Panels { count: 3 });
    check_spmv(&optimized, &new)?;
    check_spmm(&optimized, &new, 2)?;
    check_spmv(&clone, &old)
}

#[test]
#[ignore = "needs a small device"]
fn enough_rows_of_nearly_one_length_are_optimized_to_ell() -> Result<()> {
    fn matrix<T: Scalar>() -> Matrix<T> {
        let places = (0..701).flat_map(|row| [(row, row * 7 % 100), (row, 100 + row * 13 % 100)]);
        with_pattern((701, 200), places.filter(|&(row, col)| (row + col) % 50 != 1))
    }
    fn check<T: Scalar>() -> Result<()> {
        let format = reaching(&["ell_spmv", "ell_spmm"], || check_optimized(&matrix::<T>()))?;
        assert_eq!(format, OptimizedFormat::Ell { width: 2 });
        Ok(())
    }
    for_each_type!(check)?;
    check_non_finite(&matrix())
}

#[test]
#[ignore = "needs a small device"]
fn enough_long_rows_each_get_a_wave_in_a_product_with_a_dense_matrix() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let lengths: Vec<usize> = (0..41).map(|row| if row == 9 { 0 } else { 255 + row }).collect();
        let matrix = with_row_lengths::<T>(400, &lengths);
        let (csr, widths) = (upload(&matrix)?, if T::IS_COMPLEX { [2, 3] } else { [16, 35] });
        widths
            .into_iter()
            .try_for_each(|cols| reaching(&["long_rows_spmm"], || check_spmm(&csr, &matrix, cols)))
    }
    for_each_type!(check)
}

#[test]
fn the_slices_of_wide_ell_rows_are_added_and_very_many_are_folded_first() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let cases: [(&[usize], &[&str]); 2] = [
            (&[300, 0, 299, 31, 7], &["add_slices"]),
            (&[8300, 40, 8299], &["fold_slices", "add_slices"]),
        ];
        for (lengths, kernels) in cases {
            let matrix = with_row_lengths::<T>(20_000, lengths);
            let ell = upload(&matrix)?.to_hyb(lengths[0])?;
            reaching(kernels, || check_spmv(&ell, &matrix))?;
            reaching(kernels, || check_spmm(&ell, &matrix, 5))?;
        }
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn a_whole_group_adds_the_carries_of_a_row_that_very_many_groups_share() -> Result<()> {
    // A block of over half a tile's width gets a group of its own, and so leaves a carry.
    const WIDTH: usize = 513;
    let blocks = [WAVE_TERMS + 9, 3, WAVE_TERMS + 1, WAVE_TERMS];
    let row = |(row, &count)| (0..count).map(move |block| (row, block * WIDTH + block % 7));
    let places = blocks.iter().enumerate().flat_map(row);
    let matrix = with_pattern::<f64>((blocks.len(), blocks[0] * WIDTH), places);
    let gebsr = upload(&matrix)?.to_gebsr_with((1, WIDTH))?;
    reaching(&["add_carries"], || check_spmv(&gebsr, &matrix))?;
    reaching(&["add_carries"], || check_spmm(&gebsr, &matrix, 2))
}

#[test]
fn a_whole_group_joins_a_run_of_duplicates_that_spans_very_many_tiles() -> Result<()> {
    reaching(&["join_pieces"], || check_long_runs::<f32>(&[5, (WAVE_TERMS + 2) * 1024, 1500]))
}
