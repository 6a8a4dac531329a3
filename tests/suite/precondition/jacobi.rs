//! The inverse of the diagonal.

use gpusparse::precondition::Jacobi;
use gpusparse::{Complex64, DeviceCsr, Operator, Result, Scalar};

use super::reference::{substitute, widened};
use super::*;
use crate::support::checks::upload;
use crate::support::{assert_fails, for_each_type};

#[test]
fn every_format_is_divided_by_its_diagonal() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let matrix = dominant(&banded::<T>(1100, &[-2, 1]));
        let (a, b) = (upload(&matrix)?, right_side(1100));
        let expected = substitute(&widened(&matrix.filter(|it| it.0 == it.1)), &b);
        for format in [&a as &dyn Operator<T>, &a.to_gebsr_with((2, 3))?, &a.to_hyb(1)?] {
            assert_close("z", &image(&Jacobi::new(format)?, &b)?, &expected);
        }
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn errors_name_the_first_row_and_leave_the_old_diagonal() -> Result<()> {
    let matrix = |text| upload(&parse(text));
    assert_fails!(Jacobi::new(&matrix("1 2")?), NotSquare, "Jacobi", "1x2");
    let complex = DeviceCsr::from_triplets((1, 1), &[0], &[0], &[Complex64::new(f64::NAN, -2.5)])?;
    assert_fails!(Jacobi::new(&complex), BadPivot, "of NaN-2.5i in row 0");

    let mut jacobi = Jacobi::new(&matrix("1 0; 0 1")?)?;
    jacobi.refresh(&matrix("2 1; 1 4")?)?;
    assert_fails!(jacobi.refresh(&matrix("0 1; 1 0")?), BadPivot, "Jacobi", "of 0 in row 0");
    assert_fails!(jacobi.refresh(&matrix("1 0; 0 inf")?), BadPivot, "of inf in row 1");
    assert_fails!(jacobi.refresh(&matrix("1 0; 0 1e-320")?), BadPivot, "of 1e-320 in row 1");
    assert_fails!(jacobi.refresh(&matrix("1")?), PatternMismatch, "1x1", "2x2");
    assert_eq!(image(&jacobi, &[1.0, 1.0])?, [0.5, 0.25]);
    Ok(())
}
