//! Sums, products, selections and the rest of the algebra, each against its definition.

mod build;
mod constrain;
mod entries;
pub mod product;
pub mod select;
mod stack;
pub mod sum;
mod vectors;

use gpusparse::Scalar;

use crate::support::reference::{Matrix, number, to_f64};

/// The same pattern with small whole numbers, whose sums and products are exact in any order.
pub fn whole<T: Scalar>(matrix: &Matrix<T>) -> Matrix<T> {
    // Adding 0 turns -0 into 0.
    let round = |part: f64| (4.0 * part).round() + 0.0;
    matrix.map(|value| number(round(to_f64(value).0), round(to_f64(value).1)))
}

/// Like `assert_csr`, but takes -0 for 0.
#[track_caller]
pub fn assert_same<T: Scalar>(
    actual: &gpusparse::DeviceCsr<T>,
    expected: &Matrix<T>,
) -> gpusparse::Result<()> {
    let mut values = actual.values();
    values.shift(T::zero())?;
    crate::support::checks::assert_csr(
        &actual.with_values(&values)?,
        &expected.map(|value| value + T::zero()),
    )
}
