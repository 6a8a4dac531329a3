//! Raw host arrays in the vendors' layouts, in and out.

use gpusparse::IndexBase::{One, Zero};
use gpusparse::{
    BlockShape, CsrParts, DeviceCsr, DeviceGebsr, DeviceHyb, GebsrParts, IndexBase, Result, Scalar,
};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::for_each_type;
use crate::support::reference::Matrix;

/// Takes each format in from one base and out in the other.
fn check_parts<T: Scalar>(
    matrix: &Matrix<T>,
    block: BlockShape,
    width: usize,
    [from, to]: [IndexBase; 2],
) -> Result<()> {
    let csr = DeviceCsr::from_parts(matrix.csr_parts(from))?;
    assert_csr_parts(&csr.to_parts(to)?, &matrix.csr_parts(to));
    let gebsr = DeviceGebsr::from_parts(matrix.gebsr_parts(block, from))?;
    assert_gebsr_parts(&gebsr.to_parts(to)?, &matrix.gebsr_parts(block, to));
    assert_eq!(gebsr.nnz(), matrix.filled(block).nnz());
    let hyb = DeviceHyb::from_parts(matrix.hyb_parts(width, from))?;
    assert_hyb_parts(&hyb.to_parts(to)?, &matrix.hyb_parts(width, to));
    assert_eq!(hyb.nnz(), matrix.nnz());
    assert_csr(&hyb.to_csr()?, matrix)
}

#[test]
fn every_named_matrix_goes_in_and_out_in_every_format_and_base() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| {
        check_parts(matrix, (2, 3).into(), 2, [Zero, One])?;
        check_parts(matrix, BlockShape::new(2, 1).col_major(), 0, [One, Zero])
    })
}

#[test]
fn values_of_every_type_go_in_and_out_bit_for_bit() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(5, &|matrix, rng| {
            let matrix = with_fragile_values(matrix);
            check_parts(&matrix, random_block(rng), rng.usize(..6), [One, One])
        })
    }
    for_each_type!(check)
}

#[test]
fn the_last_possible_column_fits_one_based_32_bit_indices() -> Result<()> {
    check_parts(&widest::<f64>(3), (2, 1).into(), 20, [One, One])
}

#[test]
fn offsets_and_indices_may_each_be_32_or_64_bits() -> Result<()> {
    let matrix = scattered::<f64>((9, 14), 50);
    let csr = upload(&matrix)?;
    assert_csr(&DeviceCsr::from_parts(csr.to_parts::<i32, i32>(One)?)?, &matrix)?;
    assert_csr(&DeviceCsr::from_parts(csr.to_parts::<i64, i64>(Zero)?)?, &matrix)?;
    let parts = csr.to_gebsr_with((2, 3))?.to_parts::<i32, i64>(One)?;
    assert_gebsr(&DeviceGebsr::from_parts(parts)?, &matrix, (2, 3).into())?;
    let parts = csr.to_hyb(5)?.to_parts::<i32, i64>(One)?;
    assert!(parts.ell_cols.contains(&-1));
    assert_hyb(&DeviceHyb::from_parts(parts)?, &matrix, 5.into())
}

#[test]
fn unsorted_rows_are_sorted_and_their_duplicates_summed_in_order() -> Result<()> {
    for_random_matrices::<f64>(10, &|matrix, rng| {
        let mut parts = matrix.csr_parts(One);
        parts.col_indices.fill_with(|| rng.i32(1..=matrix.shape.1 as i32));
        let triplets = matrix.entries.iter().zip(&parts.col_indices);
        let triplets = triplets.map(|(&(row, _, value), &col)| (row, col as usize - 1, value));
        let expected = Matrix::new(matrix.shape, triplets.collect());
        assert_csr(&DeviceCsr::from_parts(parts)?, &expected)
    })
}

#[test]
fn one_duplicate_or_swap_is_found_at_the_edge_of_a_word_or_tile() -> Result<()> {
    let matrix = dense::<f64>((1, 1100));
    for at in [1, 32, 1024, 1099] {
        let mut parts = matrix.csr_parts(Zero);
        parts.col_indices.swap(at - 1, at);
        parts.values.swap(at - 1, at);
        assert_csr(&DeviceCsr::from_parts(parts)?, &matrix)?;

        let mut repeated = matrix.clone();
        repeated.entries[at].1 -= 1;
        let csr = DeviceCsr::from_parts(repeated.csr_parts(Zero))?;
        assert_csr(&csr, &Matrix::new(repeated.shape, repeated.entries))?;
    }
    Ok(())
}

#[test]
fn unsorted_block_rows_are_sorted_and_their_duplicates_summed() -> Result<()> {
    let gebsr = DeviceGebsr::from_parts(GebsrParts {
        shape: (2, 4),
        base: Zero,
        block: (1, 2).into(),
        row_offsets: vec![0_i64, 3, 4],
        col_indices: vec![1_i32, 0, 1, 0],
        values: numbers("1 2  3 4  10 20  5 6"),
    })?;
    assert_gebsr(&gebsr, &parse("3 4 11 22; 5 6 0 0"), (1, 2).into())
}

#[test]
fn bytes_are_those_of_the_arrays() -> Result<()> {
    let csr = DeviceCsr::from_parts(CsrParts {
        shape: (3, 4),
        base: Zero,
        row_offsets: vec![0_i64, 1, 1, 3],
        col_indices: vec![0_i32, 2, 3],
        values: vec![1.0_f64; 3],
    })?;
    let offset = match csr.as_raw()?.row_offsets {
        gpusparse::RawOffsets::I32(_) => 4,
        gpusparse::RawOffsets::I64(_) => 8,
    };
    assert_eq!(csr.bytes(), 4 * offset + 3 * (4 + 8));
    assert_eq!(csr.to_gebsr_with((2, 1))?.bytes(), 3 * offset + 3 * (4 + 2 * 8));
    assert_eq!(csr.to_hyb(1)?.bytes(), 3 * (4 + 8) + (4 + 4 + 8) + 2 * 4 * offset);
    Ok(())
}
