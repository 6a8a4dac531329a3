//! Dropping the smallest fraction of the entries.

use gpusparse::{Complex64, Result, Scalar};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::{Matrix, modulus, number, to_f64};
use crate::support::{assert_fails, for_each_type};

pub fn check_prune<T: Scalar>(matrix: &Matrix<T>, fraction: f64) -> Result<()> {
    println!("  fraction {fraction}");
    // The bits of non-negative numbers sort as the numbers do.
    let size = |value: T| match to_f64(value) {
        (re, im) if re.is_nan() || im.is_nan() => u64::MAX,
        _ => modulus(value).to_bits(),
    };
    let mut entries = matrix.entries.clone();
    entries.sort_by_key(|entry| size(entry.2));
    let len = matrix.nnz();
    let kept = entries.split_off((1..=len).filter(|&k| k as f64 / len as f64 <= fraction).count());
    let pruned = upload(matrix)?.prune(fraction)?;
    assert_csr(&pruned, &Matrix::new(matrix.shape, kept))
}

#[test]
fn every_named_matrix_loses_its_smallest_entries() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| check_prune(matrix, 0.4))
}

#[test]
fn random_matrices_of_every_type_lose_their_smallest_entries() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(6, &|matrix, rng| check_prune(matrix, rng.f64()))
    }
    for_each_type!(check)
}

#[test]
fn zero_drops_nothing_not_even_stored_zeros_and_one_drops_everything() -> Result<()> {
    let matrix = with_fragile_values(&dense::<f64>((9, 9)));
    check_prune(&matrix, 0.0)?;
    check_prune(&matrix, 1.0)
}

#[test]
fn among_equal_moduli_the_earlier_entry_goes_first() -> Result<()> {
    let pruned = upload(&parse("2 -1 1; 1 -1 3"))?.prune(0.5)?;
    assert_csr(&pruned, &parse("2 0 0; 0 -1 3"))?;
    let few_values = dense::<f64>((50, 51)).map(|value| (2.0 * value).round());
    for fraction in [0.1, 0.5, 0.9] {
        check_prune(&few_values, fraction)?;
    }
    let on_a_circle = [(3.0, 4.0), (0.0, -5.0), (5.0, 0.0), (-4.0, 3.0)];
    let on_a_circle = on_a_circle.map(|(re, im)| Complex64::new(re, im));
    check_prune(&row_of(&on_a_circle), 0.5)
}

#[test]
fn values_one_bit_apart_are_told_apart() -> Result<()> {
    let steps = [3, 0, 5, 1, 4, 2].map(|step| 1.0 + f64::from(step) * f64::EPSILON);
    check_prune(&row_of(&steps), 0.5)
}

#[test]
fn nan_outlasts_infinity_and_extreme_moduli_keep_their_order() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let (huge, tiny) = match size_of::<T::Real>() {
            4 => (1e30, 1e-42),
            _ => (1e300, 1e-320),
        };
        let sizes = [-f64::NAN, f64::INFINITY, -2.0 * huge, huge, 2.0 * tiny, tiny, 0.0];
        let matrix = row_of::<T>(&sizes.map(|size| number(size, size)));
        (1..7).try_for_each(|dropped| check_prune(&matrix, (f64::from(dropped) + 0.5) / 7.0))
    }
    for_each_type!(check)
}

#[test]
fn a_fraction_outside_zero_to_one_is_an_error() -> Result<()> {
    let csr = upload(&dense::<f64>((2, 2)))?;
    for (fraction, text) in [(-0.1, "-0.1"), (1.5, "1.5"), (f64::NAN, "NaN")] {
        assert_fails!(csr.prune(fraction), InvalidFraction, text);
    }
    Ok(())
}

#[test]
fn a_fraction_counts_as_it_is_written() -> Result<()> {
    let csr = upload(&dense::<f64>((10, 10)))?;
    for percent in [0, 1, 7, 14, 28, 29, 55, 57, 58, 99, 100] {
        let fraction = percent as f64 / 100.0;
        assert_eq!(csr.prune(fraction)?.nnz(), 100 - percent);
    }
    assert_eq!(csr.prune(0.29_f64.next_down())?.nnz(), 72);
    assert_eq!(upload(&dense::<f64>((7, 7)))?.prune(1.0 / 49.0)?.nnz(), 48);
    Ok(())
}
