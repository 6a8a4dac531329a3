//! Dense vectors and matrices, and a solver's operations on them.

use fastrand::Rng;
use gpusparse::{BlockShape, Complex32, Complex64, DeviceMatrix, DeviceVector, Result, Scalar};

use crate::product::operators;
use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::{WideSum, modulus, number, to_f64};
use crate::support::{assert_fails, for_each_type};

fn sum_of_products<T: Scalar>(pairs: impl IntoIterator<Item = (T, T)>) -> WideSum {
    let mut sum = WideSum::default();
    pairs.into_iter().for_each(|(a, b)| sum.add_product(to_f64(a), to_f64(b)));
    sum
}

pub fn check_vector_operations<T: Scalar>(len: usize) -> Result<()> {
    println!("{len} elements of {}", std::any::type_name::<T>());
    let rng = &mut Rng::with_seed(6);
    let (xs, ys) = (random_values::<T>(rng, len), random_values::<T>(rng, len));
    let (x, y) = (DeviceVector::upload(&xs)?, DeviceVector::upload(&ys)?);
    let (a, b) = (number::<T>(0.3, 1.1), number::<T>(-1.7, 0.6));
    let pairs = || xs.iter().copied().zip(ys.iter().copied());
    let each = |sum: &dyn Fn((T, T)) -> WideSum| pairs().map(sum).collect::<Vec<_>>();

    let mut z = y.clone();
    z.axpby(a, &x, b)?;
    assert_sums(&z.to_vec()?, &each(&|(x, y)| sum_of_products([(a, x), (b, y)])));
    z.assign_product(&x, &y)?;
    assert_sums(&z.to_vec()?, &each(&|pair| sum_of_products([pair])));
    z.copy_from(&x)?;
    z.scale(a)?;
    assert_sums(&z.to_vec()?, &each(&|(x, _)| sum_of_products([(a, x)])));
    z.fill(b)?;
    assert_bits("filled elements", &z.to_vec()?, &vec![b; len]);

    // `z` began as a clone of `y` and took a copy of `x`: both must be as they were.
    let dots = [x.dot(&y)?, x.dotc(&y)?];
    let conjugated = pairs().map(|(x, y)| (x.conjugated(), y));
    assert_sums(&dots, &[sum_of_products(pairs()), sum_of_products(conjugated)]);
    assert_bits("repeated dots", &[x.dot(&y)?, x.dotc(&y)?], &dots);
    let squares = sum_of_products(xs.iter().map(|&x| (x.conjugated(), x)));
    let norm = x.norm()?;
    assert_sums(&[norm * norm], &[squares]);
    Ok(())
}

#[test]
fn vector_operations_are_right_in_every_type_across_groups() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        [0, 1, 53, 129, 4099].into_iter().try_for_each(check_vector_operations::<T>)
    }
    for_each_type!(check)
}

#[test]
fn the_norm_neither_overflows_nor_underflows() -> Result<()> {
    fn check<T: Scalar>(scale: f64) -> Result<()> {
        let mut values = vec![T::zero(); 3000];
        (values[1], values[2999]) = (number(3.0 * scale, 0.0), number(-4.0 * scale, 0.0));
        let norm = modulus(DeviceVector::upload(&values)?.norm()?);
        assert!((norm / scale - 5.0).abs() < 1e-5, "{norm} at scale {scale}");
        Ok(())
    }
    for scale in [2e307, 1e160, 1e-160, 1e-310] {
        check::<f64>(scale)?;
        check::<Complex64>(scale)?;
    }
    for scale in [5e37, 1e20, 1e-24, 1e-39] {
        check::<f32>(scale)?;
        check::<Complex32>(scale)?;
    }
    Ok(())
}

#[test]
fn the_norm_takes_in_zeros_mixed_sizes_infinity_and_nan() -> Result<()> {
    let norm = |values: &[f64]| DeviceVector::upload(values)?.norm();
    assert_eq!(norm(&[0.0, -0.0])?, 0.0);
    assert!((norm(&[1e-300, 1.0, -1e300])? / 1e300 - 1.0).abs() < 1e-15);
    assert_eq!(norm(&[1.0, f64::NEG_INFINITY, f64::INFINITY])?, f64::INFINITY);
    for other in [0.0, 1e-300, 1e300] {
        assert!(norm(&[other, f64::NAN])?.is_nan(), "beside {other}");
    }
    Ok(())
}

#[test]
fn axpby_with_a_factor_of_zero_overwrites_nan() -> Result<()> {
    let mut y = DeviceVector::from(vec![f64::NAN; 2]);
    y.axpby(2.0, &DeviceVector::from(&[1.0, 2.0][..]), 0.0)?;
    assert_eq!(y.to_vec()?, [2.0, 4.0]);
    Ok(())
}

#[test]
fn a_vector_may_be_combined_with_its_own_clone() -> Result<()> {
    let mut x = DeviceVector::upload(&[1.0, 2.0])?;
    x.axpby(2.0, &x.clone(), 1.0)?;
    x.assign_product(&x.clone(), &x.clone())?;
    assert_eq!(x.to_vec()?, [9.0, 36.0]);
    Ok(())
}

#[test]
fn zeros_are_zeros_in_reused_memory() -> Result<()> {
    drop(DeviceVector::upload(&[f64::NAN; 300])?);
    let vector = DeviceVector::<f64>::zeros(300)?;
    assert_eq!((vector.len(), vector.is_empty()), (300, false));
    let mut host = [1.0; 300];
    vector.download(&mut host)?;
    assert_bits("elements", &host, &[0.0; 300]);
    DeviceMatrix::upload((20, 15), &[2.0; 300])?.download(&mut host)?;
    assert_bits("elements", &host, &[2.0; 300]);
    assert_bits("elements", &DeviceMatrix::<f64>::zeros((20, 15))?.to_vec()?, &[0.0; 300]);
    Ok(())
}

#[test]
fn mismatched_or_impossible_sizes_are_errors() -> Result<()> {
    let (mut two, three) = (DeviceVector::upload(&[1.0, 2.0])?, DeviceVector::zeros(3)?);
    assert_fails!(two.dot(&three), SizeMismatch, "2", "3");
    assert_fails!(two.dotc(&three), SizeMismatch);
    assert_fails!(two.axpby(1.0, &three, 1.0), SizeMismatch);
    assert_fails!(two.copy_from(&three), SizeMismatch);
    assert_fails!(two.assign_product(&three, &two.clone()), SizeMismatch);
    assert_fails!(two.assign_product(&two.clone(), &three), SizeMismatch);
    assert_fails!(two.download(&mut [0.0; 3]), SizeMismatch);
    assert_eq!(two.to_vec()?, [1.0, 2.0]);
    assert_fails!(DeviceMatrix::upload((2, 2), &[1.0; 3]), SizeMismatch);
    assert_fails!(DeviceVector::<f64>::zeros(1 << 61), OutOfMemory);
    assert!(DeviceMatrix::<f64>::zeros((1 << 32, 1 << 32)).is_err());
    Ok(())
}

#[test]
fn the_diagonal_of_every_named_matrix_is_the_same_in_every_format() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| {
        let mut expected = vec![0.0; matrix.shape.0.min(matrix.shape.1)];
        for (row, _, value) in matrix.filter(|entry| entry.0 == entry.1).entries {
            expected[row] = value;
        }
        let csr = upload(matrix)?;
        for operator in operators(&csr, (3, 2).into(), 2)? {
            assert_bits("diagonal", &operator.diagonal()?.to_vec()?, &expected);
        }
        let by_columns = csr.to_gebsr_with(BlockShape::new(2, 5).col_major())?;
        assert_bits("diagonal", &by_columns.diagonal()?.to_vec()?, &expected);
        Ok(())
    })
}

#[test]
fn coefficients_may_come_from_the_device() -> Result<()> {
    use gpusparse::algebra::Coefficient;
    fn check<T: Scalar>() -> Result<()> {
        let numbers =
            |values: [f64; 2]| DeviceVector::<T>::upload(&values.map(|it| T::from(T::real(it))));
        let (x, mut y) = (numbers([0.0, 4.0])?, numbers([1.0, 2.0])?);
        let (norm, dot) = (x.norm_on_device()?, x.dotc_on_device(&y)?);
        assert_eq!([norm.get()?, dot.get()?], [T::from(x.norm()?), x.dotc(&y)?]);
        y.axpby_with(-Coefficient::ratio(&dot, &norm), &x, Coefficient::of(&norm))?;
        assert_eq!(y.to_vec()?, numbers([4.0, 0.0])?.to_vec()?);
        y.scale_with(Coefficient::inverse(&dot))?;
        assert_eq!(y.to_vec()?, numbers([0.5, 0.0])?.to_vec()?);
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn thin_matrices_transpose() -> Result<()> {
    for shape in [(1, 2100), (2100, 1), (3, 700), (700, 2), (17, 70)] {
        let elements: Vec<f32> = (0..shape.0 * shape.1).map(|k| k as f32).collect();
        let expected: Vec<f32> =
            (0..elements.len()).map(|k| elements[k % shape.0 * shape.1 + k / shape.0]).collect();
        assert_eq!(DeviceMatrix::upload(shape, &elements)?.transpose()?.to_vec()?, expected);
    }
    Ok(())
}
