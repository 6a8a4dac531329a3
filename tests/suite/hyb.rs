//! CSR to HYB and back.

use gpusparse::{HybWidth, Result, Scalar};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::Matrix;
use crate::support::{assert_fails, for_each_type};

#[test]
fn every_named_matrix_converts_at_each_kind_of_width_and_back() -> Result<()> {
    use HybWidth::{Auto, Fixed, Mean};
    for_each_matrix::<f64>(&|matrix| {
        let mut widths = [Fixed(0), Fixed(2), Mean, Auto].into_iter();
        widths.try_for_each(|width| check_hyb(matrix, width))
    })
}

#[test]
fn random_matrices_of_every_type_convert_at_random_widths_and_back() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(8, &|matrix, rng| {
            let matrix = with_fragile_values(matrix);
            let mut widths = [rng.usize(..12).into(), HybWidth::Max, HybWidth::Auto].into_iter();
            widths.try_for_each(|width| check_hyb(&matrix, width))
        })
    }
    for_each_type!(check)
}

#[test]
fn wide_ell_parts_are_right_across_groups_of_rows() -> Result<()> {
    let lengths: Vec<usize> = (0..131).map(|row| row * 7 % 67).collect();
    let matrix = with_row_lengths::<f64>(90, &lengths);
    for width in [31, 32, 33, 66, 130] {
        check_hyb(&matrix, width.into())?;
    }
    check_hyb(&with_row_lengths::<f64>(3000, &[3, 2100, 0]), HybWidth::Max)
}

#[test]
fn the_automatic_width_takes_the_fewest_bytes_among_long_rows() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let lengths = [300, 1030, 7, 520, 700, 257, 1025];
        check_hyb(&with_row_lengths::<T>(1100, &lengths), HybWidth::Auto)
    }
    for_each_type!(check)
}

#[test]
fn the_automatic_width_is_zero_where_most_rows_are_empty() -> Result<()> {
    let csr = upload(&scattered::<f64>((500, 20), 30))?;
    assert_eq!(csr.to_hyb(HybWidth::Auto)?.width(), 0);
    Ok(())
}

#[test]
fn matrices_without_entries_take_any_width() -> Result<()> {
    for shape in [(0, 0), (0, 3), (3, 0), (2, 4)] {
        check_hyb(&with_pattern::<f64>(shape, []), HybWidth::Max)?;
        check_hyb(&with_pattern::<f64>(shape, []), HybWidth::Fixed(9))?;
    }
    Ok(())
}

#[test]
fn a_stored_zero_in_the_first_column_survives_and_padding_does_not() -> Result<()> {
    let matrix = Matrix::new((2, 2), vec![(0, 0, 1.0), (0, 1, 2.0), (1, 0, 0.0)]);
    check_hyb(&matrix, HybWidth::Max)
}

#[test]
fn columns_next_to_the_limit_survive() -> Result<()> {
    check_hyb(&widest::<f64>(5), HybWidth::Mean)
}

#[test]
fn a_width_too_large_for_any_memory_is_an_error_and_never_a_wrapped_size() -> Result<()> {
    let csr = upload(&dense::<f64>((4, 2)))?;
    for width in [1 << 40, 1 << 62, usize::MAX] {
        assert_fails!(csr.to_hyb(width), OutOfMemory);
    }
    Ok(())
}

#[test]
fn hyb_converts_to_another_width_and_to_blocks() -> Result<()> {
    for_random_matrices::<f64>(10, &|matrix, rng| {
        let hyb = upload(matrix)?.to_hyb(rng.usize(..6))?;
        for width in [rng.usize(..6).into(), HybWidth::Auto] {
            assert_hyb(&hyb.to_hyb(width)?, matrix, width)?;
        }
        let block = random_block(rng);
        assert_gebsr(&hyb.to_gebsr_with(block)?, matrix, block)?;
        assert_gebsr(&hyb.to_gebsr()?, matrix, upload(matrix)?.to_gebsr()?.block())
    })
}
