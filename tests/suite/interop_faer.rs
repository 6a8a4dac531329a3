//! To and from faer's sparse matrices.

use faer::sparse::{SparseRowMat, SparseRowMatRef, SymbolicSparseRowMat};
use gpusparse::{DeviceCsr, Result};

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
