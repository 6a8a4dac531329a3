//! To and from faer's sparse and dense types.

use faer::sparse::{SparseRowMat, SparseRowMatRef, SymbolicSparseRowMat};
use faer::{Col, ColRef, Mat, MatRef, col};
use gpusparse::{Complex32, DeviceCsr, DeviceMatrix, DeviceVector, Result};

use crate::support::assert_fails;
use crate::support::catalogue::*;
use crate::support::checks::*;

fn from_arrays(
    starts: &[u32],
    lengths: Option<&[u32]>,
    cols: &[u32],
    values: &str,
) -> SparseRowMat<u32, f64> {
    let (starts, lengths, cols) = (starts.to_vec(), lengths.map(Vec::from), cols.to_vec());
    let pattern = SymbolicSparseRowMat::new_unsorted_checked(2, 3, starts, lengths, cols);
    SparseRowMat::new(pattern, numbers(values))
}

#[test]
fn matrices_go_out_and_in_by_rows_and_by_columns() -> Result<()> {
    for matrix in [scattered::<f64>((11, 14), 60), dense((0, 3)), dense((3, 0))] {
        let csr = upload(&matrix)?;
        let (by_rows, by_cols) = (csr.to_faer()?, csr.to_hyb(2)?.to_faer_csc()?);
        assert_eq!((by_rows.shape(), by_cols.shape()), (matrix.shape, matrix.shape));
        let view: SparseRowMatRef<usize, f64> = by_rows.as_ref();
        let entries: Vec<_> = view.triplet_iter().map(|t| (t.row, t.col, *t.val)).collect();
        assert_eq!(entries, matrix.entries);
        let entries: Vec<_> = by_cols.triplet_iter().map(|t| (t.col, t.row, *t.val)).collect();
        assert_eq!(entries, matrix.transpose().entries);
        assert_csr(&DeviceCsr::upload(&view)?, &matrix)?;
        assert_csr(&DeviceCsr::upload(&by_cols)?, &matrix)?;
    }
    Ok(())
}

#[test]
fn rows_may_be_unsorted_have_gaps_or_start_late() -> Result<()> {
    let expected = parse("1 0 2; 0 3 0");
    let hosts = [
        from_arrays(&[0, 2, 3], None, &[2, 0, 1], "2 1 3"),
        from_arrays(&[2, 4, 5], None, &[99, 99, 0, 2, 1], "9 9 1 2 3"),
        from_arrays(&[0, 2, 3], None, &[0, 2, 1, 99], "1 2 3 9"),
        from_arrays(&[1, 4, 6], Some(&[2, 1]), &[99, 2, 0, 99, 1, 99], "9 2 1 9 3 9"),
    ];
    for host in hosts {
        println!("{:?}", host.row_ptr());
        assert_csr(&DeviceCsr::upload(&host)?, &expected)?;
        let mut csr = upload(&expected.map(|_| 7.0))?;
        csr.update_from(&host)?;
        assert_csr(&csr, &expected)?;
        assert_csr(&DeviceCsr::upload(&host.into_transpose())?, &expected.transpose())?;
    }
    Ok(())
}

#[test]
fn dense_matrices_with_any_strides_keep_their_elements_in_place() -> Result<()> {
    let matrix = Mat::from_fn(5, 7, |row, col| Complex32::new(row as f32, col as f32));
    let views = [
        matrix.as_ref(),
        matrix.transpose(),
        matrix.reverse_rows(),
        matrix.transpose().reverse_rows_and_cols(),
        matrix.submatrix(1, 2, 3, 4),
        matrix.subcols(3, 1),
        matrix.subrows(3, 1),
        matrix.subrows(3, 1).transpose(),
        matrix.subrows(0, 0),
        matrix.subcols(0, 0),
        MatRef::from_repeated_col(matrix.col(2), 3),
    ];
    for view in views {
        let uploaded = DeviceMatrix::from_faer(view)?;
        let row_major: Vec<_> = view.row_iter().flat_map(|row| row.iter().copied()).collect();
        assert_eq!((uploaded.shape(), uploaded.to_vec()?), (view.shape(), row_major));
        assert_eq!(uploaded.to_faer()?, view);
    }
    assert_eq!(Mat::try_from(DeviceMatrix::from(&matrix))?, matrix);
    Ok(())
}

#[test]
fn columns_go_in_with_any_stride_and_out() -> Result<()> {
    let (column, matrix) = (col![1.0, 2.0, 3.0], Mat::from_fn(3, 3, |i, j| (3 * i + j) as f64));
    let diagonal = matrix.diagonal().column_vector();
    for view in [column.as_ref(), column.reverse_rows(), column.subrows(0, 0), diagonal] {
        let uploaded = DeviceVector::from_faer(view)?;
        assert_eq!(uploaded.to_vec()?, view.iter().copied().collect::<Vec<_>>());
        assert_eq!(uploaded.to_faer()?, view);
    }
    assert_eq!(Col::try_from(DeviceVector::from(&column))?, column);
    Ok(())
}

#[test]
fn a_repeating_view_that_memory_cannot_hold_is_an_error() {
    assert_fails!(DeviceVector::from_faer(ColRef::from_repeated_ref(&1.0, 1 << 50)), OutOfMemory);
    let repeated =
        |rows, cols| DeviceMatrix::from_faer(MatRef::from_repeated_ref(&1.0, rows, cols));
    assert_fails!(repeated(1 << 30, 1 << 30), OutOfMemory);
    assert_fails!(repeated(1 << 40, 1 << 40), ShapeTooLarge);
}
