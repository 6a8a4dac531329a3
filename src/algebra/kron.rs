//! The Kronecker product.

use crate::error::Result;
use crate::formats::{DeviceCsr, Offsets, check_shape};
use crate::kernels::algebra::kron as kernel;
use crate::primitives::{Divisor, Outline, TILE};
use crate::runtime::Buffer;
use crate::scalar::Scalar;

impl<T: Scalar> DeviceCsr<T> {
    /// The Kronecker product: a copy of `other` for each entry of this matrix, times that entry.
    ///
    /// ```
    /// use gpusparse::DeviceCsr;
    ///
    /// let row = DeviceCsr::from_triplets((1, 2), &[0, 0], &[0, 1], &[1.0, 10.0])?;
    /// assert_eq!(row.kron(&row)?.to_sprs()?.data(), [1.0, 10.0, 10.0, 100.0]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::ShapeTooLarge`](crate::Error::ShapeTooLarge),
    /// [`Error::DeviceMismatch`](crate::Error::DeviceMismatch) and
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn kron(&self, other: &Self) -> Result<Self> {
        let (stream, a, b) = (self.begin("kron")?, &self.pattern, &other.pattern);
        self.device().check_same(other.device())?;
        let shape = (a.shape.0 * b.shape.0, a.shape.1 * b.shape.1);
        check_shape("matrix", shape)?;
        let mut values = Buffer::grid(stream, a.entries(), b.entries())?;
        let (entries, b_rows) = (values.len(), Divisor::new(b.rows().max(1)));
        let (mut indices, mut offsets) =
            (Buffer::new(stream, entries)?, Offsets::new(stream, shape.0 + 1, entries)?);
        // SAFETY: there is room for each pair of rows, and for each pair of entries, which come in
        // order.
        unsafe {
            kernel::kron_offsets::<T>(stream.tiles(shape.0 + 1), a, b, b_rows, &mut offsets)?;
            let outline = Outline { shape, offsets: offsets.into(), entries };
            let (launch, tile_rows) = (stream.tiles(entries), outline.rows_at_every(stream, TILE)?);
            kernel::kron_entries(
                launch,
                a,
                &self.values,
                b,
                &other.values,
                b_rows,
                outline.view(),
                &tile_rows,
                &mut indices,
                &mut values,
            )?;
            Ok(Self::new(outline.with_indices(indices), values))
        }
    }
}
