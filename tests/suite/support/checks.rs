//! Comparisons of device results with the reference.
//!
//! Each check prints its parameters, so the last lines of a failed test's output name the case.

use std::fmt::Debug;

use bytemuck::{Pod, bytes_of, cast_slice};
use fastrand::Rng;
use gpusparse::{
    BlockShape, CsrParts, DeviceCsr, DeviceGebsr, DeviceHyb, DeviceMatrix, DeviceVector,
    GebsrParts, HybParts, HybWidth, IndexBase, Operator, Result, Scalar,
};

use super::reference::{Matrix, WideSum, number};

/// Values whose parts are uniform in (-1, 1).
pub fn random_values<T: Scalar>(rng: &mut Rng, len: usize) -> Vec<T> {
    let mut part = || 2.0 * rng.f64() - 1.0;
    (0..len).map(|_| number(part(), part())).collect()
}

pub fn upload<T: Scalar>(matrix: &Matrix<T>) -> Result<DeviceCsr<T>> {
    DeviceCsr::upload(&matrix.to_sprs())
}

/// Compares bit for bit, and reports the first difference.
#[track_caller]
pub fn assert_bits<V: Pod + Debug>(what: &str, actual: &[V], expected: &[V]) {
    assert_eq!(actual.len(), expected.len(), "number of {what}");
    if cast_slice::<V, u8>(actual) != cast_slice::<V, u8>(expected) {
        let differs = |&at: &usize| bytes_of(&actual[at]) != bytes_of(&expected[at]);
        let at = (0..actual.len()).find(differs).unwrap();
        panic!("{what}[{at}] is {:?}, not {:?}", actual[at], expected[at]);
    }
}

#[track_caller]
pub fn assert_sums<T: Scalar>(actual: &[T], expected: &[WideSum]) {
    assert_eq!(actual.len(), expected.len());
    for (at, (&value, sum)) in actual.iter().zip(expected).enumerate() {
        assert!(sum.admits(value), "element {at} is {value}, not {sum:?}");
    }
}

#[track_caller]
pub fn assert_csr_parts<T: Scalar>(a: &CsrParts<T, i64, i32>, b: &CsrParts<T, i64, i32>) {
    assert_eq!((a.shape, a.base), (b.shape, b.base));
    assert_bits("row offsets", &a.row_offsets, &b.row_offsets);
    assert_bits("column indices", &a.col_indices, &b.col_indices);
    assert_bits("values", &a.values, &b.values);
}

#[track_caller]
pub fn assert_gebsr_parts<T: Scalar>(a: &GebsrParts<T, i64, i32>, b: &GebsrParts<T, i64, i32>) {
    assert_eq!((a.shape, a.base, a.block), (b.shape, b.base, b.block));
    assert_bits("block row offsets", &a.row_offsets, &b.row_offsets);
    assert_bits("block columns", &a.col_indices, &b.col_indices);
    assert_bits("block values", &a.values, &b.values);
}

#[track_caller]
pub fn assert_hyb_parts<T: Scalar>(a: &HybParts<T, i64, i32>, b: &HybParts<T, i64, i32>) {
    assert_eq!((a.shape, a.base, a.width), (b.shape, b.base, b.width));
    assert_bits("ELL columns", &a.ell_cols, &b.ell_cols);
    assert_bits("ELL values", &a.ell_values, &b.ell_values);
    assert_bits("COO rows", &a.coo_rows, &b.coo_rows);
    assert_bits("COO columns", &a.coo_cols, &b.coo_cols);
    assert_bits("COO values", &a.coo_values, &b.coo_values);
}

#[track_caller]
pub fn assert_csr<T: Scalar>(actual: &DeviceCsr<T>, expected: &Matrix<T>) -> Result<()> {
    let base = IndexBase::Zero;
    assert_csr_parts(&actual.to_parts(base)?, &expected.csr_parts(base));
    assert_eq!(actual.shape(), expected.shape);
    assert_eq!(actual.nnz(), expected.nnz());
    Ok(())
}

#[track_caller]
pub fn assert_gebsr<T: Scalar>(
    actual: &DeviceGebsr<T>,
    expected: &Matrix<T>,
    block: BlockShape,
) -> Result<()> {
    let parts = expected.gebsr_parts(block, IndexBase::Zero);
    assert_gebsr_parts(&actual.to_parts(IndexBase::Zero)?, &parts);
    assert_eq!((actual.shape(), actual.block()), (expected.shape, block));
    assert_eq!(actual.nnzb(), parts.col_indices.len());
    Ok(())
}

#[track_caller]
pub fn assert_hyb<T: Scalar>(
    actual: &DeviceHyb<T>,
    expected: &Matrix<T>,
    request: HybWidth,
) -> Result<()> {
    let width = actual.width();
    assert!(expected.allows_width(request, width), "{request:?} gave width {width}");
    let parts = expected.hyb_parts(width, IndexBase::Zero);
    assert_hyb_parts(&actual.to_parts(IndexBase::Zero)?, &parts);
    assert_eq!(actual.shape(), expected.shape);
    assert_eq!(actual.nnz(), expected.nnz());
    assert_eq!(actual.coo_nnz(), parts.coo_values.len());
    Ok(())
}

/// Counts the blocks, converts to them, and converts back in both ways.
pub fn check_gebsr<T: Scalar>(matrix: &Matrix<T>, block: BlockShape) -> Result<()> {
    println!("  {block:?}");
    let csr = upload(matrix)?;
    let gebsr = csr.to_gebsr_with(block)?;
    assert_gebsr(&gebsr, matrix, block)?;
    assert_eq!(csr.count_blocks(block)?, gebsr.nnzb());
    let filled = matrix.filled(block);
    assert_eq!(gebsr.nnz(), filled.nnz());
    assert_csr(&gebsr.to_csr()?, &filled)?;
    assert_csr(&gebsr.to_csr_padded()?, &matrix.padded(block))
}

/// Converts to HYB and back.
pub fn check_hyb<T: Scalar>(matrix: &Matrix<T>, width: HybWidth) -> Result<()> {
    println!("  width {width:?}");
    let hyb = upload(matrix)?.to_hyb(width)?;
    assert_hyb(&hyb, matrix, width)?;
    assert_csr(&hyb.to_csr()?, matrix)
}

/// Compresses as CSR, and counts what stays in both ways.
pub fn check_compress<T: Scalar>(matrix: &Matrix<T>, tol: f64) -> Result<()> {
    println!("  tolerance {tol}");
    let (csr, kept, tol) = (upload(matrix)?, matrix.compress(tol), T::real(tol));
    assert_csr(&csr.compress(tol)?, &kept)?;
    assert_eq!(csr.count_above(tol)?, kept.nnz());
    assert_bits("counts", &csr.row_counts_above(tol)?, &kept.row_lengths());
    Ok(())
}

/// Compresses as GEBSR and as HYB.
pub fn check_compress_in_formats<T: Scalar>(
    matrix: &Matrix<T>,
    block: BlockShape,
    width: usize,
    tol: f64,
) -> Result<()> {
    println!("  tolerance {tol}, {block:?}, width {width}");
    let csr = upload(matrix)?;
    let gebsr = csr.to_gebsr_with(block)?.compress(T::real(tol))?;
    let kept = matrix.compress_blocks(block, tol);
    assert_gebsr(&gebsr, &kept, block)?;
    assert_eq!(gebsr.nnz(), kept.filled(block).nnz());
    let hyb = csr.to_hyb(width)?.compress(T::real(tol))?;
    assert_hyb(&hyb, &matrix.compress(tol), width.into())
}

pub fn check_transpose<T: Scalar>(matrix: &Matrix<T>) -> Result<()> {
    let (csr, transposed) = (upload(matrix)?, matrix.transpose());
    assert_csr(&csr.transpose()?, &transposed)?;
    let conjugate = |value: T| {
        let (re, im) = value.re_im();
        T::from_re_im(re, -im)
    };
    assert_csr(&csr.adjoint()?, &transposed.map(conjugate))
}

/// Holds the shape that `to_gebsr` picks against every candidate, and returns its sides.
pub fn check_shape_choice<T: Scalar>(matrix: &Matrix<T>) -> Result<(usize, usize)> {
    let gebsr = upload(matrix)?.to_gebsr()?;
    let chosen = gebsr.block();
    assert_gebsr(&gebsr, matrix, chosen)?;
    let (fewest, best) = (1..=8)
        .flat_map(|r| (1..=8).map(move |c| (r, c)))
        .chain([(16, 16), (32, 32), (64, 64)])
        .map(|sides| (matrix.gebsr_bytes(sides.into()), sides))
        .min()
        .unwrap();
    let bytes = matrix.gebsr_bytes(chosen);
    assert!(
        100 * bytes <= 105 * fewest,
        "{chosen:?} takes {bytes} bytes where {best:?} takes {fewest}"
    );
    Ok((chosen.rows(), chosen.cols()))
}

/// Checks `spmv` with a general `beta`, twice for the same bits, and with `beta = 0` over NaN.
pub fn check_spmv<T: Scalar>(operator: &dyn Operator<T>, matrix: &Matrix<T>) -> Result<()> {
    check_product(matrix, 1, &|alpha, x, beta, y| {
        let mut y = DeviceVector::upload(y)?;
        operator.spmv(alpha, &DeviceVector::upload(x)?, beta, &mut y)?;
        y.to_vec()
    })
}

/// Checks `spmm` as [`check_spmv`] checks `spmv`.
pub fn check_spmm<T: Scalar>(
    operator: &dyn Operator<T>,
    matrix: &Matrix<T>,
    columns: usize,
) -> Result<()> {
    println!("  {columns} dense columns");
    check_product(matrix, columns, &|alpha, x, beta, y| {
        let x = DeviceMatrix::upload((matrix.shape.1, columns), x)?;
        let mut y = DeviceMatrix::upload((matrix.shape.0, columns), y)?;
        operator.spmm(alpha, &x, beta, &mut y)?;
        y.to_vec()
    })
}

/// `alpha * A * x + beta * y` on the device, from and to the host.
type Product<'a, T> = &'a dyn Fn(T, &[T], T, &[T]) -> Result<Vec<T>>;

fn check_product<T: Scalar>(matrix: &Matrix<T>, columns: usize, run: Product<T>) -> Result<()> {
    let rng = &mut Rng::with_seed(1);
    let x = random_values(rng, matrix.shape.1 * columns);
    let y = random_values(rng, matrix.shape.0 * columns);
    let (alpha, beta) = (number(1.3, -0.4), number(-0.7, 0.2));
    let result = run(alpha, &x, beta, &y)?;
    assert_sums(&result, &matrix.product(alpha, &x, beta, &y, columns));
    assert_bits("repeated results", &run(alpha, &x, beta, &y)?, &result);

    let (beta, y) = (T::zero(), vec![number(f64::NAN, f64::NAN); y.len()]);
    let result = run(alpha, &x, beta, &y)?;
    assert_sums(&result, &matrix.product(alpha, &x, beta, &y, columns));
    Ok(())
}
