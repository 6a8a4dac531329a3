//! Every conversion and product on each Matrix Market file of a folder, and with the feature `faer`
//! a solve:
//!
//! ```sh
//! GPUSPARSE_MATRICES=path/to/folder cargo test --release --test matrix_folder -- --ignored
//! ```

#[path = "suite/support"]
mod support {
    pub mod checks;
    pub mod reference;
}

use std::path::PathBuf;

use gpusparse::io::read_matrix_market;
use gpusparse::{
    BlockShape, Complex64, DeviceCsr, HybWidth, Operator, OptimizedFormat, Result, Scalar,
};
use support::checks::*;
use support::reference::{Matrix, modulus};

/// Blocks with up to one hole for so many entries must be kept.
const FEW_HOLES: usize = 20;
/// Pure ELL is left out where one long row would make it larger than this.
const MAX_ELL_SLOTS: usize = 1 << 24;

#[test]
#[ignore = "needs a folder of Matrix Market files in GPUSPARSE_MATRICES"]
fn every_file_of_the_folder_goes_through_every_conversion_and_product() -> Result<()> {
    let folder = std::env::var("GPUSPARSE_MATRICES").expect("GPUSPARSE_MATRICES names no folder");
    let is_matrix = |path: &PathBuf| {
        [".mtx", ".mtx.gz"].iter().any(|ending| path.to_string_lossy().ends_with(ending))
    };
    let files = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = files.filter(is_matrix).collect();
    files.sort();
    assert!(!files.is_empty(), "no .mtx or .mtx.gz file in {folder}");
    for file in files {
        println!("{}", file.display());
        match read_matrix_market::<f64>(&file) {
            Ok(real) => check(&real)?,
            Err(_) => check(&read_matrix_market::<Complex64>(&file)?)?,
        }
    }
    Ok(())
}

fn check<T: Scalar>(host: &sprs::CsMat<T>) -> Result<()> {
    let entries = host.iter().map(|(&value, (row, col))| (row, col, value));
    let matrix = &Matrix::new(host.shape(), entries.collect());
    println!("  to_gebsr() picks {:?}", check_shape_choice(matrix)?);
    for block in [(1, 1).into(), (3, 3).into(), BlockShape::new(2, 3).col_major()] {
        check_gebsr(matrix, block)?;
    }
    for width in [HybWidth::Fixed(0), HybWidth::Fixed(3), HybWidth::Mean, HybWidth::Auto] {
        check_hyb(matrix, width)?;
    }
    if matrix.shape.0 * matrix.longest_row() <= MAX_ELL_SLOTS {
        check_hyb(matrix, HybWidth::Max)?;
    }

    // Just above the mean, so that no modulus is within rounding of it.
    let total: f64 = matrix.values().into_iter().map(modulus).sum();
    for tol in [0.0, 1.001 * total / matrix.nnz().max(1) as f64] {
        check_compress(matrix, tol)?;
        check_compress_in_formats(matrix, (2, 2).into(), 4, tol)?;
    }

    check_transpose(matrix)?;
    assert_csr(&DeviceCsr::upload(&host.to_csc())?, matrix)?;
    let (rows, cols, values): (Vec<_>, Vec<_>, Vec<_>) =
        matrix.entries.iter().rev().copied().collect();
    let csr = DeviceCsr::from_triplets(matrix.shape, &rows, &cols, &values)?;
    assert_csr(&csr, matrix)?;

    let (chosen, odd) = (csr.to_gebsr()?, csr.to_gebsr_with(BlockShape::new(2, 3).col_major())?);
    let (hyb, optimized) = (csr.to_hyb(HybWidth::Auto)?, csr.optimize()?);
    for operator in [&csr as &dyn Operator<T>, &chosen, &odd, &hyb, &optimized] {
        check_spmv(operator, matrix)?;
        check_spmm(operator, matrix, 3)?;
    }
    println!("  optimize() picks {}", optimized.format());
    if chosen.block() != (1, 1).into() && chosen.nnz() <= csr.nnz() + csr.nnz() / FEW_HOLES {
        assert!(matches!(
            optimized.format(),
            OptimizedFormat::Gebsr(_) | OptimizedFormat::Stencil { .. }
        ));
    }

    // Counts of terms are exact, and sprs has the same pattern where no value is 0.
    let (host, ones) = (host.map(|_| 1.0), DeviceCsr::upload(&host.map(|_| 1.0))?);
    assert!(
        ones.mul_sparse(&ones.transpose()?)?.to_sprs()? == &host * &host.transpose_view().to_csr()
    );
    if host.rows() == host.cols() {
        #[cfg(feature = "faer")]
        check_solve(&csr, matrix)?;
        assert!((&ones + &ones.transpose()?).to_sprs()? == &host + &host.transpose_view().to_csr());
    }
    Ok(())
}

/// `A x = A 1`, with no settings. Only a row of zeros excuses a failure.
#[cfg(feature = "faer")]
fn check_solve<T: Scalar>(a: &DeviceCsr<T>, matrix: &Matrix<T>) -> Result<()> {
    let b = a.row_sums()?;
    let x = match a.solve(&b) {
        Err(error) if matrix.compress(0.0).row_lengths().contains(&0) => {
            println!("  {error}");
            return Ok(());
        }
        solved => solved?.to_vec()?,
    };
    let mut r = b.to_vec()?;
    matrix.entries.iter().for_each(|&(row, col, value)| r[row] -= value * x[col]);
    let (residual, b_norm): (f64, f64) =
        (r.into_iter().map(modulus).fold(0.0, f64::hypot), b.norm()?.into());
    assert!(residual <= 1.01e-8 * b_norm, "{residual:e} for {b_norm:e}");
    Ok(())
}
