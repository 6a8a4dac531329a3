//! Sums along rows and columns, and the norms that they give.

use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceVector};
use crate::kernels::algebra::row_sums as kernel;
use crate::product::{Multiply, Product, Rows, Spans, multiply};
use crate::scalar::Scalar;

/// A product that reads no `x`.
struct RowSums<'a, T> {
    csr: &'a DeviceCsr<T>,
    of_moduli: bool,
}

impl<T: Scalar> Multiply<T> for RowSums<'_, T> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()> {
        let (DeviceCsr { pattern, values }, update) = (self.csr, product.update());
        // SAFETY: the cuts are this pattern's, and each span has its carries.
        Rows::of_entries(pattern, values).multiply_with(
            product,
            |Spans { launch, cuts, dense, carries, .. }| unsafe {
                kernel::sum_rows(
                    launch,
                    pattern,
                    values,
                    self.of_moduli,
                    cuts,
                    dense,
                    update,
                    carries.sums,
                )
            },
        )
    }
}

/// Each method has the same bits on every run on one device, and may fail with
/// [`Error::OutOfMemory`](crate::Error::OutOfMemory). Those along columns cost a transpose.
///
/// ```
/// use gpusparse::DeviceCsr;
///
/// let a = DeviceCsr::from_triplets((2, 2), &[0, 0, 1], &[0, 1, 1], &[1.0, -2.0, 4.0])?;
/// assert_eq!(a.row_sums()?.to_vec()?, [-1.0, 4.0]);
/// assert_eq!((a.norm_1()?, a.norm_inf()?), (6.0, 4.0));
/// # Ok::<(), gpusparse::Error>(())
/// ```
impl<T: Scalar> DeviceCsr<T> {
    /// The sum of each row.
    pub fn row_sums(&self) -> Result<DeviceVector<T>> {
        self.sum_rows(false)
    }

    /// The sum of each column.
    pub fn col_sums(&self) -> Result<DeviceVector<T>> {
        self.transpose()?.row_sums()
    }

    /// The 1-norm: the largest sum of moduli in a column.
    pub fn norm_1(&self) -> Result<T::Real> {
        self.transpose()?.norm_inf()
    }

    /// The infinity norm: the largest sum of moduli in a row.
    pub fn norm_inf(&self) -> Result<T::Real> {
        self.sum_rows(true)?.norm_inf()
    }

    pub(crate) fn sum_rows(&self, of_moduli: bool) -> Result<DeviceVector<T>> {
        let stream = self.begin("row_sums")?;
        let no_x = DeviceVector::unset(self.device(), 0)?;
        let mut sums = DeviceVector::unset(self.device(), self.shape().0)?;
        let matrix = RowSums { csr: self, of_moduli };
        multiply(
            stream,
            (&matrix, self.shape()),
            1,
            (T::one(), &no_x),
            (T::zero(), &mut sums),
            None,
        )?;
        Ok(sums)
    }
}
