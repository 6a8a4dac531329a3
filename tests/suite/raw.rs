//! Sharing device arrays without a copy.

use std::sync::Arc;

use gpusparse::{Device, DeviceCsr, DeviceVector, RawCsr, RawOffsets, Result};

use crate::support::assert_fails;
use crate::support::catalogue::*;
use crate::support::checks::*;

/// Adopts a matrix of two rows and three columns in host vectors, which the CPU device can read.
fn adopt(offsets: [i64; 3], cols: &[i32], token: &Arc<()>) -> Result<DeviceCsr<f64>> {
    let (offsets, cols, values) = (offsets.to_vec(), cols.to_vec(), numbers("1 2 3"));
    let raw = RawCsr {
        shape: (2, 3),
        nnz: cols.len(),
        row_offsets: RawOffsets::I64(offsets.as_ptr()),
        col_indices: cols.as_ptr(),
        values: values.as_ptr(),
    };
    let (cpu, owner) = (Device::cpu(), (offsets, cols, values, token.clone()));
    // SAFETY: the arrays are as long as `raw` says, and `owner` keeps them alive and unchanged.
    unsafe { DeviceCsr::from_raw(&cpu, raw, cpu.stream_handle()?, owner) }
}

/// Adopts the arrays of `source`, as `raw` describes them.
///
/// # Safety
///
/// `raw` must not reach past the arrays of `source`.
unsafe fn adopt_from(source: DeviceCsr<f64>, raw: RawCsr<f64>) -> Result<DeviceCsr<f64>> {
    let device = source.device();
    // SAFETY: `source` owns the arrays, and they were written on this thread's stream.
    unsafe { DeviceCsr::from_raw(&device, raw, device.stream_handle()?, source) }
}

#[test]
fn the_owner_of_adopted_arrays_lives_as_long_as_the_last_clone() -> Result<()> {
    let token = Arc::new(());
    let clone = adopt([0, 2, 3], &[0, 2, 1], &token)?.clone();
    assert_csr(&clone.transpose()?, &parse("1 0; 0 3; 2 0"))?;
    assert_eq!(Arc::strong_count(&token), 2);
    drop(clone);
    assert_eq!(Arc::strong_count(&token), 1);
    Ok(())
}

#[test]
fn unsorted_adopted_rows_are_sorted_and_their_duplicates_summed() -> Result<()> {
    assert_csr(&adopt([0, 3, 3], &[2, 0, 2], &Arc::new(()))?, &parse("2 0 4; 0 0 0"))
}

#[test]
fn broken_adopted_arrays_are_refused_and_their_owner_released() {
    let token = Arc::new(());
    for offsets in [[1, 2, 3], [0, 2, 2], [0, 4, 3], [0, -1, 3], [0, 2, 1 << 40]] {
        assert_fails!(adopt(offsets, &[0, 1, 2], &token), InvalidMatrix, "offsets");
    }
    assert_fails!(adopt([0, 2, 3], &[0, 2, 3], &token), InvalidMatrix, "row 1", "3");
    assert_fails!(adopt([0, 2, 3], &[-1, 2, 1], &token), InvalidMatrix, "row 0", "-1");
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn every_named_matrix_is_adopted_from_its_own_pointers_without_a_copy() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| {
        let source = upload(matrix)?;
        let raw = source.as_raw()?;
        // SAFETY: `raw` is the matrix's own description.
        let adopted = unsafe { adopt_from(source, raw) }?;
        if matrix.nnz() > 0 {
            assert_eq!(adopted.as_raw()?.values, raw.values);
        }
        assert_csr(&adopted, matrix)
    })
}

#[test]
fn the_device_finds_one_bad_column_among_many() -> Result<()> {
    let source = upload(&banded::<f64>(2100, &[0]))?;
    let raw = RawCsr { shape: (2100, 2099), ..source.as_raw()? };
    // SAFETY: the number of columns does not change the lengths of the arrays.
    assert_fails!(unsafe { adopt_from(source, raw) }, InvalidMatrix, "row 2099");
    Ok(())
}

#[test]
fn null_and_misaligned_pointers_are_refused() -> Result<()> {
    let source = upload(&dense::<f64>((2, 2)))?;
    let raw = source.as_raw()?;
    for values in [std::ptr::null(), raw.values.wrapping_byte_add(1)] {
        // SAFETY: `from_raw` checks these two properties of a pointer before it reads.
        let result = unsafe { adopt_from(source.clone(), RawCsr { values, ..raw }) };
        assert_fails!(result, InvalidMatrix, "values");
    }
    Ok(())
}

#[test]
fn new_values_never_overwrite_adopted_arrays() -> Result<()> {
    let (old, new) = (parse("1 0; 2 3"), parse("4 0; 5 6"));
    let source = upload(&old)?;
    // SAFETY: this is the matrix's own description.
    let mut adopted = unsafe { adopt_from(source.clone(), source.as_raw()?) }?;
    adopted.update_from(&new.to_sprs())?;
    assert_csr(&adopted, &new)?;
    assert_csr(&source, &old)
}

#[test]
fn raw_blocks_and_hyb_are_the_arrays_of_their_parts() -> Result<()> {
    let csr = DeviceCsr::upload_to(&Device::cpu(), &parse("1 0 2; 0 3 0").to_sprs())?;
    let (gebsr, hyb) = (csr.to_gebsr_with((2, 2))?, csr.to_hyb(1)?);
    let (blocks, hybrid) = (gebsr.as_raw()?, hyb.as_raw()?);
    assert_eq!((blocks.shape, blocks.block, blocks.nnzb), ((2, 3), (2, 2).into(), 2));
    assert_eq!((hybrid.shape, hybrid.width, hybrid.coo_nnz), ((2, 3), 1, 1));
    // SAFETY: the CPU device's arrays are host memory, of the lengths that were just checked.
    unsafe {
        assert_eq!(*blocks.col_indices.cast::<[i32; 2]>(), [0, 1]);
        assert_eq!(*blocks.values.cast::<[f64; 8]>(), *numbers("1 0 0 3 2 0 0 0"));
        assert_eq!(*hybrid.ell_cols.cast::<[i32; 2]>(), [0, 1]);
        assert_eq!(*hybrid.ell_values.cast::<[f64; 2]>(), [1.0, 3.0]);
        assert_eq!((*hybrid.coo_rows, *hybrid.coo_cols, *hybrid.coo_values), (0, 2, 2.0));
    }
    Ok(())
}

/// A vector that lies between NaN in memory, so that a read outside it spoils a result.
pub fn between_nan(values: &[f64]) -> Result<DeviceVector<f64>> {
    let margin = &[f64::NAN; 64];
    let mut whole = DeviceVector::upload(&[margin, values, margin].concat())?;
    let (device, start) = (whole.device(), whole.as_mut_ptr()?.wrapping_add(margin.len()));
    let stream = device.stream_handle()?;
    // SAFETY: the range lies inside `whole`, which the result owns and nothing else uses.
    unsafe { DeviceVector::from_raw(&device, start, values.len(), stream, whole) }
}

#[test]
fn an_adopted_vector_is_read_and_written_in_place() -> Result<()> {
    let mut vector = between_nan(&[2.0, 3.0, 4.0])?;
    let address = vector.as_ptr()?;
    vector.scale(4.0)?;
    vector /= 2.0;
    assert_eq!((vector.to_vec()?, vector.as_ptr()?), (numbers("4 6 8"), address));
    // It solves this system already.
    let (a, b) = (upload(&parse("1 0 0; 0 1 0; 0 0 1"))?, DeviceVector::upload(&[4.0, 6.0, 8.0])?);
    gpusparse::solve::Solver::new(&a)?.solve(&b, &mut vector)?;
    assert_eq!(vector.as_ptr()?, address);
    Ok(())
}

#[test]
fn a_mutable_pointer_is_never_shared_with_a_clone() -> Result<()> {
    let original = DeviceVector::upload(&[1.0, 2.0])?;
    let mut clone = original.clone();
    assert_eq!(clone.as_ptr()?, original.as_ptr()?);
    assert_ne!(clone.as_mut_ptr()?.cast_const(), original.as_ptr()?);
    assert_eq!(clone.to_vec()?, [1.0, 2.0]);
    Ok(())
}
