//! Dividing by a level's matrix. `kernels/precondition/multigrid/scaling.hip` says how.

use super::OPERATION;
use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceVector};
use crate::kernels::precondition::multigrid::rounding::round_scaled;
use crate::kernels::precondition::multigrid::scaling::{self as kernel, MOST_DENSE_ROWS};
use crate::precondition::pivots::bad_pivot;
use crate::primitives::{Divisor, first_fault};
use crate::ranks::{Part, Ranks};
use crate::runtime::{Buffer, Stream, Variable};
use crate::scalar::Scalar;

/// What a level's rows are divided by. That bounds its spectrum by 1, which spares estimating it,
/// and makes its values fit single precision.
pub(super) struct Scaling<T> {
    divisors: DeviceVector<T>,
    pub(super) inverses: DeviceVector<T>,
    bulks: DeviceVector<T>,
}

impl<T: Scalar> Scaling<T> {
    /// Fails for a row that is not finite, or has a diagonal of 0 among other entries.
    pub(super) fn of_finest(stream: Stream, a: &DeviceCsr<T>) -> Result<Self> {
        let sums = a.sum_rows(true)?;
        let (scaling, bad) = Self::new(stream, a, &sums, sums.clone())?;
        let Some(row) = first_fault(bad.get(stream)?) else { return Ok(scaling) };
        let sum = sums.get(row)?;
        let is_finite = Into::<f64>::into(sum.modulus()).is_finite();
        Err(bad_pivot(OPERATION, row, if is_finite { a.diagonal()?.get(row)? } else { sum }))
    }

    /// That of the next level, whose matrix is `coarse`, and to which `r` restricts.
    pub(super) fn next(&self, stream: Stream, r: &Part<T>, coarse: &DeviceCsr<T>) -> Result<Self> {
        let mut moduli = r.csr.values();
        moduli.modulus_in_place()?;
        let bulks = r.csr.with_values(&moduli)?.mul_vec(&r.extended(&self.bulks)?)?;
        Ok(Self::new(stream, coarse, &coarse.sum_rows(true)?, bulks)?.0)
    }

    fn new(
        stream: Stream,
        a: &DeviceCsr<T>,
        sums: &DeviceVector<T>,
        bulks: DeviceVector<T>,
    ) -> Result<(Self, Variable<u64>)> {
        let (rows, diagonal, mut bad) = (sums.len(), a.diagonal()?, Variable::zero(stream)?);
        assert_eq!([diagonal.len(), bulks.len()], [rows; 2]);
        let (mut divisors, mut inverses) = (Buffer::new(stream, rows)?, Buffer::new(stream, rows)?);
        // SAFETY: the tiles cover every array.
        unsafe {
            kernel::find_divisors(
                stream.tiles(rows),
                &diagonal.values,
                &sums.values,
                &bulks.values,
                rows,
                &mut divisors,
                &mut inverses,
                &mut bad,
            )
        }?;
        let [divisors, inverses] = [divisors, inverses].map(DeviceVector::new);
        Ok((Self { divisors, inverses, bulks }, bad))
    }

    /// That of the whole matrix, on every rank.
    pub(super) fn whole(&self, ranks: Ranks) -> Result<Self> {
        Ok(Self {
            divisors: ranks.concatenate(&self.divisors)?,
            inverses: ranks.concatenate(&self.inverses)?,
            bulks: ranks.concatenate(&self.bulks)?,
        })
    }

    /// The level's matrix for its cycle. No value is above 1.
    pub(super) fn of_matrix(&self, stream: Stream, a: &Part<T>) -> Result<Part<T::Single>> {
        rounded(stream, a, Some(&self.inverses), None)
    }

    /// A restriction for the cycle, from residuals that are divided as this level's rows, to those
    /// of the `next`. Since rounding errors are never divided by, its values fit.
    pub(super) fn of_restriction(
        &self,
        stream: Stream,
        r: &Part<T>,
        next: &Self,
    ) -> Result<Part<T::Single>> {
        rounded(stream, r, Some(&next.inverses), Some(&r.extended(&self.divisors)?))
    }

    /// The inverse of a small matrix, once its rows are divided. A singular one gets a generalised
    /// inverse.
    pub(super) fn invert(&self, stream: Stream, a: &DeviceCsr<T>) -> Result<DeviceCsr<T>> {
        let mut divided = a.clone();
        divided.scale_rows(&self.inverses)?;
        let (mut dense, side) = (divided.to_dense()?, self.bulks.len());
        assert!(side <= MOST_DENSE_ROWS && a.shape() == (side, side));
        let (launch, side) = (stream.groups(side.min(1)), Divisor::new(side.max(1)));
        // SAFETY: the matrix is square, fits the kernel's lines, and has both numbers for each row.
        Buffer::change(&mut dense.elements.values, stream, true, |matrix| unsafe {
            kernel::invert_dense(launch, side, &self.bulks.values, &self.inverses.values, matrix)
        })?;
        DeviceCsr::from_dense(&dense)
    }
}

/// In single precision, with its rows and columns times any factors.
pub(super) fn rounded<T: Scalar>(
    stream: Stream,
    part: &Part<T>,
    of_rows: Option<&DeviceVector<T>>,
    of_cols: Option<&DeviceVector<T>>,
) -> Result<Part<T::Single>> {
    let DeviceCsr { pattern, values } = &part.csr;
    let [of_rows, of_cols] =
        [(of_rows, pattern.shape.0), (of_cols, pattern.shape.1)].map(|(factors, len)| {
            factors.inspect(|it| assert_eq!(it.len(), len)).map(|it| &*it.values)
        });
    let (mut singles, tile_rows) = (Buffer::new(stream, values.len())?, pattern.tile_rows(stream)?);
    let launch = stream.tiles(values.len());
    // SAFETY: the tiles cover the entries, and the factors the rows and columns.
    unsafe { round_scaled(launch, pattern, &tile_rows, values, of_rows, of_cols, &mut singles) }?;
    Ok(part.with(DeviceCsr::new(pattern.clone(), singles)))
}
