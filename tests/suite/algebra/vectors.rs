//! The arithmetic and the parts of vectors and dense matrices.

use fastrand::Rng;
use gpusparse::{Complex64, DeviceMatrix, DeviceVector, Result, Scalar};

use crate::support::catalogue::numbers;
use crate::support::checks::*;
use crate::support::reference::{WideSum, modulus, number, to_f64};
use crate::support::{assert_fails, for_each_type};

#[track_caller]
fn assert_close<T: Scalar>(
    actual: &DeviceVector<T>,
    expected: impl Iterator<Item = T>,
) -> Result<()> {
    let (epsilon, expected): (f64, Vec<T>) =
        (<T::Real as num_traits::Float>::epsilon().into(), expected.collect());
    assert_eq!(actual.len(), expected.len());
    for (found, exact) in actual.to_vec()?.into_iter().zip(expected) {
        assert!(modulus(found - exact) <= 8.0 * epsilon * modulus(exact), "{found} for {exact}");
    }
    Ok(())
}

#[test]
fn elementwise_functions_work_into_a_new_vector_and_in_place() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let rng = &mut Rng::with_seed(1);
        let (a, b) = (random_values::<T>(rng, 1100), random_values::<T>(rng, 1100));
        let (x, y, pairs) =
            (DeviceVector::upload(&a)?, DeviceVector::upload(&b)?, || a.iter().zip(&b));
        assert_close(&(&x + &y), pairs().map(|(&a, &b)| a + b))?;
        assert_close(&(&x - &y), pairs().map(|(&a, &b)| a - b))?;
        assert_close(&(&-&x / b[0]), a.iter().map(|&a| -a / b[0]))?;
        assert_close(&x.mul_elementwise(&y)?, pairs().map(|(&a, &b)| a * b))?;
        assert_close(&x.div_elementwise(&y)?, pairs().map(|(&a, &b)| a / b))?;
        assert_close(&x.reciprocal()?, a.iter().map(|&a| T::one() / a))?;
        assert_close(&x.conjugate()?, a.iter().map(|a| a.conjugated()))?;
        assert_close(&x.modulus()?, a.iter().map(|a| a.modulus()))?;
        let signed = |a: &T| if a.re_im().0 < T::real(0.0) { -*a } else { *a };
        assert_close(&x.mul_elementwise(&x)?.sqrt()?, a.iter().map(signed))?;

        let mut z = x.clone();
        z += &y;
        z.mul_elementwise_in_place(&y)?;
        z.div_elementwise_in_place(&x)?;
        z.reciprocal_in_place()?;
        z.conjugate_in_place()?;
        z.modulus_in_place()?;
        z.sqrt_in_place()?;
        let anew = (&x + &y)
            .mul_elementwise(&y)?
            .div_elementwise(&x)?
            .reciprocal()?
            .conjugate()?
            .modulus()?;
        assert_close(&z, anew.sqrt()?.cast::<T>()?.to_vec()?.into_iter())?;
        assert_bits("the original", &x.to_vec()?, &a);
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn complex_roots_and_quotients_hold_at_the_extremes() -> Result<()> {
    let z = |re, im| Complex64::new(re, im);
    let roots = DeviceVector::upload(&[z(-4.0, 0.0), z(-4.0, -0.0), z(0.0, 0.0), z(3e300, 4e300)])?
        .sqrt()?;
    assert_close(&roots, [z(0.0, 2.0), z(0.0, -2.0), z(0.0, 0.0), z(2e150, 1e150)].into_iter())?;
    let extremes = DeviceVector::upload(&[z(1e300, 2e300), z(2e-300, -1e-300)])?;
    assert_close(&extremes.div_elementwise(&extremes)?, [Complex64::ONE; 2].into_iter())
}

#[test]
fn sums_norms_and_extremes_see_every_element() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let mut values: Vec<T> = vec![number(-3.0, 4.0); 5000];
        values[4321] = number(-30.0, 40.0);
        let (x, size) = (DeviceVector::upload(&values)?, modulus(values[0]));
        assert_eq!(x.sum()?, number(-3.0 * 5009.0, 4.0 * 5009.0));
        assert_eq!([x.norm_1()?.into(), x.norm_inf()?.into()], [5009.0 * size, 10.0 * size]);
        Ok(())
    }
    for_each_type!(check)?;
    let mut x = DeviceVector::upload(&[-5.0_f32; 3000])?;
    x.set(2999, -7.0)?;
    assert_eq!([x.max()?, x.min()?], [Some(-5.0), Some(-7.0)]);
    x.set(1500, f32::NAN)?;
    assert!([x.max()?.unwrap(), x.min()?.unwrap(), x.norm_inf()?].iter().all(|it| it.is_nan()));
    let empty = DeviceVector::<f64>::zeros(0)?;
    assert_eq!((empty.max()?, empty.sum()?, empty.norm_inf()?), (None, 0.0, 0.0));
    Ok(())
}

#[test]
fn elements_move_by_lists_and_ranges_and_the_last_of_a_repeat_wins() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let rng = &mut Rng::with_seed(2);
        let (mut host, new) = (random_values::<T>(rng, 900), random_values::<T>(rng, 2500));
        let indices: Vec<u32> = (0..2500).map(|_| rng.u32(..700)).collect();
        let mut x = DeviceVector::zeros(900)?;
        x.copy_from_slice(&host)?;
        assert_eq!(
            x.gather(&indices)?.to_vec()?,
            indices.iter().map(|&i| host[i as usize]).collect::<Vec<_>>()
        );
        x.scatter(&indices, &DeviceVector::upload(&new)?)?;
        indices.iter().zip(new).for_each(|(&i, value)| host[i as usize] = value);
        x.set_range(1..6, &x.range(895..)?)?;
        host.copy_within(895.., 1);
        assert_eq!((x.to_vec()?, x.get(3)?), (host.clone(), host[3]));
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn places_outside_a_vector_are_errors_that_change_nothing() -> Result<()> {
    let (mut x, one) = (DeviceVector::upload(&[1.0, 2.0])?, DeviceVector::zeros(1)?);
    assert_fails!(x.gather(&[0, -1]), IndexOutOfRange, "element -1");
    assert_fails!(x.scatter(&[2], &one), IndexOutOfRange, "element 2", "there are 2");
    assert_fails!(x.scatter(&[0, 1], &one), SizeMismatch);
    assert_fails!(x.set(2, 0.0), IndexOutOfRange);
    assert_fails!(x.range(1..3), InvalidRange, "1..3");
    assert_fails!(x.set_range(.., &one), SizeMismatch);
    assert_fails!(x.copy_from_slice(&[0.0]), SizeMismatch);
    assert_fails!(x.div_elementwise_in_place(&one), SizeMismatch);
    assert!(x == DeviceVector::upload(&[1.0, 2.0])? && x != one);
    Ok(())
}

#[test]
fn a_dense_matrix_gives_and_takes_its_rows_and_columns() -> Result<()> {
    let mut m = DeviceMatrix::zeros((3, 2))?;
    m.copy_from_slice(&numbers("1 2 3 4 5 6"))?;
    let columns = m.columns()?;
    assert_eq!(
        [m.column(1)?.to_vec()?, columns[0].to_vec()?, m.row(1)?.to_vec()?],
        ["2 4 6", "1 3 5", "3 4"].map(numbers)
    );
    let swapped = DeviceMatrix::from_columns(&[&columns[1], &columns[0]])?;
    m.set_column(0, &columns[1])?;
    m -= &(&swapped * 2.0);
    assert_eq!(m.to_vec()?, numbers("-2 0 -4 -2 -6 -4"));
    assert_fails!(m.column(2), IndexOutOfRange, "column 2");
    assert_fails!(m.set_column(0, &m.row(0)?), SizeMismatch);
    assert_fails!(m.axpby(1.0, &swapped.transpose()?, 1.0), ShapeMismatch, "3x2", "2x3");
    assert_fails!(m.adjoint_mul(&swapped.transpose()?), ShapeMismatch);
    assert_fails!(m.mul_vec(&columns[0]), SizeMismatch);
    assert_fails!(DeviceMatrix::<f64>::from_columns(&[]), NoOperand);
    Ok(())
}

#[test]
fn dense_matrices_of_any_shape_multiply_vectors_and_their_own_columns() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for (rows, cols) in [(0, 3), (3, 0), (1, 1), (2500, 1), (2300, 5), (70, 17), (2, 2100)] {
            println!("{rows}x{cols}");
            let rng = &mut Rng::with_seed(3);
            let (a, x, y) = (
                random_values::<T>(rng, rows * cols),
                random_values::<T>(rng, cols),
                random_values::<T>(rng, rows),
            );
            let sum = |len: usize, term: &dyn Fn(usize) -> (T, T)| {
                let mut sum = WideSum::default();
                (0..len)
                    .map(term)
                    .for_each(|(left, right)| sum.add_product(to_f64(left), to_f64(right)));
                sum
            };
            let m = DeviceMatrix::upload((rows, cols), &a)?;
            let products: Vec<_> =
                (0..rows).map(|i| sum(cols, &|j| (a[i * cols + j], x[j]))).collect();
            assert_sums(&(&m * &DeviceVector::upload(&x)?).to_vec()?, &products);
            let with = |j: usize, other: &dyn Fn(usize) -> T| {
                sum(rows, &|i| (a[i * cols + j].conjugated(), other(i)))
            };
            let inner: Vec<_> = (0..cols).map(|j| with(j, &|i| y[i])).collect();
            assert_sums(&m.adjoint_mul_vec(&DeviceVector::upload(&y)?)?.to_vec()?, &inner);
            if cols < 100 {
                let gram: Vec<_> =
                    (0..cols * cols).map(|k| with(k / cols, &|i| a[i * cols + k % cols])).collect();
                assert_sums(&m.gram()?.to_vec()?, &gram);
            }
        }
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn debug_shows_the_first_values() -> Result<()> {
    assert!(format!("{:?}", DeviceVector::upload(&[1.5, 2.0])?).ends_with("values: [1.5, 2.0] }"));
    let matrix = DeviceMatrix::upload((4, 2), &numbers("1 2 3 4 5 6 7 8"))?;
    assert!(format!("{matrix:?}").ends_with("values: [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, ..] }"));
    Ok(())
}

#[test]
fn signs_and_elementwise_extremes_keep_nan() -> Result<()> {
    let x = DeviceVector::upload(&[-2.0, 0.0, -0.0, f64::NEG_INFINITY, f64::NAN, 1.0])?;
    let y = DeviceVector::upload(&[1.0, -1.0, 3.0, 4.0, 5.0, f64::NAN])?;
    let shown = |vector: DeviceVector<f64>| vector.to_vec().map(|it| format!("{it:?}"));
    assert_eq!(shown(x.signs()?)?, "[-1.0, 1.0, -1.0, -1.0, NaN, 1.0]");
    assert_eq!(shown(x.min_elementwise(&y)?)?, "[-2.0, -1.0, -0.0, -inf, NaN, NaN]");
    assert_eq!(shown(x.max_elementwise(&y)?)?, "[1.0, 0.0, 3.0, 4.0, NaN, NaN]");
    Ok(())
}
