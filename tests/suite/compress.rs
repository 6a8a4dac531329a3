//! Dropping entries by a tolerance.

use gpusparse::{BlockShape, Complex32, Complex64, Result, Scalar};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::number;
use crate::support::{assert_fails, for_each_type};

const NAN: f64 = f64::NAN;
const INFINITY: f64 = f64::INFINITY;

/// Whether `re + im i` survives, on which the count and all three formats must agree.
fn survives<T: Scalar>(re: f64, im: f64, tol: f64) -> bool {
    let run = || -> Result<[usize; 4]> {
        let (csr, tol) = (upload(&row_of(&[number::<T>(re, im)]))?, T::real(tol));
        Ok([
            csr.count_above(tol)?,
            csr.compress(tol)?.nnz(),
            csr.to_gebsr_with((2, 2))?.compress(tol)?.nnzb(),
            csr.to_hyb(1)?.compress(tol)?.nnz(),
        ])
    };
    let counts = run().unwrap();
    assert!(counts == [0; 4] || counts == [1; 4], "{counts:?}");
    counts[0] == 1
}

#[test]
fn every_named_matrix_keeps_exactly_the_entries_above_the_tolerance() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| {
        let mut tolerances = [0.0, 0.5, 0.995].into_iter();
        tolerances.try_for_each(|tol| check_compress(matrix, tol))
    })
}

#[test]
fn every_named_matrix_compresses_as_blocks_and_as_hyb() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| check_compress_in_formats(matrix, (2, 3).into(), 2, 0.8))
}

#[test]
fn random_matrices_of_every_type_compress_in_every_format() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(8, &|matrix, rng| {
            let tol = 1.1 * rng.f64();
            check_compress(matrix, tol)?;
            check_compress(&with_fragile_values(matrix), 0.0)?;
            check_compress_in_formats(matrix, random_block(rng), rng.usize(..6), tol)
        })
    }
    for_each_type!(check)
}

#[test]
fn a_tolerance_may_drop_everything_or_nothing() -> Result<()> {
    let matrix = banded::<f64>(700, &[-1, 1]);
    check_compress(&matrix, INFINITY)?;
    check_compress_in_formats(&matrix, (2, 2).into(), 1, INFINITY)?;
    check_compress(&matrix.map(|value| value + 2.0), 0.5)
}

#[test]
fn one_element_keeps_a_large_block_as_it_is() -> Result<()> {
    let mut matrix = dense::<f64>((70, 90));
    for at in [0, 90 * 34 + 89, 90 * 69 + 40] {
        matrix.entries[at].2 = 5.0;
    }
    check_compress_in_formats(&matrix, BlockShape::new(35, 33).col_major(), 40, 2.0)
}

#[test]
fn a_block_of_zeros_is_dropped_at_zero() -> Result<()> {
    let gebsr = upload(&row_of(&[0.0, -0.0]))?.to_gebsr_with((2, 2))?;
    assert_eq!((gebsr.nnzb(), gebsr.compress(0.0)?.nnzb()), (1, 0));
    Ok(())
}

#[test]
fn negative_imaginary_tiny_and_subnormal_values_stay_at_zero() {
    for value in [-1.0, 1e-300, -5e-324] {
        assert!(survives::<f64>(value, 0.0, 0.0), "{value}");
    }
    for (re, im) in [(0.0, 1.0), (1e-200, 1e-200), (0.0, -5e-324)] {
        assert!(survives::<Complex64>(re, im, 0.0), "{re} {im}");
    }
    assert!(survives::<f32>(-1.5e-45, 0.0, 0.0));
    assert!(survives::<Complex32>(0.0, 1.5e-45, 0.0));
}

#[test]
fn nan_in_either_part_stays_at_any_tolerance() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        assert!(survives::<T>(NAN, 0.0, 0.0));
        assert!(survives::<T>(NAN, INFINITY, INFINITY));
        assert_eq!(survives::<T>(INFINITY, NAN, INFINITY), T::IS_COMPLEX);
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn a_modulus_equal_to_the_tolerance_is_dropped() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        assert!(!survives::<T>(-0.0, -0.0, 0.0));
        assert!(!survives::<T>(2.0, 0.0, 2.0));
        assert!(!survives::<T>(3.0, 4.0, 5.0));
        assert!(!survives::<T>(21.0, 220.0, 221.0));
        assert!(!survives::<T>(-INFINITY, 1.0, INFINITY));
        assert_eq!(survives::<T>(21.0, 220.0, 220.9999), T::IS_COMPLEX);
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn the_complex_modulus_neither_overflows_nor_underflows() {
    for scale in [1e300, 1e308, 1e-200, 1e-310] {
        assert!(!survives::<Complex64>(scale, scale, 1.5 * scale), "{scale}");
        assert!(survives::<Complex64>(scale, scale, 1.4 * scale), "{scale}");
    }
    for scale in [1e30, 2e38, 1e-30, 1e-42] {
        assert!(!survives::<Complex32>(scale, scale, 1.5 * scale), "{scale}");
        assert!(survives::<Complex32>(scale, scale, 1.4 * scale), "{scale}");
    }
    assert!(survives::<Complex64>(1.0, -INFINITY, f64::MAX));
    assert!(survives::<Complex64>(f64::MAX, f64::MAX, f64::MAX));
}

#[test]
fn a_negative_or_nan_tolerance_is_an_error_even_without_entries() -> Result<()> {
    for matrix in [dense::<f64>((2, 2)), dense((0, 0))] {
        let csr = upload(&matrix)?;
        for (tol, text) in [(-1.5, "-1.5"), (NAN, "NaN")] {
            assert_fails!(csr.compress(tol), InvalidTolerance, text);
            assert_fails!(csr.count_above(tol), InvalidTolerance);
            assert_fails!(csr.row_counts_above(tol), InvalidTolerance);
            assert_fails!(csr.to_gebsr_with((2, 2))?.compress(tol), InvalidTolerance);
            assert_fails!(csr.to_hyb(1)?.compress(tol), InvalidTolerance);
        }
    }
    Ok(())
}
