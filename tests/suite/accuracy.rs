//! Products whose result depends on how a long row is split, or on what a factor of 0 reads.

use gpusparse::{DeviceCsr, DeviceMatrix, DeviceVector, HybWidth, Operator, Result, Scalar};

use crate::product::operators;
use crate::support::catalogue::*;
use crate::support::checks::*;

/// One long row in each way of splitting it.
fn split_rows<T: Scalar>(csr: &DeviceCsr<T>) -> Result<Vec<Box<dyn Operator<T>>>> {
    let mut all = Vec::from(operators(csr, (2, 2).into(), 3)?);
    let half = csr.nnz() / 2;
    all.push(Box::new(csr.to_gebsr_with((1, half + 1))?));
    for width in [HybWidth::Auto, half.into()] {
        all.push(Box::new(csr.to_hyb(width)?));
    }
    Ok(all)
}

/// `alpha * A * 1 + beta * y` of a matrix with one row, by `spmv` and in both columns of `spmm`.
fn with_ones<T: Scalar>(a: &dyn Operator<T>, alpha: T, beta: T, y: T) -> Result<Vec<T>> {
    let (cols, ones) = (a.shape().1, vec![T::one(); 2 * a.shape().1]);
    let (mut vector, mut matrix) =
        (DeviceVector::upload(&[y])?, DeviceMatrix::upload((1, 2), &[y; 2])?);
    a.spmv(alpha, &DeviceVector::upload(&ones[..cols])?, beta, &mut vector)?;
    a.spmm(alpha, &DeviceMatrix::upload((cols, 2), &ones)?, beta, &mut matrix)?;
    Ok([vector.to_vec()?, matrix.to_vec()?].concat())
}

pub fn check_tenths(len: usize) -> Result<()> {
    for (index, a) in split_rows(&upload(&row_of(&vec![0.1_f32; len]))?)?.iter().enumerate() {
        for sum in with_ones(&**a, 1.0, 0.0, 0.0)? {
            assert!((sum / (0.1 * len as f32) - 1.0).abs() < 2e-5, "format {index} gives {sum}");
        }
    }
    Ok(())
}

#[test]
fn a_long_row_in_single_precision_is_accurate_in_every_format() -> Result<()> {
    check_tenths(20_000)
}

#[test]
fn alpha_and_beta_meet_only_the_whole_sum_of_a_row() -> Result<()> {
    for (size, alpha) in [(1.0, 1e306), (2.0_f64.powi(70), 1.0)] {
        let row = row_of(&[[size; 2048], [-size; 2048]].concat());
        for a in split_rows(&upload(&row)?)? {
            assert_eq!(with_ones(&*a, alpha, 1.0, 1.0)?, [1.0; 3]);
            assert_eq!(with_ones(&*a, alpha, 0.0, f64::NAN)?, [0.0; 3]);
        }
    }
    Ok(())
}

#[test]
fn an_alpha_of_zero_reads_neither_the_matrix_nor_x() -> Result<()> {
    let nan = DeviceVector::upload(&[f64::NAN])?;
    for (old, beta, new) in [(7.0, 1.0, 7.0), (7.0, 2.0, 14.0), (f64::NAN, 0.0, 0.0)] {
        for a in operators(&upload(&row_of(&[f64::INFINITY]))?, (2, 2).into(), 1)? {
            let mut y = DeviceVector::upload(&[old])?;
            a.spmv(0.0, &nan, beta, &mut y)?;
            assert_eq!(y.to_vec()?, [new]);
            assert_eq!(with_ones(&*a, 0.0, beta, old)?, [new; 3]);
        }
        let mut y = DeviceVector::upload(&[old])?;
        y.axpby(0.0, &nan, beta)?;
        assert_eq!(y.to_vec()?, [new]);
    }
    Ok(())
}

#[test]
fn very_wide_blocks_and_very_many_columns_are_shared_among_groups() -> Result<()> {
    let matrix = scattered::<f64>((5, 5003), 300);
    for block in [(1, 1025), (2, 2502), (3, 6000)].into_iter().flat_map(both_layouts) {
        let blocks = upload(&matrix)?.to_gebsr_with(block)?;
        check_spmv(&blocks, &matrix)?;
        check_spmm(&blocks, &matrix, 2)?;
    }
    let matrix = with_row_lengths::<f64>(70, &[3, 0, 66]);
    for a in operators(&upload(&matrix)?, (64, 1).into(), 64)? {
        [257, 520].into_iter().try_for_each(|cols| check_spmm(&*a, &matrix, cols))?;
    }
    Ok(())
}
