//! Algebra past 2^31 entries or terms, for a GPU with 78 GiB:
//!
//! ```sh
//! cargo test --release --test huge_algebra -- --ignored
//! ```

use gpusparse::{DeviceCsr, DeviceMatrix, DeviceVector, RawOffsets, Result};
use parking_lot::Mutex;

/// Each test needs much of the device's memory.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// The side of the smallest square with more than 2^31 elements.
const SIDE: usize = 46341;

fn ones((rows, cols): (usize, usize)) -> Result<DeviceCsr<f32>> {
    let mut elements = DeviceVector::zeros(rows * cols)?;
    elements.fill(1.0)?;
    DeviceCsr::from_dense(&DeviceMatrix::from_elements((rows, cols), elements)?)
}

/// Checks that every element is stored and is `value`, and that the offsets are as wide as needed.
#[track_caller]
fn assert_full(a: &DeviceCsr<f32>, (rows, cols): (usize, usize), value: f32) -> Result<()> {
    assert_eq!((a.shape(), a.nnz()), ((rows, cols), rows * cols));
    assert_eq!(matches!(a.as_raw()?.row_offsets, RawOffsets::I64(_)), a.nnz() >= 1 << 31);
    assert_eq!((a.values().min()?, a.values().max()?), (Some(value), Some(value)));
    let x: Vec<f32> = (0..cols).map(|col| (col % 3) as f32).collect();
    let y = a.mul_vec(&DeviceVector::upload(&x)?)?;
    let sum = Some(value * x.iter().sum::<f32>());
    assert_eq!((y.min()?, y.max()?, a.get(rows - 1, cols - 1)?), (sum, sum, Some(value)));
    Ok(())
}

#[test]
#[ignore = "needs a GPU with 78 GiB"]
fn a_column_times_a_row_gets_wide_offsets_and_a_part_of_it_narrow_ones() -> Result<()> {
    let _turn = ONE_AT_A_TIME.lock();
    let (column, row) = (ones((SIDE, 1))?, ones((1, SIDE))?);
    assert_full(&column.kron(&row)?, (SIDE, SIDE), 1.0)?;
    let full = column.mul_sparse(&row)?;
    assert_full(&full, (SIDE, SIDE), 1.0)?;
    assert_full(&full.submatrix(SIDE - 9.., 5..)?, (9, SIDE - 5), 1.0)?;
    assert_full(&full.select(&[SIDE - 1, 0], &[SIDE - 1, 7, 3])?, (2, 3), 1.0)?;
    assert_full(&full.mul_sparse(&column)?, (SIDE, 1), SIDE as f32)
}

#[test]
#[ignore = "needs a GPU with 78 GiB"]
fn sums_and_stacks_of_narrow_matrices_widen_their_offsets() -> Result<()> {
    let _turn = ONE_AT_A_TIME.lock();
    let half = SIDE.div_ceil(2);
    let (left, none) = (ones((SIDE, half))?, DeviceCsr::zeros((SIDE, half))?);
    assert_full(&DeviceCsr::vstack(&[&left, &left])?, (2 * SIDE, half), 1.0)?;
    assert_full(&DeviceCsr::hstack(&[&left, &left])?, (SIDE, 2 * half), 1.0)?;
    let [a, b] = [[&left, &none], [&none, &left]].map(|cells| DeviceCsr::hstack(&cells));
    assert_full(&DeviceCsr::linear_combination(2.0, &a?, 2.0, &b?)?, (SIDE, 2 * half), 2.0)
}

#[test]
#[ignore = "needs a GPU with 78 GiB"]
fn two_to_the_32_terms_take_little_memory() -> Result<()> {
    let _turn = ONE_AT_A_TIME.lock();
    let (a, b) = (ones((1024, 4096))?, ones((4096, 1024))?);
    let device = a.device();
    device.reset_peak_memory();
    let before = device.memory().in_use;
    let product = a.mul_sparse(&b)?;
    let scratch = device.memory().peak - before - product.bytes();
    assert!(scratch < (a.bytes() + b.bytes() + product.bytes()) / 2, "{scratch} bytes");
    assert_full(&product, (1024, 1024), 4096.0)
}

#[test]
#[ignore = "needs a GPU with 78 GiB"]
fn the_last_element_of_a_huge_dense_matrix_is_its_one_entry() -> Result<()> {
    let _turn = ONE_AT_A_TIME.lock();
    let mut elements = DeviceVector::zeros(SIDE * SIDE)?;
    elements.set(SIDE * SIDE - 1, 7.0_f32)?;
    let dense = DeviceMatrix::from_elements((SIDE, SIDE), elements)?;
    let a = DeviceCsr::from_dense(&dense)?;
    assert_eq!((a.nnz(), a.get(SIDE - 1, SIDE - 1)?), (1, Some(7.0)));
    assert!(a.to_dense()? == dense);
    Ok(())
}
