//! New values in the same pattern.

use gpusparse::{BlockShape, DeviceCsr, DeviceGebsr, DeviceHyb, IndexBase, Result, Scalar};
use sprs::TriMat;

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::Matrix;
use crate::support::{assert_fails, for_each_type};

/// Updates a matrix and refreshes its other formats, while clones of all three must stay as they were.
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
fn a_different_pattern_is_an_error_that_leaves_the_matrix_as_it_was() -> Result<()> {
    let old = parse("1 2 0 0; 0 0 3 0; 0 0 0 4");
    let mut csr = upload(&old)?;
    let (mut gebsr, mut hyb) = (csr.to_gebsr_with((2, 2))?, csr.to_hyb(1)?);
    let others = [
        ("one column moved", "9 9 0 0; 0 0 9 0; 0 0 9 0"),
        ("only the offsets differ", "9 0 0 0; 0 9 9 0; 0 0 0 9"),
        ("one entry fewer", "9 9 0 0; 0 0 9 0; 0 0 0 0"),
        ("one entry more", "9 9 0 0; 0 0 9 9; 0 0 0 9"),
        ("one column more", "9 9 0 0 0; 0 0 9 0 0; 0 0 0 9 0"),
        ("one row more", "9 9 0 0; 0 0 9 0; 0 0 0 9; 0 0 0 0"),
    ];
    for (name, other) in others {
        println!("{name}");
        let other = parse(other).to_sprs();
        assert_fails!(csr.update_from(&other), PatternMismatch);
        assert_fails!(csr.update_from(&other.to_csc()), PatternMismatch);
        let other = DeviceCsr::upload(&other)?;
        assert_fails!(gebsr.refresh(&other), PatternMismatch);
        assert_fails!(hyb.refresh(&other), PatternMismatch);
    }
    assert_csr(&csr, &old)?;
    assert_gebsr(&gebsr, &old, (2, 2).into())?;
    assert_hyb(&hyb, &old, 1.into())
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
