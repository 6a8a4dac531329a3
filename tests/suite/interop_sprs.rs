//! To and from sprs.

use gpusparse::{DeviceCsr, DeviceGebsr, DeviceHyb, HybWidth, Result, Scalar};
use sprs::{CsMat, CsMatI, TriMat};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::Matrix;
use crate::support::{assert_fails, for_each_type};
use crate::triplets::Triplets;

#[test]
fn every_named_matrix_goes_in_and_out_as_csr_and_as_csc() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| {
        let (by_rows, by_cols) = (matrix.to_sprs(), matrix.to_sprs().to_csc());
        let csr = DeviceCsr::upload(&by_cols)?;
        assert_eq!(csr.to_sprs()?, by_rows);
        assert_eq!(csr.to_sprs_csc()?, by_cols);
        Ok(())
    })
}

#[test]
fn values_of_every_type_go_in_and_out_bit_for_bit() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let matrix = with_fragile_values::<T>(&scattered((13, 9), 60));
        let back = upload(&matrix)?.to_sprs()?;
        assert_bits("values", back.data(), &matrix.values());
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn from_takes_owned_borrowed_and_viewed_matrices() -> Result<()> {
    let matrix = blocked::<f64>((6, 7), (2, 3), 20);
    let host = matrix.to_sprs();
    assert_csr(&DeviceCsr::from(&host), &matrix)?;
    assert_csr(&DeviceCsr::from(host.transpose_view()), &matrix.transpose())?;
    let gebsr = DeviceGebsr::from(host.view());
    assert_gebsr(&gebsr, &matrix, upload(&matrix)?.to_gebsr()?.block())?;
    assert_hyb(&DeviceHyb::from(host), &matrix, HybWidth::Auto)
}

#[test]
fn every_format_downloads_in_every_form() -> Result<()> {
    let matrix = scattered::<f64>((11, 14), 40);
    let (csr, host) = (upload(&matrix)?, matrix.to_sprs());
    let (gebsr, hyb) = (csr.to_gebsr_with((3, 4))?, csr.to_hyb(2)?);
    let filled = matrix.filled((3, 4).into()).to_sprs();
    assert_eq!((gebsr.to_sprs()?, hyb.to_sprs()?), (filled.clone(), host.clone()));
    assert_eq!((gebsr.to_sprs_csc()?, hyb.to_sprs_csc()?), (filled.to_csc(), host.to_csc()));
    let triplets = [csr.to_sprs_triplets()?, gebsr.to_sprs_triplets()?, hyb.to_sprs_triplets()?];
    for (triplets, expected) in triplets.iter().zip([&host, &filled, &host]) {
        assert_eq!(triplets.nnz(), expected.nnz());
        assert_eq!(&triplets.to_csr::<usize>(), expected);
    }
    assert_eq!(CsMat::try_from(&csr)?, host);
    assert_eq!(CsMat::try_from(gebsr)?, filled);
    assert_eq!(CsMat::try_from(hyb)?, host);
    Ok(())
}

#[test]
fn indices_may_be_of_any_integer_type() -> Result<()> {
    let host = scattered::<f64>((11, 14), 40).to_sprs();
    let narrow: CsMatI<f64, u16, u32> = host.to_other_types();
    let signed: CsMatI<f64, i64, isize> = host.to_other_types();
    assert_eq!(CsMatI::try_from(DeviceCsr::upload(&narrow)?)?, signed);
    assert_eq!(CsMatI::try_from(DeviceCsr::upload(&signed)?)?, narrow);
    Ok(())
}

#[test]
fn an_index_type_too_narrow_for_a_download_is_an_error() -> Result<()> {
    let wide = upload(&with_pattern::<f64>((1, 70_000), [(0, 69_999)]))?;
    assert_fails!(CsMatI::<f64, u16, u32>::try_from(&wide), IndexOverflow, "u16");
    let full = upload(&dense::<f64>((128, 256)))?;
    assert_fails!(CsMatI::<f64, i16, i16>::try_from(&full), IndexOverflow, "32768", "i16");
    Ok(())
}

#[test]
fn a_slice_of_rows_is_that_slice_also_when_owned() -> Result<()> {
    let eye = CsMat::<f64>::eye(5);
    let (slice, expected) = (eye.slice_outer(2..4), parse("0 0 1 0 0; 0 0 0 1 0"));
    assert_csr(&DeviceCsr::upload(&slice)?, &expected)?;
    assert_csr(&DeviceCsr::upload(&slice.to_owned())?, &expected)?;
    assert_csr(&DeviceCsr::upload(&slice.transpose_view())?, &expected.transpose())?;
    assert_csr(&DeviceCsr::upload(&eye.slice_outer(3..3))?, &Matrix::new((0, 5), Vec::new()))?;
    let mut csr = upload(&expected.map(|_| 7.0))?;
    csr.update_from(&slice)?;
    assert_csr(&csr, &expected)
}

#[test]
fn the_duplicates_of_a_triplet_matrix_are_summed_in_input_order() -> Result<()> {
    let triplets = Triplets::<f64>::random((7, 5), 200);
    let expected = triplets.sum();
    let host = TriMat::from_triplets((7, 5), triplets.rows, triplets.cols, triplets.values);
    assert_csr(&DeviceCsr::upload(&host)?, &expected)?;
    assert_hyb(&DeviceHyb::upload(&host)?, &expected, HybWidth::Auto)
}

/// Without the `f64`, this does not compile beside nalgebra-sparse: see `docs/neighbours.md`.
#[test]
fn the_elementwise_product_of_sprs_works_once_its_value_type_is_named() -> Result<()> {
    let a = upload(&parse("1 2; 0 3"))?.to_sprs()?;
    let squares = sprs::binop::mul_mat_same_storage::<f64, _, _, _, _, _, _>(&a, &a);
    assert_csr(&DeviceCsr::upload(&squares)?, &parse("1 4; 0 9"))
}

#[test]
fn the_operators_of_sprs_need_no_such_help() -> Result<()> {
    let (a, b) = (parse("1 2; 0 3").to_sprs(), parse("4 0; 5 6").to_sprs());
    assert_eq!(&a + &b, parse("5 2; 5 9").to_sprs());
    assert_eq!(&a - &b, parse("-3 2; -5 -3").to_sprs());
    assert_eq!(&a * &b, parse("14 12; 15 18").to_sprs());
    assert_eq!(&a * 2.0, parse("2 4; 0 6").to_sprs());
    Ok(())
}
