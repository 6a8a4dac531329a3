//! New values in the same pattern.

use gpusparse::{BlockShape, DeviceCsr, DeviceGebsr, DeviceHyb, IndexBase, Result, Scalar};
use sprs::TriMat;

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::Matrix;
use crate::support::{assert_fails, for_each_type};

/// Updates a matrix and refreshes its other formats, while clones of all three must stay as they
/// were.
pub fn check_refresh<T: Scalar>(old: &Matrix<T>, block: BlockShape, width: usize) -> Result<()> {
    println!("  {block:?}, width {width}");
    let mut csr = upload(old)?;
    let (mut gebsr, mut hyb) = (csr.to_gebsr_with(block)?, csr.to_hyb(width)?);
    let clones = (csr.clone(), gebsr.clone(), hyb.clone());
    // The first round copies the shared storage and the second writes in place.
    for new in [with_fragile_values(old), old.map(|value| value + T::one())] {
        csr.update_from(&new.to_sprs())?;
        gebsr.refresh(&csr)?;
        hyb.refresh(&csr)?;
        assert_csr(&csr, &new)?;
        assert_gebsr(&gebsr, &new, block)?;
        assert_hyb(&hyb, &new, width.into())?;
    }
    assert_csr(&clones.0, old)?;
    assert_gebsr(&clones.1, old, block)?;
    assert_hyb(&clones.2, old, width.into())
}

#[test]
fn every_named_matrix_takes_new_values_and_its_clones_do_not() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| check_refresh(matrix, (3, 2).into(), 2))
}

#[test]
fn random_matrices_of_every_type_take_new_values() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(5, &|matrix, rng| {
            check_refresh(matrix, random_block(rng), rng.usize(..6))
        })
    }
    for_each_type!(check)
}

#[test]
fn wide_and_tall_blocks_take_new_values() -> Result<()> {
    let matrix = scattered::<f64>((140, 40), 1200);
    check_refresh(&matrix, (40, 33).into(), 0)?;
    check_refresh(&matrix, BlockShape::new(129, 3).col_major(), 33)
}

#[test]
fn results_that_may_share_storage_with_their_source_keep_their_values() -> Result<()> {
    let old = dense::<f64>((5, 6)).map(|value| value + 2.0);
    let mut csr = upload(&old)?;
    let copies = [csr.to_csr()?, csr.compress(0.0)?, csr.prune(0.0)?];
    let (gebsr, hyb) = (csr.to_gebsr_with((1, 1))?, csr.to_hyb(0)?);
    csr.update_from(&old.map(|value| -value).to_sprs())?;
    gebsr.clone().refresh(&csr)?;
    hyb.clone().refresh(&csr)?;
    assert_gebsr(&gebsr, &old, (1, 1).into())?;
    assert_hyb(&hyb, &old, 0.into())?;
    copies.iter().try_for_each(|copy| assert_csr(copy, &old))
}

#[test]
fn new_values_may_arrive_as_csc_or_as_triplets() -> Result<()> {
    let mut csr = upload(&parse("1 2 0; 3 0 4"))?;
    let new = parse("5 6 0; 7 0 8");
    csr.update_from(&new.to_sprs().to_csc())?;
    assert_csr(&csr, &new)?;
    let (rows, cols) = (vec![1, 0, 1, 0, 1], vec![2, 1, 0, 0, 2]);
    csr.update_from(&TriMat::from_triplets((2, 3), rows, cols, numbers("1 2 3 4 5")))?;
    assert_csr(&csr, &parse("4 2 0; 3 0 6"))
}

#[test]
fn an_equal_pattern_from_another_upload_is_accepted() -> Result<()> {
    let old = scattered::<f64>((40, 50), 1500);
    let new = old.map(|value| value + 1.0);
    let mut gebsr = upload(&old)?.to_gebsr_with((2, 3))?;
    let mut hyb = DeviceHyb::from_parts(old.hyb_parts(20, IndexBase::One))?;
    gebsr.refresh(&upload(&new)?)?;
    hyb.refresh(&upload(&new)?)?;
    assert_gebsr(&gebsr, &new, (2, 3).into())?;
    assert_hyb(&hyb, &new, 20.into())
}

#[test]
fn blocks_from_parts_take_the_values_of_their_own_csr_form() -> Result<()> {
    let block = BlockShape::new(2, 3);
    let old = scattered::<f64>((9, 10), 20);
    let mut gebsr = DeviceGebsr::from_parts(old.gebsr_parts(block, IndexBase::Zero))?;
    let new = old.filled(block).map(|value| value + 1.0);
    gebsr.refresh(&upload(&new)?)?;
    assert_gebsr(&gebsr, &new, block)
}

#[test]
fn an_entry_outside_the_pattern_is_an_error_that_says_where_and_changes_nothing() -> Result<()> {
    let old = parse("1 2 0 0; 0 0 3 0; 0 0 0 4");
    let mut csr = upload(&old)?;
    let (mut gebsr, mut hyb) = (csr.to_gebsr_with((2, 2))?, csr.to_hyb(1)?);
    let mut optimized = csr.optimize()?;
    let others = [
        ("9 9 0 0; 0 0 9 0; 0 9 0 0", "no entry at row 2, column 1"),
        ("9 9 0 0; 0 0 9 0; 9 9 0 9", "no entry at row 2, column 0"),
        ("9 9 0 0 0; 0 0 9 0 0; 0 0 0 9 0", "they are 3x5, but it is 3x4"),
        ("9 9 0 0; 0 0 9 0; 0 0 0 9; 0 0 0 0", "they are 4x4, but it is 3x4"),
    ];
    for (other, cause) in others {
        let other = parse(other).to_sprs();
        assert_fails!(csr.update_from(&other), PatternMismatch, cause);
        assert_fails!(csr.update_from(&other.to_csc()), PatternMismatch, cause);
        let other = DeviceCsr::upload(&other)?;
        assert_fails!(gebsr.refresh(&other), PatternMismatch, cause);
        assert_fails!(hyb.refresh(&other), PatternMismatch, cause);
        assert_fails!(optimized.refresh(&other), PatternMismatch, cause);
    }
    // These would fit the blocks.
    for other in ["9 9 0 0; 0 0 9 0; 0 0 9 0", "9 0 0 0; 0 9 9 0; 0 0 0 9"].map(parse) {
        assert_fails!(csr.update_from(&other.to_sprs()), PatternMismatch);
        assert_fails!(hyb.refresh(&upload(&other)?), PatternMismatch);
    }
    assert_csr(&optimized.to_csr()?, &old)?;
    assert_csr(&csr, &old)?;
    assert_gebsr(&gebsr, &old, (2, 2).into())?;
    assert_hyb(&hyb, &old, 1.into())
}

/// Some of the entries of `stored` with new values, and all of its entries with those or with 0.
pub fn part_of<T: Scalar>(stored: &Matrix<T>) -> (Matrix<T>, Matrix<T>) {
    let is_kept = |row: usize, col: usize| !(row + 2 * col).is_multiple_of(3);
    let mut whole = stored.map(|value| value + T::one());
    whole.entries.iter_mut().filter(|it| !is_kept(it.0, it.1)).for_each(|it| it.2 = T::zero());
    (whole.filter(|it| is_kept(it.0, it.1)), whole)
}

#[test]
fn entries_that_the_new_matrix_lacks_become_zero() -> Result<()> {
    for_each_matrix::<f64>(&|old| {
        let ((part, whole), mut csr) = (part_of(old), upload(old)?);
        let (mut hyb, new) = (csr.to_hyb(2)?, upload(&part)?);
        for block in [(1, 1), (3, 2)].map(BlockShape::from) {
            let mut gebsr = csr.to_gebsr_with(block)?;
            gebsr.refresh(&new)?;
            assert_gebsr(&gebsr, &whole, block)?;
        }
        csr.update_from(&part.to_sprs())?;
        assert_csr(&csr, &whole)?;
        drop(csr);
        hyb.refresh(&new)?;
        assert_hyb(&hyb, &whole, 2.into())
    })
}

#[test]
fn a_sum_that_dropped_stored_zeros_fits_and_so_does_the_fill_of_blocks() -> Result<()> {
    let mut mass = parse("1 2 0; 0 3 0; 0 0 4").to_sprs();
    mass.data_mut()[1] = 0.0;
    let (mut csr, sum) = (DeviceCsr::upload(&mass)?, &mass + &mass);
    assert_eq!(sum.nnz(), 3);
    csr.update_from(&sum)?;
    assert_eq!(csr.to_sprs()?.data(), [2.0, 0.0, 6.0, 8.0]);
    let mut blocks = csr.to_gebsr_with((2, 2))?;
    blocks.refresh(&blocks.to_csr()?)?;
    assert_eq!(blocks.to_sprs()?.data(), [2.0, 0.0, 0.0, 6.0, 8.0]);
    Ok(())
}

#[test]
fn a_difference_in_the_last_of_many_entries_is_found() -> Result<()> {
    let old = banded::<f64>(2100, &[-1]);
    let mut other = old.map(|value| value + 1.0);
    other.entries.last_mut().unwrap().1 += 1;
    let mut csr = upload(&old)?;
    assert_fails!(csr.update_from(&other.to_sprs()), PatternMismatch);
    assert_fails!(csr.to_hyb(1)?.refresh(&upload(&other)?), PatternMismatch);
    assert_csr(&csr, &old)
}

#[test]
fn the_values_alone_download_into_a_slice_of_their_length() -> Result<()> {
    let matrix = parse("1 0 2; 0 3 0");
    let csr = upload(&matrix)?;
    let gebsr = csr.to_gebsr_with((1, 2))?;
    let mut values = [9.0; 6];
    assert_fails!(csr.download_values(&mut values), SizeMismatch);
    assert_fails!(gebsr.download_values(&mut values[..5]), SizeMismatch);
    csr.download_values(&mut values[..3])?;
    assert_eq!(values, [1.0, 2.0, 3.0, 9.0, 9.0, 9.0]);
    gebsr.download_values(&mut values)?;
    assert_eq!(values, [1.0, 0.0, 2.0, 0.0, 0.0, 3.0]);
    let hyb = csr.to_hyb(1)?;
    assert_fails!(hyb.download_values(&mut values), SizeMismatch);
    hyb.download_values(&mut values[..3])?;
    assert_eq!(values[..3], [1.0, 3.0, 2.0]);
    Ok(())
}
