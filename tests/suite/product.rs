//! Products with dense vectors and matrices, in every format.

use std::process::Command;

use gpusparse::{BlockShape, DeviceCsr, DeviceMatrix, DeviceVector, Operator, Result, Scalar};

use crate::raw::between_nan;
use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::{assert_fails, for_each_type};

/// The matrix as CSR, GEBSR and HYB, and optimized.
pub fn operators<T: Scalar>(
    csr: &DeviceCsr<T>,
    block: BlockShape,
    width: usize,
) -> Result<[Box<dyn Operator<T>>; 4]> {
    println!("  {block:?}, width {width}");
    Ok([
        Box::new(csr.clone()),
        Box::new(csr.to_gebsr_with(block)?),
        Box::new(csr.to_hyb(width)?),
        Box::new(csr.optimize()?),
    ])
}

#[test]
fn every_named_matrix_multiplies_in_every_format() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| {
        for operator in operators(&upload(matrix)?, (3, 2).into(), 2)? {
            assert_eq!(operator.shape(), matrix.shape);
            check_spmv(&*operator, matrix)?;
            check_spmm(&*operator, matrix, 2)?;
        }
        Ok(())
    })
}

#[test]
fn random_matrices_of_every_type_multiply_in_every_format() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(6, &|matrix, rng| {
            for operator in operators(&upload(matrix)?, random_block(rng), rng.usize(..6))? {
                check_spmv(&*operator, matrix)?;
                check_spmm(&*operator, matrix, rng.usize(1..20))?;
            }
            Ok(())
        })
    }
    for_each_type!(check)
}

#[test]
fn rows_that_end_anywhere_in_a_tile_or_span_several_are_summed_once() -> Result<()> {
    let near_the_split: Vec<usize> = (120..140).collect();
    let near_a_tile: Vec<usize> = (893..900).chain([0, 3000, 1, 0, 0, 2000]).collect();
    for lengths in [near_the_split, near_a_tile] {
        let matrix = with_row_lengths::<f64>(4000, &lengths);
        for operator in operators(&upload(&matrix)?, (2, 1).into(), 3)? {
            check_spmv(&*operator, &matrix)?;
        }
    }
    Ok(())
}

#[test]
fn hyb_multiplies_on_both_sides_of_the_width_at_which_its_parts_take_turns() -> Result<()> {
    let matrix = with_row_lengths::<f64>(2500, &[9, 0, 2100, 8, 7, 10, 900, 1, 0]);
    [8, 9].into_iter().try_for_each(|width| check_spmv(&upload(&matrix)?.to_hyb(width)?, &matrix))
}

#[test]
fn several_long_rows_of_one_span_multiply_with_a_matrix() -> Result<()> {
    let matrix = with_row_lengths::<f64>(400, &[65, 66, 2, 140, 65, 64, 135, 300, 310, 0, 200]);
    [2, 16, 70, 260].into_iter().try_for_each(|cols| check_spmm(&upload(&matrix)?, &matrix, cols))
}

#[test]
fn blocks_of_every_size_multiply_in_both_layouts() -> Result<()> {
    let matrix = scattered::<f64>((135, 70), 900);
    let csr = upload(&matrix)?;
    let sides = [(1, 1), (1, 33), (33, 1), (4, 4), (7, 3), (16, 16), (32, 32), (65, 9), (129, 71)];
    for block in sides.into_iter().flat_map(both_layouts) {
        println!("{block:?}");
        let gebsr = csr.to_gebsr_with(block)?;
        check_spmv(&gebsr, &matrix)?;
        check_spmm(&gebsr, &matrix, 2)?;
    }
    Ok(())
}

#[test]
fn the_dense_matrix_may_have_any_number_of_columns() -> Result<()> {
    let matrix = with_row_lengths::<f64>(200, &[3, 0, 140, 1, 9]);
    for operator in operators(&upload(&matrix)?, (2, 2).into(), 3)? {
        for columns in [0, 1, 15, 16, 17, 33, 65, 130] {
            check_spmm(&*operator, &matrix, columns)?;
        }
    }
    Ok(())
}

#[test]
fn a_matrix_without_entries_still_scales_or_overwrites_y() -> Result<()> {
    for (rows, cols) in [(1, 0), (2, 4)] {
        let x = DeviceVector::upload(&vec![f64::NAN; cols])?;
        for operator in operators(&upload(&with_pattern((rows, cols), []))?, (2, 2).into(), 1)? {
            for (old, beta, new) in [(f64::NAN, 0.0, 0.0), (2.0, 3.0, 6.0)] {
                let mut y = DeviceVector::upload(&vec![old; rows])?;
                operator.spmv(1.0, &x, beta, &mut y)?;
                assert_eq!(y.to_vec()?, vec![new; rows]);
            }
        }
    }
    Ok(())
}

#[test]
fn ell_padding_never_touches_x() -> Result<()> {
    let hyb = upload(&parse("0 1 2 0; 0 0 3 0; 0 0 0 0"))?.to_hyb(3)?;
    let nan = f64::NAN;
    let x = between_nan(&[nan, 1.0, 2.0, nan])?;
    assert_eq!(hyb.mul_vec(&x)?.to_vec()?, [5.0, 6.0, 0.0]);
    let x = DeviceMatrix::upload((4, 2), &[nan, nan, 1.0, 0.0, 2.0, 1.0, nan, nan])?;
    assert_eq!(hyb.mul_mat(&x)?.to_vec()?, numbers("5 2 6 3 0 0"));
    Ok(())
}

#[test]
fn block_padding_outside_the_shape_never_touches_x() -> Result<()> {
    let csr = upload(&parse("1 2 3; 4 5 6; 0 0 7"))?;
    let x = between_nan(&[1.0; 3])?;
    let infinite = DeviceVector::upload(&[1.0, 1.0, f64::INFINITY])?;
    for block in [(2, 2), (4, 5), (40, 40)].into_iter().flat_map(both_layouts) {
        let gebsr = csr.to_gebsr_with(block)?;
        assert_eq!(gebsr.mul_vec(&x)?.to_vec()?, [6.0, 15.0, 7.0], "{block:?}");
        // Padding that read the last element in place of its own would make NaN of this.
        assert_eq!(gebsr.mul_vec(&infinite)?.to_vec()?, [f64::INFINITY; 3], "{block:?}");
    }
    Ok(())
}

#[test]
fn the_operator_is_the_named_product() -> Result<()> {
    let csr = upload(&parse("1 2; 0 3; 4 0"))?;
    let (gebsr, hyb) = (csr.to_gebsr_with((2, 2))?, csr.to_hyb(1)?);
    let x = DeviceVector::upload(&[1.0, 10.0])?;
    for y in [csr.mul_vec(&x)?, &csr * &x, &gebsr * &x, &hyb * &x] {
        assert_eq!(y.to_vec()?, [21.0, 30.0, 4.0]);
    }
    let x = DeviceMatrix::upload((2, 2), &numbers("1 0 10 1"))?;
    for y in [csr.mul_mat(&x)?, &csr * &x, &gebsr * &x, &hyb * &x] {
        assert_eq!((y.shape(), y.to_vec()?), ((3, 2), numbers("21 2 30 3 4 0")));
    }
    Ok(())
}

#[test]
#[should_panic(expected = "must be 2, but is 3")]
fn the_operator_panics_with_the_text_of_the_error() {
    let _ = &upload(&parse("1 2")).unwrap() * &DeviceVector::zeros(3).unwrap();
}

#[test]
fn y_may_be_a_clone_of_x() -> Result<()> {
    for operator in operators(&upload(&parse("0 1; 2 0"))?, (1, 2).into(), 1)? {
        let x = DeviceVector::upload(&[1.0, 10.0])?;
        let mut y = x.clone();
        operator.spmv(1.0, &x, 1.0, &mut y)?;
        assert_eq!((x.to_vec()?, y.to_vec()?), (vec![1.0, 10.0], vec![11.0, 12.0]));
    }
    Ok(())
}

#[test]
fn a_product_after_new_values_uses_them() -> Result<()> {
    let old = with_row_lengths::<f64>(1500, &[4, 1200, 0, 2]);
    let mut csr = upload(&old)?;
    let (mut gebsr, mut hyb) = (csr.to_gebsr_with((2, 2))?, csr.to_hyb(2)?);
    for matrix in [old.clone(), old.map(|value| 1.0 - value)] {
        csr.update_from(&matrix.to_sprs())?;
        gebsr.refresh(&csr)?;
        hyb.refresh(&csr)?;
        for operator in [&csr as &dyn Operator<f64>, &gebsr, &hyb] {
            check_spmv(operator, &matrix)?;
        }
    }
    Ok(())
}

#[test]
fn mismatched_sizes_are_errors_that_leave_y_as_it_was() -> Result<()> {
    let (mut two, mut three) = (DeviceVector::upload(&[1.0; 2])?, DeviceVector::zeros(3)?);
    for operator in operators(&upload(&dense((2, 3)))?, (2, 2).into(), 1)? {
        assert_fails!(operator.spmv(1.0, &two.clone(), 0.0, &mut two), SizeMismatch, "2", "3");
        assert_fails!(operator.spmv(1.0, &three.clone(), 0.0, &mut three), SizeMismatch);
        assert_fails!(operator.mul_vec(&two), SizeMismatch);
        for (x, y) in [((2, 4), (2, 4)), ((3, 4), (3, 4)), ((3, 4), (2, 5)), ((4, 3), (4, 2))] {
            let (x, mut y) = (DeviceMatrix::zeros(x)?, DeviceMatrix::zeros(y)?);
            assert_fails!(operator.spmm(1.0, &x, 0.0, &mut y), SizeMismatch);
        }
    }
    assert_eq!(two.to_vec()?, [1.0; 2]);
    Ok(())
}

#[test]
fn spmv_allocates_nothing_after_its_first_call() -> Result<()> {
    // A device counts the memory of all threads, so this test runs again in a process of its own.
    const ALONE: &str = "GPUSPARSE_SUITE_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "product::spmv_allocates_nothing_after_its_first_call"]);
        let report = command.env(ALONE, "1").output().unwrap().stdout;
        let report = String::from_utf8_lossy(&report);
        assert!(report.contains("1 passed"), "{report}");
        return Ok(());
    }
    for matrix in [with_row_lengths::<f64>(3000, &[5, 2500, 0, 300]), banded(500, &[-1, 0, 1])] {
        let x = DeviceVector::zeros(matrix.shape.1)?;
        let mut y = DeviceVector::zeros(matrix.shape.0)?;
        for operator in operators(&upload(&matrix)?, (2, 2).into(), 2)? {
            operator.spmv(1.0, &x, 0.0, &mut y)?;
            let device = operator.device();
            device.reset_peak_memory();
            let before = device.memory();
            operator.spmv(1.0, &x, 0.0, &mut y)?;
            operator.spmv(2.0, &x, 1.0, &mut y)?;
            assert_eq!(device.memory(), before);
        }
    }
    Ok(())
}
