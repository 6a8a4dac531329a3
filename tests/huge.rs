//! Matrices past 2^31 entries, for a GPU with 78 GiB and a host with 64 GiB:
//!
//! ```sh
//! cargo test --release --test huge -- --ignored
//! ```
//!
//! Values are small integers from a formula, so products are exact and check a result on the device
//! without a download. With the feature `test-hooks`, `GPUSPARSE_TEST_NARROW_LIMIT=1048575` lowers
//! the limit of 32-bit offsets, and the matrices shrink with it.

use std::ops::Range;
use std::sync::atomic::{AtomicI32, Ordering};

use gpusparse::{
    BlockShape, CsrParts, DeviceCsr, DeviceVector, HybWidth, IndexBase, Operator, RawOffsets,
    Result,
};
use parking_lot::Mutex;
use rayon::prelude::*;

/// Each test needs most of the device's memory.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// The smallest count that 32-bit offsets do not hold.
fn limit() -> usize {
    match std::env::var("GPUSPARSE_TEST_NARROW_LIMIT") {
        Ok(largest) => largest.parse::<usize>().unwrap() + 1,
        Err(_) => 1 << 31,
    }
}

/// An integer from -4 to 4. One in 256 is a stored zero.
#[inline(always)]
fn value(row: usize, col: usize) -> i32 {
    let hash = ((row << 32 | col) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56;
    if hash == 0 { 0 } else { [-4, -3, -2, -1, 1, 2, 3, 4][hash as usize % 8] }
}

/// An element of the vector that every product takes.
#[inline(always)]
fn factor(index: usize) -> i32 {
    1 + (index % 61) as i32
}

/// A matrix whose rows each store one range of columns.
struct Band<F> {
    shape: (usize, usize),
    cols_of: F,
}

/// What a right result has.
struct Expected {
    nnz: usize,
    product: Vec<f32>,
}

impl<F: Fn(usize) -> Range<usize> + Sync> Band<F> {
    fn rows(&self) -> impl IndexedParallelIterator<Item = (usize, Range<usize>)> {
        (0..self.shape.0).into_par_iter().map(|row| (row, (self.cols_of)(row)))
    }

    fn offsets(&self) -> Vec<i64> {
        let mut offsets = vec![0; self.shape.0 + 1];
        for row in 0..self.shape.0 {
            offsets[row + 1] = offsets[row] + (self.cols_of)(row).len() as i64;
        }
        offsets
    }

    fn upload(&self) -> Result<DeviceCsr<f32>> {
        const CHUNK: usize = 1 << 16;
        let row_offsets = self.offsets();
        let nnz = row_offsets[self.shape.0] as usize;
        let (mut col_indices, mut values) = (vec![0; nnz], vec![0.0; nnz]);
        let chunks = col_indices.par_chunks_mut(CHUNK).zip(values.par_chunks_mut(CHUNK));
        chunks.enumerate().for_each(|(chunk, (cols, values))| {
            let start = chunk * CHUNK;
            let mut row = row_offsets.partition_point(|&offset| offset as usize <= start) - 1;
            for at in 0..cols.len() {
                row += usize::from(row_offsets[row + 1] as usize == start + at);
                let col = (self.cols_of)(row).start + start + at - row_offsets[row] as usize;
                (cols[at], values[at]) = (col as i32, value(row, col) as f32);
            }
        });
        let (shape, base) = (self.shape, IndexBase::Zero);
        DeviceCsr::from_parts(CsrParts { shape, base, row_offsets, col_indices, values })
    }

    /// Downloads `csr` and compares every entry.
    fn assert_equals(&self, csr: &DeviceCsr<f32>) -> Result<()> {
        let parts = csr.to_parts::<i64, i32>(IndexBase::Zero)?;
        assert!(parts.shape == self.shape && parts.row_offsets == self.offsets());
        let is_wrong = |(row, cols): &(usize, Range<usize>)| {
            cols.clone().zip(parts.row_offsets[*row] as usize..).any(|(col, at)| {
                (parts.col_indices[at], parts.values[at]) != (col as i32, value(*row, col) as f32)
            })
        };
        assert_eq!(self.rows().find_first(is_wrong), None);
        Ok(())
    }

    /// The matrix of the entries with a modulus of `least` or more.
    fn expected(&self, least: i32) -> Expected {
        let row_result = |(row, cols): (usize, Range<usize>)| {
            let (mut count, mut sum) = (0, 0);
            for col in cols {
                let is_kept = i32::from(value(row, col).abs() >= least);
                count += is_kept;
                sum += is_kept * value(row, col) * factor(col);
            }
            (count as usize, sum as f32)
        };
        let (counts, product): (Vec<usize>, _) = self.rows().map(row_result).unzip();
        Expected { nnz: counts.par_iter().sum(), product }
    }

    fn transposed_product(&self) -> Vec<f32> {
        let sums: Vec<_> = (0..self.shape.1).map(|_| AtomicI32::new(0)).collect();
        self.rows().for_each(|(row, cols)| {
            for col in cols {
                sums[col].fetch_add(value(row, col) * factor(row), Ordering::Relaxed);
            }
        });
        sums.into_iter().map(|sum| sum.into_inner() as f32).collect()
    }
}

#[track_caller]
fn assert_product(matrix: &dyn Operator<f32>, expected: &[f32]) -> Result<()> {
    let x: Vec<f32> = (0..matrix.shape().1).into_par_iter().map(|i| factor(i) as f32).collect();
    let y = matrix.mul_vec(&DeviceVector::upload(&x)?)?.to_vec()?;
    assert_eq!(y.len(), expected.len());
    let first_wrong_row = y.par_iter().zip(expected).position_first(|(a, b)| a != b);
    assert_eq!(first_wrong_row, None);
    Ok(())
}

#[track_caller]
fn assert_csr(csr: &DeviceCsr<f32>, nnz: usize, product: &[f32]) -> Result<()> {
    assert_eq!(csr.nnz(), nnz);
    let is_wide = matches!(csr.as_raw()?.row_offsets, RawOffsets::I64(_));
    assert_eq!(is_wide, nnz >= limit(), "64-bit offsets for {nnz} entries");
    assert_product(csr, product)
}

#[test]
#[ignore = "needs a GPU with 78 GiB"]
fn more_than_two_to_the_31_entries_go_through_every_conversion() -> Result<()> {
    let _turn = ONE_AT_A_TIME.lock();
    // Exact 4x4 blocks, and enough of them to stay past the limit without the stored zeros.
    let rows = (limit() / 64 + limit() / 6400).next_multiple_of(4);
    let band = Band { shape: (rows, rows + 60), cols_of: |row| row / 4 * 4..row / 4 * 4 + 64 };
    let (csr, Expected { nnz, product }) = (band.upload()?, band.expected(0));
    assert_csr(&csr, nnz, &product)?;
    assert_product(&csr.optimize()?, &product)?;

    for (least, is_past_the_limit) in [(1, true), (4, false)] {
        let (kept, tol) = (band.expected(least), least as f32 - 0.5);
        assert_eq!(kept.nnz >= limit(), is_past_the_limit);
        assert_eq!(csr.count_above(tol)?, kept.nnz);
        assert_csr(&csr.compress(tol)?, kept.nnz, &kept.product)?;
    }

    for block in [(1, 1).into(), BlockShape::new(4, 2).col_major(), csr.to_gebsr()?.block()] {
        println!("{block:?}");
        let gebsr = csr.to_gebsr_with(block)?;
        assert_eq!(gebsr.nnzb() * block.rows() * block.cols(), nnz);
        assert_eq!(csr.count_blocks(block)?, gebsr.nnzb());
        assert_product(&gebsr, &product)?;
        assert_csr(&gebsr.to_csr()?, nnz, &product)?;
    }

    for (request, width) in [(HybWidth::Auto, 64), (HybWidth::Fixed(0), 0)] {
        let hyb = csr.to_hyb(request)?;
        assert_eq!((hyb.width(), hyb.coo_nnz()), (width, rows * (64 - width)));
        assert_product(&hyb, &product)?;
        assert_csr(&hyb.to_csr()?, nnz, &product)?;
    }

    let through_both = csr.to_hyb(40)?.to_csr()?.to_gebsr_with((4, 4))?;
    band.assert_equals(&through_both.to_csr_padded()?)?;
    drop(through_both);
    assert_csr(&csr.transpose()?, nnz, &band.transposed_product())
}

#[test]
#[ignore = "needs a GPU with 78 GiB"]
fn blocks_that_expand_past_two_to_the_31_go_through_every_conversion() -> Result<()> {
    let _turn = ONE_AT_A_TIME.lock();
    // A diagonal, whose last block overhangs the matrix.
    let full_blocks = limit() / (64 * 64) + 1;
    let side = 64 * full_blocks + 5;
    let band = Band { shape: (side, side), cols_of: |row| row..row + 1 };
    let Expected { nnz: non_zeros, product } = band.expected(1);
    let gebsr = band.upload()?.to_gebsr_with((64, 64))?;
    let nnz = full_blocks * 64 * 64 + 5 * 5;
    assert_eq!((gebsr.nnzb(), gebsr.nnz()), (full_blocks + 1, nnz));
    assert_product(&gebsr, &product)?;
    assert_product(&gebsr.compress(0.0)?, &product)?;
    assert_product(&gebsr.to_gebsr_with(BlockShape::new(32, 16).col_major())?, &product)?;
    assert_product(&gebsr.to_hyb(HybWidth::Mean)?, &product)?;
    assert_eq!(gebsr.to_csr_padded()?.nnz(), (full_blocks + 1) * 64 * 64);

    let csr = gebsr.to_csr()?;
    drop(gebsr);
    assert_csr(&csr, nnz, &product)?;
    assert_csr(&csr.compress(0.0)?, non_zeros, &product)?;
    assert_csr(&csr.transpose()?, nnz, &product)
}

#[test]
#[ignore = "needs a GPU with 78 GiB"]
fn one_block_of_46341_by_46341_is_right() -> Result<()> {
    let _turn = ONE_AT_A_TIME.lock();
    let side = limit().isqrt() + 1;
    let band = Band { shape: (side, side), cols_of: |row| row..side.min(row + 3) };
    let (csr, Expected { nnz: non_zeros, product }) = (band.upload()?, band.expected(1));
    for block in [BlockShape::new(side, side), BlockShape::new(side, side).col_major()] {
        let gebsr = csr.to_gebsr_with(block)?;
        assert_eq!(gebsr.nnzb(), 1);
        assert_product(&gebsr, &product)?;
        let filled = gebsr.to_csr()?;
        assert_csr(&filled, side * side, &product)?;
        assert_csr(&filled.compress(0.0)?, non_zeros, &product)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU with 78 GiB"]
fn an_ell_part_of_65536_rows_or_more_at_width_32768_is_right() -> Result<()> {
    let _turn = ONE_AT_A_TIME.lock();
    let width = (limit() / 2).isqrt();
    for rows in [2 * width, 2 * width + 77] {
        // The last row fills the last slot, and has more for COO.
        let cols_of = |row| if row + 1 == rows { 0..width + 9 } else { row..row + 2 };
        let band = Band { shape: (rows, rows), cols_of };
        let hyb = band.upload()?.to_hyb(width)?;
        assert_eq!((hyb.width(), hyb.coo_nnz()), (width, 9));
        assert_product(&hyb, &band.expected(0).product)?;
        band.assert_equals(&hyb.to_csr()?)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU with 78 GiB"]
fn a_symmetric_pattern_past_two_to_the_31_transposes_without_a_sort() -> Result<()> {
    let _turn = ONE_AT_A_TIME.lock();
    let side = limit() / 64 + 64;
    let band = Band { shape: (side, side), cols_of: |row| row / 64 * 64..row / 64 * 64 + 64 };
    let csr = band.upload()?;
    let transposed = csr.transpose()?;
    assert_eq!(transposed.as_raw()?.col_indices, csr.as_raw()?.col_indices);
    assert_csr(&transposed, side * 64, &band.transposed_product())
}
