//! Small conversions written out in full. The inputs are from the rocSPARSE and hipSPARSE manuals.

use gpusparse::{BlockShape, HybWidth, IndexBase, Result};

use crate::support::catalogue::{numbers, parse};
use crate::support::checks::upload;

const FOUR_BY_SIX: &str = "1 4 0 0 0 0; 0 2 3 0 0 0; 5 0 0 7 8 0; 0 0 9 0 6 0";
const THREE_BY_FIVE: &str = "1 2 0 3 0; 0 4 5 0 0; 6 0 0 7 8";

#[track_caller]
fn assert_blocks(matrix: &str, block: BlockShape, offsets: &[i32], cols: &[i32], values: &str) {
    let gebsr = upload(&parse(matrix)).unwrap().to_gebsr_with(block).unwrap();
    let parts = gebsr.to_parts::<i32, i32>(IndexBase::Zero).unwrap();
    assert_eq!(parts.row_offsets, offsets);
    assert_eq!(parts.col_indices, cols);
    assert_eq!(parts.values, numbers(values));
}

#[test]
fn column_major_blocks_hold_their_columns_in_turn() {
    assert_blocks(
        "1 0 2; 3 0 4; 5 6 0; 7 0 8",
        BlockShape::new(2, 2).col_major(),
        &[0, 2, 4],
        &[0, 1, 0, 1],
        "1 3 0 0  2 4 0 0  5 7 6 0  0 8 0 0",
    );
    assert_blocks(
        "1 0 0 2 0; 3 0 4 0 0; 5 6 0 7 0; 0 0 8 0 9",
        BlockShape::new(2, 3).col_major(),
        &[0, 2, 4],
        &[0, 1, 0, 1],
        "1 3 0 0 0 4  2 0 0 0 0 0  5 0 6 0 0 8  7 0 0 9 0 0",
    );
}

#[test]
fn row_major_blocks_hold_their_rows_in_turn() {
    assert_blocks(
        FOUR_BY_SIX,
        BlockShape::new(2, 3),
        &[0, 1, 3],
        &[0, 0, 1],
        "1 4 0 0 2 3  5 0 0 0 0 9  7 8 0 0 6 0",
    );
    assert_blocks(
        "1 0 0 2 4 0; 3 4 0 0 5 1; 5 0 6 7 6 2",
        BlockShape::new(3, 2),
        &[0, 3],
        &[0, 1, 2],
        "1 0 3 4 5 0  0 2 0 0 6 7  4 0 5 1 6 2",
    );
}

#[test]
fn block_columns_ascend_though_the_first_row_starts_further_right() {
    let block = BlockShape::new(2, 2);
    let values = "0 0 2 0  1 0 0 0";
    assert_blocks("0 0 1 0; 2 0 0 0", block, &[0, 2], &[0, 1], values);
}

#[test]
fn blocks_return_to_csr_with_their_fill_zeros() -> Result<()> {
    let gebsr = upload(&parse(FOUR_BY_SIX))?.to_gebsr_with((2, 3))?;
    let parts = gebsr.to_csr()?.to_parts::<i32, i32>(IndexBase::Zero)?;
    assert_eq!(parts.row_offsets, [0, 3, 6, 12, 18]);
    assert_eq!(parts.values, numbers("1 4 0 0 2 3 5 0 0 7 8 0 0 0 9 0 6 0"));
    Ok(())
}

#[test]
fn the_greatest_width_pads_short_rows_and_leaves_no_coo() -> Result<()> {
    let hyb = upload(&parse(THREE_BY_FIVE))?.to_hyb(HybWidth::Max)?;
    let parts = hyb.to_parts::<i32, i32>(IndexBase::Zero)?;
    assert_eq!((parts.width, hyb.coo_nnz()), (3, 0));
    assert_eq!(parts.ell_values, numbers("1 4 6 2 5 7 3 0 8"));
    assert_eq!(parts.ell_cols, [0, 1, 0, 1, 2, 3, 3, -1, 4]);
    let one_based = hyb.to_parts::<i32, i32>(IndexBase::One)?;
    assert_eq!(one_based.ell_cols, [1, 2, 1, 2, 3, 4, 4, -1, 5]);
    Ok(())
}

#[test]
fn entries_past_the_width_go_to_coo() -> Result<()> {
    let hyb = upload(&parse(THREE_BY_FIVE))?.to_hyb(2)?;
    let parts = hyb.to_parts::<i32, i32>(IndexBase::Zero)?;
    assert_eq!(parts.ell_values, numbers("1 4 6 2 5 7"));
    assert_eq!(parts.ell_cols, [0, 1, 0, 1, 2, 3]);
    assert_eq!(parts.coo_rows, [0, 2]);
    assert_eq!(parts.coo_cols, [3, 4]);
    assert_eq!(parts.coo_values, [3.0, 8.0]);
    Ok(())
}

#[test]
fn a_tolerance_counts_and_keeps_the_entries_above_it() -> Result<()> {
    let csr = upload(&parse(THREE_BY_FIVE))?;
    assert_eq!(csr.row_counts_above(4.2)?, [0, 1, 3]);
    let parts = csr.compress(5.9)?.to_parts::<i32, i32>(IndexBase::Zero)?;
    assert_eq!(parts.row_offsets, [0, 0, 0, 3]);
    assert_eq!(parts.col_indices, [0, 3, 4]);
    assert_eq!(parts.values, [6.0, 7.0, 8.0]);
    Ok(())
}
