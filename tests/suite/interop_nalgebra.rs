//! To and from nalgebra-sparse and nalgebra.

use gpusparse::{DeviceCsr, DeviceGebsr, DeviceHyb, DeviceMatrix, DeviceVector, HybWidth, Result};
use nalgebra::{DMatrix, DVector};
use nalgebra_sparse::{CooMatrix, CscMatrix, CsrMatrix};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::Matrix;
use crate::triplets::Triplets;

fn coo(matrix: &Matrix<f64>) -> CooMatrix<f64> {
    let (rows, cols) = matrix.shape;
    CooMatrix::try_from_triplets_iter(rows, cols, matrix.entries.iter().copied()).unwrap()
}

#[test]
fn all_three_sparse_types_go_in_and_out() -> Result<()> {
    for matrix in [scattered((11, 14), 60), dense((0, 3)), dense((3, 0))] {
        let coo = coo(&matrix);
        let (by_rows, by_cols) = (CsrMatrix::from(&coo), CscMatrix::from(&coo));
        assert_csr(&DeviceCsr::upload(&coo)?, &matrix)?;
        assert_csr(&DeviceCsr::from(&by_cols), &matrix)?;
        let csr = DeviceCsr::from(&by_rows);
        assert_eq!(csr.to_nalgebra()?, by_rows);
        assert_eq!(csr.to_nalgebra_csc()?, by_cols);
        assert_eq!(csr.to_nalgebra_coo()?, coo);
        assert_eq!(CsrMatrix::try_from(csr)?, by_rows);
    }
    Ok(())
}

#[test]
fn blocks_and_hyb_go_in_and_out() -> Result<()> {
    let matrix = blocked::<f64>((6, 7), (2, 3), 20);
    let host = CsrMatrix::from(&coo(&matrix));
    let (gebsr, hyb) = (DeviceGebsr::from(&host), DeviceHyb::from(host.clone()));
    assert_hyb(&hyb, &matrix, HybWidth::Auto)?;
    assert_eq!(CsrMatrix::try_from(&hyb)?, host);
    assert_eq!(hyb.to_nalgebra_csc()?, CscMatrix::from(&host));
    let filled = coo(&matrix.filled(gebsr.block()));
    assert_eq!(gebsr.to_nalgebra()?, CsrMatrix::from(&filled));
    assert_eq!(gebsr.to_nalgebra_coo()?, filled);
    Ok(())
}

#[test]
fn the_duplicates_of_a_coo_matrix_are_summed_in_input_order() -> Result<()> {
    let triplets = Triplets::<f64>::random((7, 5), 200);
    let expected = triplets.sum();
    let host = CooMatrix::try_from_triplets(7, 5, triplets.rows, triplets.cols, triplets.values);
    assert_csr(&DeviceCsr::upload(&host.unwrap())?, &expected)
}

#[test]
fn dense_vectors_and_matrices_keep_their_elements_in_place() -> Result<()> {
    let elements = numbers("1 2 3 4 5 6");
    let vector = DVector::from_column_slice(&elements);
    assert_eq!(DeviceVector::from(&vector).to_nalgebra()?, vector);
    let matrix = DMatrix::from_row_slice(2, 3, &elements);
    let on_device = DeviceMatrix::from_nalgebra(&matrix)?;
    assert_eq!((on_device.shape(), on_device.to_vec()?), ((2, 3), elements));
    assert_eq!(on_device.to_nalgebra()?, matrix);
    Ok(())
}
