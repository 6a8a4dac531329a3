//! Cases that need millions of rows, or enough entries for a GPU to specialise its kernels.
//! They are too slow for the simulator.

use gpusparse::{
    BlockShape, Complex64, CsrParts, DeviceCsr, DeviceHyb, DeviceMatrix, DeviceVector, HybWidth,
    IndexBase, OptimizedFormat, Result,
};

use crate::accuracy::check_tenths;
use crate::advice::with_strays;
use crate::algebra::{product, select, sum};
use crate::dense::check_vector_operations;
use crate::optimize::{check_non_finite, check_optimized, stencil};
use crate::prune::check_prune;
use crate::refresh::check_refresh;
use crate::support::assert_fails;
use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::Matrix;
use crate::triplets::{Triplets, check_long_runs};

#[test]
fn over_four_million_block_rows_hit_no_launch_limit() -> Result<()> {
    let rows = 2 * 4_300_000;
    let places = (0..rows).step_by(41).chain([rows - 1]).map(|row| (row, row % 1000));
    let matrix = with_pattern::<f32>((rows, 1000), places);
    let csr = upload(&matrix)?;
    let (gebsr, hyb) = (csr.to_gebsr_with((2, 2))?, csr.to_hyb(1)?);
    assert_gebsr(&gebsr, &matrix, (2, 2).into())?;
    assert_csr(&gebsr.to_csr()?, &matrix.filled((2, 2).into()))?;
    assert_csr(&hyb.to_csr()?.compress(0.5)?, &matrix.compress(0.5))?;

    // No row has two entries, so each product with ones is exact.
    let mut expected = vec![0.0; rows];
    matrix.entries.iter().for_each(|&(row, _, value)| expected[row] = value);
    let ones = vec![1.0; 1000].into();
    for y in [csr.mul_vec(&ones)?, gebsr.mul_vec(&ones)?, hyb.mul_vec(&ones)?] {
        assert_bits("products", &y.to_vec()?, &expected);
    }
    Ok(())
}

#[test]
fn a_million_tall_blocks_are_counted_and_their_conversion_is_out_of_memory() -> Result<()> {
    let side = 1_000_000;
    let csr = DeviceCsr::upload(&sprs::CsMat::<f64>::eye(side))?;
    assert_eq!(csr.count_blocks((side, 1))?, side);
    assert_fails!(csr.to_gebsr_with((side, 1)), OutOfMemory, "8000000000000");
    Ok(())
}

#[test]
fn kernels_specialised_on_the_block_shape_are_right() -> Result<()> {
    let matrix = blocked::<f64>((3001, 2000), (3, 3), 33_000).filter(|e| (e.0 + e.1) % 19 != 0);
    assert!(matrix.nnz() > 1 << 18);
    let csr = upload(&matrix)?;
    for block in [(3, 3).into(), BlockShape::new(2, 5).col_major()] {
        check_gebsr(&matrix, block)?;
        let gebsr = csr.to_gebsr_with(block)?;
        check_spmv(&gebsr, &matrix)?;
        check_spmm(&gebsr, &matrix, 3)?;
    }
    check_refresh(&matrix, (3, 3).into(), 20)?;
    check_compress_in_formats(&matrix, (3, 3).into(), 20, 0.9)
}

#[test]
fn kernels_specialised_on_large_blocks_are_right() -> Result<()> {
    let matrix = blocked::<f32>((21, 19), (64, 64), 90).filter(|e| (e.0 + e.1) % 19 != 0);
    assert!(matrix.nnz() > 1 << 18);
    check_gebsr(&matrix, (64, 64).into())?;
    check_spmv(&upload(&matrix)?.to_gebsr_with((64, 64))?, &matrix)
}

#[test]
fn a_million_entries_go_through_scans_and_transfers_of_many_tiles() -> Result<()> {
    let matrix = scattered::<f64>((70_000, 90_000), (1 << 20) + 123);
    assert_eq!(upload(&matrix)?.to_sprs()?, matrix.to_sprs());
    check_compress(&matrix, 0.5)?;
    check_hyb(&matrix, HybWidth::Auto)?;
    check_prune(&matrix, 0.3)?;
    assert_csr(&upload(&matrix)?.transpose()?, &matrix.transpose())
}

#[test]
fn one_row_of_many_tiles_converts_and_multiplies() -> Result<()> {
    let long_row = (0..200_000).map(|k| (1, 3 * k));
    let matrix = with_pattern::<f64>((3, 600_000), long_row.chain([(0, 7), (2, 599_999)]));
    let csr = upload(&matrix)?;
    assert_gebsr(&csr.to_gebsr_with((3, 3))?, &matrix, (3, 3).into())?;
    check_hyb(&matrix, HybWidth::Mean)?;
    check_spmv(&csr, &matrix)?;
    check_spmv(&csr.to_hyb(2)?, &matrix)
}

#[test]
fn columns_of_25_bits_transpose() -> Result<()> {
    let cols = (1 << 24) + 5;
    let places = random_places((300, cols), 5000).into_iter().chain([(0, cols - 1)]);
    let matrix = with_pattern::<f32>((300, cols), places);
    assert_csr(&upload(&matrix)?.transpose()?, &matrix.transpose())
}

#[test]
fn over_four_million_entries_give_each_sorting_or_reducing_group_several_tiles() -> Result<()> {
    let (rows, cols) = (2003, 2111);
    let value = |row: usize, col: usize| (row * cols + col) as f32;
    let full = |shape: (usize, usize), value: &dyn Fn(usize, usize) -> f32| CsrParts {
        shape,
        base: IndexBase::Zero,
        row_offsets: (0..=shape.0).map(|row| (row * shape.1) as i64).collect(),
        col_indices: (0..rows * cols).map(|k| (k % shape.1) as i32).collect(),
        values: (0..rows * cols).map(|k| value(k / shape.1, k % shape.1)).collect(),
    };
    let transposed = DeviceCsr::from_parts(full((rows, cols), &value))?.transpose()?;
    let expected = full((cols, rows), &|col, row| value(row, col));
    assert_csr_parts(&transposed.to_parts(IndexBase::Zero)?, &expected);

    let ones = DeviceVector::upload(&vec![1.0; rows * cols])?;
    assert_eq!(ones.dot(&ones)?, (rows * cols) as f32);
    Ok(())
}

#[test]
fn many_triplets_are_summed_in_input_order() -> Result<()> {
    Triplets::<f32>::random((700, 300), 600_000).check()?;
    Triplets::<f32>::random((700, 300), 300_000).check_assembly()
}

#[test]
fn a_sample_is_not_misled_by_strays_or_by_a_part_of_the_matrix() -> Result<()> {
    for (side, strays) in [(64, 3), (32, 60), (16, 400), (4, 9000)] {
        println!("{side}x{side} blocks and {strays} strays");
        let blocks = blocked((6400 / side, 6400 / side), (side, side), 80_000 / (side * side));
        check_shape_choice(&with_strays(&blocks, strays))?;
    }
    let top = blocked::<f64>((1000, 1000), (4, 4), 5000).filter(|entry| entry.0 < 2000);
    let bottom = blocked((2000, 4000), (2, 1), 40_000).filter(|entry| entry.0 >= 2000);
    check_shape_choice(&Matrix::new((4000, 4000), [top.entries, bottom.entries].concat()))?;
    Ok(())
}

#[test]
fn optimized_operators_are_right_at_size() -> Result<()> {
    let far_apart = scattered((30_000, 200_000), 270_000);
    for matrix in [stencil(240), blocked((3001, 2000), (3, 3), 30_000), far_apart] {
        check_optimized(&matrix)?;
        check_non_finite(&matrix)?;
    }
    Ok(())
}

#[test]
fn many_scattered_rows_of_nearly_one_length_are_optimized_to_ell() -> Result<()> {
    let rows = 70_000;
    let places = (0..rows).flat_map(|row| [(row, row * 7 % 500), (row, 500 + row * 13 % 500)]);
    let matrix = with_pattern((rows, 1000), places.filter(|&(row, col)| (row + col) % 50 != 1));
    assert_eq!(check_optimized(&matrix)?, OptimizedFormat::Ell { width: 2 });
    check_non_finite(&matrix)
}

#[test]
fn entries_scattered_over_more_of_x_than_a_cache_holds_are_optimized_to_panels() -> Result<()> {
    let (rows, cols) = (500_000, 3_000_001);
    let places = random_places((rows, cols), 13 * rows).into_iter();
    let matrix = with_pattern::<Complex64>((rows, cols), places.chain([(0, cols - 1)]));
    let optimized = upload(&matrix)?.optimize()?;
    assert!(matches!(optimized.format(), OptimizedFormat::Panels { .. }), "{optimized:?}");
    check_spmv(&optimized, &matrix)
}

#[test]
fn hyb_parts_of_many_rows_are_checked_in_every_row() -> Result<()> {
    let matrix = scattered::<f64>((9000, 50), 40_000);
    let parts = matrix.hyb_parts(3, IndexBase::One);
    assert_csr(&DeviceHyb::from_parts(parts.clone())?.to_csr()?, &matrix)?;
    for row in [4095, 4096, 8999] {
        let mut broken = parts.clone();
        (broken.ell_cols[row], broken.ell_cols[8999]) = (51, 51);
        let error = DeviceHyb::from_parts(broken).unwrap_err().to_string();
        assert!(error.contains(&format!("row {row}")), "{error}");
    }
    Ok(())
}

#[test]
fn a_few_very_wide_ell_rows_are_shared_among_many_threads() -> Result<()> {
    for (rows, cols) in [(1, 530_000), (3, 40_001)] {
        let matrix = dense::<f64>((rows, cols));
        check_spmv(&upload(&matrix)?.to_hyb(cols - 1)?, &matrix)?;
    }
    Ok(())
}

#[test]
fn vector_operations_are_right_on_many_tiles() -> Result<()> {
    check_vector_operations::<f64>((1 << 18) + 123)
}

#[test]
fn twenty_million_duplicates_of_one_sum_to_twenty_million() -> Result<()> {
    let (zeros, ones) = (vec![0_u16; 20_000_000], vec![1.0_f32; 20_000_000]);
    assert_eq!(DeviceCsr::from_triplets((1, 1), &zeros, &zeros, &ones)?.to_sprs()?.data(), [2e7]);
    check_long_runs::<f32>(&[300_000, 7, 1_000_000])
}

#[test]
fn a_row_of_a_million_tenths_is_accurate_in_every_format() -> Result<()> {
    check_tenths(1_000_000)
}

#[test]
fn blocks_that_lack_one_entry_in_a_million_stay_blocks() -> Result<()> {
    let mut matrix = blocked::<f64>((9000, 9000), (3, 3), 112_000);
    matrix.entries.remove(500_000);
    assert_eq!(check_optimized(&matrix)?, OptimizedFormat::Gebsr((3, 3).into()));
    check_non_finite(&matrix)
}

#[test]
fn products_whose_scratch_would_be_large_take_their_columns_in_turns() -> Result<()> {
    let matrix = dense::<f64>((128, 1024));
    check_spmm(&upload(&matrix)?.to_gebsr_with((128, 1))?, &matrix, 131)
}

#[test]
fn the_algebra_is_right_at_size() -> Result<()> {
    let skewed: Vec<usize> = (0..30_000).map(|row| 2 + 30_000 / (row * 37 % 30_000 + 2)).collect();
    for matrix in [stencil::<f64>(240), with_row_lengths(30_000, &skewed)] {
        assert!(matrix.nnz() > 1 << 18);
        sum::check_sum(&matrix, &sum::moved_one_column(&matrix))?;
        select::check_ranges(&matrix)?;
        select::check_permute(&matrix)?;
        product::check_product(
            &matrix,
            &scattered((matrix.shape.1, 3_000_000), 2 * matrix.shape.1),
        )?;
    }
    let blocks =
        blocked::<f64>((3000, 3000), (3, 3), 30_000).filter(|it| it.0 < 900 || it.1 % 3 == 0);
    product::check_product(&blocks, &blocks)?;
    select::check_select(
        &dense::<f32>((2, 70_000)),
        &[1, 0],
        &select::shuffled(70_000, &mut fastrand::Rng::with_seed(1)),
    )
}

#[test]
fn a_transpose_of_over_four_million_columns_takes_three_passes() -> Result<()> {
    let cols = (1 << 22) + 5;
    let places = (0..cols)
        .map(|col| (col * 7 % 1000, col))
        .chain((0..cols).step_by(99).map(|col| (1000, col)));
    let matrix = with_pattern::<f32>((1001, cols), places);
    assert_csr(&upload(&matrix)?.transpose()?, &matrix.transpose())
}

#[test]
fn thousands_of_long_rows_multiply_dense_matrices_of_any_width() -> Result<()> {
    let lengths: Vec<usize> = (0..4801).map(|row| 230 + row % 61).collect();
    let matrix = with_row_lengths::<f64>(300, &lengths);
    let csr = upload(&matrix)?;
    check_spmm(&csr, &matrix, 16)?;
    // Two groups share the columns of so wide a product. Each element is a row's sum.
    let product = csr.mul_mat(&DeviceMatrix::upload((300, 259), &[1.0; 300 * 259])?)?.to_vec()?;
    let sums = csr.row_sums()?.to_vec()?;
    assert!(product.iter().enumerate().all(|(i, it)| (it - sums[i / 259]).abs() < 1e-10));
    Ok(())
}
