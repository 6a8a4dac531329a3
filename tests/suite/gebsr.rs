//! CSR to blocks and back.

use gpusparse::{BlockShape, HybWidth, Result, Scalar};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::{assert_fails, for_each_type};

#[test]
fn every_named_matrix_converts_to_small_blocks_and_back() -> Result<()> {
    let row_major = [(1, 1), (3, 3), (1, 4), (8, 2)].map(BlockShape::from);
    let col_major = [(2, 1), (5, 3)].map(|sides| BlockShape::from(sides).col_major());
    for_each_matrix::<f64>(&|matrix| {
        let mut blocks = row_major.iter().chain(&col_major);
        blocks.try_for_each(|&block| check_gebsr(matrix, block))
    })
}

#[test]
fn random_matrices_of_every_type_convert_to_random_blocks_and_back() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(16, &|matrix, rng| check_gebsr(matrix, random_block(rng)))
    }
    for_each_type!(check)
}

#[test]
fn blocks_move_signed_zeros_subnormals_and_nan_bit_for_bit() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let matrix = with_fragile_values::<T>(&scattered((140, 20), 200));
        check_gebsr(&matrix, (3, 2).into())?;
        check_gebsr(&matrix, (130, 2).into())
    }
    for_each_type!(check)
}

#[test]
fn blocks_wider_than_a_patch_are_right_in_both_layouts() -> Result<()> {
    let matrix = scattered::<f64>((67, 131), 1100);
    let sides = [(2, 31), (3, 32), (2, 33), (32, 32), (33, 65), (64, 64)];
    let mut blocks = sides.into_iter().flat_map(both_layouts);
    blocks.try_for_each(|block| check_gebsr(&matrix, block))
}

#[test]
fn tall_blocks_are_right_on_both_sides_of_the_sorting_route() -> Result<()> {
    let matrix = scattered::<f64>((300, 37), 2600);
    let sides = [(127, 2), (128, 1), (128, 33), (129, 1), (257, 34)];
    let mut blocks = sides.into_iter().flat_map(both_layouts);
    blocks.try_for_each(|block| check_gebsr(&matrix, block))
}

#[test]
fn tall_blocks_are_right_where_rows_are_long_or_empty() -> Result<()> {
    let mut lengths = [0; 520];
    lengths[3..7].copy_from_slice(&[60, 1, 0, 45]);
    lengths[400..500].fill(1);
    let matrix = with_row_lengths::<f64>(70_000, &lengths);
    check_gebsr(&matrix, (100, 1).into())?;
    check_gebsr(&matrix, (130, 1).into())
}

#[test]
fn a_block_may_be_larger_than_the_matrix() -> Result<()> {
    let matrix = scattered::<f64>((50, 70), 400);
    check_gebsr(&matrix, (129, 200).into())?;
    check_gebsr(&matrix, BlockShape::new(51, 71).col_major())?;
    check_gebsr(&matrix, (1, 300).into())?;
    check_gebsr(&with_pattern::<f64>((2, 4), []), (129, 200).into())
}

#[test]
fn a_block_row_may_hold_more_blocks_than_a_tile_holds_entries() -> Result<()> {
    let matrix = with_row_lengths::<f64>(9000, &[1100, 0, 1300, 5, 700]);
    check_gebsr(&matrix, (3, 2).into())
}

#[test]
fn a_stored_zero_makes_a_block() -> Result<()> {
    let gebsr = upload(&row_of(&[0.0]))?.to_gebsr_with((2, 2))?;
    assert_eq!((gebsr.nnzb(), gebsr.nnz()), (1, 1));
    Ok(())
}

#[test]
fn columns_next_to_the_limit_are_right_at_any_block_width() -> Result<()> {
    let matrix = widest::<f64>(5);
    let csr = upload(&matrix)?;
    for sides in [(1, 1), (2, 2), (2, 3), (3, 7), (1, 64), (2, 1000), (129, 5)] {
        println!("{sides:?}");
        let gebsr = csr.to_gebsr_with(sides)?;
        assert_gebsr(&gebsr, &matrix, sides.into())?;
        assert_csr(&gebsr.to_csr()?, &matrix.filled(sides.into()))?;
    }
    for sides in [(2, 1 << 30), (1, MAX_SIDE - 1), (3, MAX_SIDE)] {
        assert_eq!(csr.count_blocks(sides)?, matrix.blocks(sides.into()).len());
    }
    Ok(())
}

#[test]
fn padding_past_the_limit_on_columns_is_an_error() -> Result<()> {
    let gebsr = upload(&widest::<f64>(2))?.to_gebsr_with((2, 2))?;
    assert_fails!(gebsr.to_csr_padded(), ShapeTooLarge, "2147483648");
    Ok(())
}

#[test]
fn a_block_side_of_zero_is_an_error_that_names_it() -> Result<()> {
    let csr = upload(&dense::<f64>((2, 2)))?;
    assert_fails!(csr.to_gebsr_with((0, 3)), ZeroBlockSide, "0x3");
    assert_fails!(csr.count_blocks((3, 0)), ZeroBlockSide, "3x0");
    assert_fails!(csr.to_hyb(1)?.to_gebsr_with((0, 0)), ZeroBlockSide);
    assert_fails!(csr.to_gebsr()?.to_gebsr_with((1, 0)), ZeroBlockSide);
    Ok(())
}

#[test]
fn a_block_too_large_for_any_memory_is_an_error_and_never_a_wrapped_size() -> Result<()> {
    let csr = upload(&dense::<f64>((2, 2)))?;
    assert_fails!(csr.to_gebsr_with((MAX_SIDE, MAX_SIDE)), OutOfMemory);
    for sides in [(1 << 32, 1 << 32), (usize::MAX, 1), (2, usize::MAX)] {
        assert!(csr.to_gebsr_with(sides).is_err(), "{sides:?}");
    }
    Ok(())
}

#[test]
fn blocks_convert_to_other_blocks_and_to_hyb_with_their_fill() -> Result<()> {
    for_random_matrices::<f64>(12, &|matrix, rng| {
        let (first, second) = (random_block(rng), random_block(rng));
        let gebsr = upload(matrix)?.to_gebsr_with(first)?;
        let filled = matrix.filled(first);
        let [row_major, col_major] = both_layouts((first.rows(), first.cols()));
        for block in [second, row_major, col_major] {
            assert_gebsr(&gebsr.to_gebsr_with(block)?, &filled, block)?;
        }
        let chosen = gebsr.to_gebsr()?;
        assert_gebsr(&chosen, &filled, chosen.block())?;
        assert_hyb(&gebsr.to_hyb(HybWidth::Mean)?, &filled, HybWidth::Mean)
    })
}

#[test]
fn tall_blocks_are_the_same_whether_searched_or_sorted() -> Result<()> {
    for matrix in [scattered::<f64>((300, 900), 700), dense((130, 20))] {
        [(9, 2), (33, 1), (128, 2)]
            .into_iter()
            .try_for_each(|block| check_gebsr(&matrix, block.into()))?;
    }
    Ok(())
}
