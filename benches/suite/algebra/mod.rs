//! The cases that make a matrix from others, and their operands.

mod set;

use gpusparse::{DeviceCsr, Scalar};

use crate::cusparse::Outcome;
use crate::generate::from_rows;
use crate::input::Input;

pub use set::{ON_ENTRIES, workloads};

#[derive(Clone, Copy, PartialEq)]
pub enum Algebra {
    Product(Factors),
    PlannedProduct(Factors),
    /// With the matrix moved one column to the right.
    Sum,
    PlannedSum,
    SumOnOnePattern,
    /// With the moved matrix too.
    Elementwise,
    Scale,
    ScaleRows,
    ScaleCols,
    RowSums,
    /// The middle half of the rows and of the columns.
    Submatrix,
    Triangle,
    Vstack,
    Hstack,
    /// With a row of two entries.
    Kron,
    /// Rows and columns in random order, which is the same for both if they are equally many.
    Permute,
    FromDense,
    ToDense,
}

/// Of a product, where `A` is the input.
#[derive(Clone, Copy, PartialEq)]
pub enum Factors {
    Square,
    /// `A * P`, where `P` is `A` times the indicator of its grid's 3x3x3 cubes, as in multigrid.
    Prolong,
    /// `P^T * (A * P)`.
    Restrict,
    /// A tridiagonal matrix, which fits any shape, times `A`.
    BandOnLeft,
    BandOnRight,
}

impl Algebra {
    /// The operation and the variant.
    pub fn id(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Product(factors) => ("mul_sparse", factors.name()),
            Self::PlannedProduct(factors) => ("mul_planned", factors.name()),
            Self::Sum => ("sum", None),
            Self::PlannedSum => ("sum_planned", None),
            Self::SumOnOnePattern => ("sum_one_pattern", None),
            Self::Elementwise => ("mul_elementwise", None),
            Self::Scale => ("scale", None),
            Self::ScaleRows => ("scale_lines", Some("rows")),
            Self::ScaleCols => ("scale_lines", Some("cols")),
            Self::RowSums => ("row_sums", None),
            Self::Submatrix => ("submatrix", None),
            Self::Triangle => ("triangle", None),
            Self::Vstack => ("stack", Some("v")),
            Self::Hstack => ("stack", Some("h")),
            Self::Kron => ("kron", None),
            Self::Permute => ("permute", None),
            Self::FromDense => ("from_dense", None),
            Self::ToDense => ("to_dense", None),
        }
    }
}

impl Factors {
    fn name(self) -> Option<&'static str> {
        match self {
            Self::Square => None,
            Self::Prolong => Some("AP"),
            Self::Restrict => Some("RAP"),
            Self::BandOnLeft => Some("band-left"),
            Self::BandOnRight => Some("band-right"),
        }
    }

    pub fn of<T: Scalar>(self, input: &Input<T>) -> Outcome<[DeviceCsr<T>; 2]> {
        let (a, (rows, cols)) = (input.csr.clone(), input.csr.shape());
        Ok(match self {
            Self::Square => [a.clone(), a],
            Self::Prolong => [a.clone(), a.mul_sparse(&cubes(rows)?)?],
            Self::Restrict => {
                let [a, p] = Self::Prolong.of(input)?;
                [p.transpose()?, a.mul_sparse(&p)?]
            }
            Self::BandOnLeft => [tridiagonal(rows)?, a],
            Self::BandOnRight => [a, tridiagonal(cols)?],
        })
    }
}

fn cubes<T: Scalar>(points: usize) -> Outcome<DeviceCsr<T>> {
    let side = (points as f64).cbrt().round() as usize;
    let coarse = side.div_ceil(3);
    let indicator = from_rows::<T>((points, coarse.pow(3)), |point, columns| {
        let [x, y, z] = [point % side, point / side % side, point / (side * side)].map(|it| it / 3);
        columns.push((z * coarse + y) * coarse + x);
    });
    Ok(DeviceCsr::upload(&indicator?)?)
}

fn tridiagonal<T: Scalar>(side: usize) -> Outcome<DeviceCsr<T>> {
    let band = from_rows::<T>((side, side), |row, columns| {
        columns.extend(row.saturating_sub(1)..side.min(row + 2));
    });
    Ok(DeviceCsr::upload(&band?)?)
}

/// One column to the right. The last column goes to the first.
pub fn moved<T: Scalar>(a: &DeviceCsr<T>) -> Outcome<DeviceCsr<T>> {
    let last = a.shape().1 - 1;
    Ok(DeviceCsr::hstack(&[&a.submatrix(.., last..)?, &a.submatrix(.., ..last)?])?)
}
