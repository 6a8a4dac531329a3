//! New values in the same pattern.

use std::sync::{Arc, Weak};

use crate::error::{Mismatch, Result};
use crate::formats::{BlockShape, DeviceCsr, DeviceGebsr, DeviceHyb, Pattern, Shape};
use crate::kernels::convert::refresh as kernel;
use crate::runtime::{Buffer, Stream, ViewMut};
use crate::scalar::Scalar;

impl<T: Scalar> DeviceCsr<T> {
    /// Takes the values of `csr`, whose entries must all be in this matrix's pattern. An entry that
    /// `csr` lacks becomes 0. Clones of this matrix keep the old values.
    ///
    /// ```
    /// use gpusparse::DeviceCsr;
    ///
    /// let mut a = DeviceCsr::from_triplets((1, 3), &[0, 0], &[0, 2], &[1.0, 2.0])?;
    /// a.refresh(&DeviceCsr::from_triplets((1, 3), &[0], &[2], &[7.0])?)?;
    /// assert_eq!(a.to_sprs()?.data(), [0.0, 7.0]);
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::PatternMismatch`](crate::Error::PatternMismatch), which names the first entry that
    /// has no place, and [`Error::DeviceMismatch`](crate::Error::DeviceMismatch). They leave the
    /// matrix as it was.
    pub fn refresh(&mut self, csr: &Self) -> Result<()> {
        self.values = csr.values_in(self.begin("refresh")?, &self.pattern)?;
        Ok(())
    }

    /// The values at their places in `stored`, and 0 at the others.
    pub(crate) fn values_in(&self, stream: Stream, stored: &Pattern) -> Result<Arc<Buffer<T>>> {
        self.check_like(stream, stored.shape)?;
        if stored.equals(stream, &self.pattern)? {
            return Ok(self.values.clone());
        }
        let mut values = Buffer::zeros(stream, stored.entries())?;
        self.place_in(stream, stored, BlockShape::SINGLE, values.view_mut())?;
        Ok(values.into())
    }

    /// Whether this matrix has the very pattern that `source` names.
    pub(crate) fn has_pattern(&self, source: &Weak<Pattern>) -> bool {
        std::ptr::eq(source.as_ptr(), &*self.pattern)
    }

    pub(crate) fn check_like(&self, stream: Stream, expected: Shape) -> Result<()> {
        stream.device().check_same(self.device())?;
        let found = self.shape();
        if found == expected { Ok(()) } else { Err(Mismatch::Shape { expected, found }.into()) }
    }

    /// Fails unless each entry is in one of the `stored` blocks. `placed` may be null.
    fn place_in(
        &self,
        stream: Stream,
        stored: &Pattern,
        block: BlockShape,
        placed: ViewMut<'_, T>,
    ) -> Result<()> {
        assert!(
            stored.shape == block.grid(self.shape())
                && [0, stored.entries()].contains(&placed.len())
        );
        let (csr, launch) = (&self.pattern, stream.tiles(self.nnz()));
        let tile_rows = csr.tile_rows(stream)?;
        // SAFETY: the blocks cover this shape, and each has a place if there are any.
        let outside: u64 = stream.read_back(|outside| unsafe {
            kernel::place_entries(
                launch,
                csr,
                &tile_rows,
                &self.values,
                stored,
                block.into(),
                placed,
                outside,
            )
        })?;
        let (row, col) = ((!outside >> 32) as usize, !outside as u32 as usize);
        if outside == 0 { Ok(()) } else { Err(Mismatch::Entry { row, col }.into()) }
    }
}

impl<T: Scalar> DeviceGebsr<T> {
    /// Takes the values of `csr`, whose entries must all lie in this matrix's blocks. The other
    /// elements become 0. Clones of this matrix keep the old values.
    ///
    /// From the pattern of the last conversion or refresh, only values move, and nothing waits.
    ///
    /// # Errors
    /// As [`DeviceCsr::refresh`].
    pub fn refresh(&mut self, csr: &DeviceCsr<T>) -> Result<()> {
        let (stream, pattern) = (self.begin("refresh")?, &*self.pattern);
        csr.check_like(stream, pattern.shape)?;
        if pattern.block.size() == 1 {
            self.values = csr.values_in(stream, &pattern.blocks)?;
            return Ok(());
        }
        if !csr.has_pattern(&self.source) {
            csr.place_in(stream, &pattern.blocks, pattern.block, ViewMut::default())?;
        }
        // SAFETY: every entry is in one of the blocks.
        Buffer::change(&mut self.values, stream, false, |values| unsafe {
            csr.fill(stream, pattern, values)
        })?;
        self.source = Arc::downgrade(&csr.pattern);
        Ok(())
    }
}

impl<T: Scalar> DeviceHyb<T> {
    /// Takes the values of `csr`, whose entries must all be in this matrix's pattern. An entry that
    /// `csr` lacks becomes 0. Clones of this matrix keep the old values.
    ///
    /// From the pattern that this matrix was converted from, only values move, and nothing waits.
    ///
    /// # Errors
    /// As [`DeviceCsr::refresh`].
    pub fn refresh(&mut self, csr: &DeviceCsr<T>) -> Result<()> {
        let stream = self.begin("refresh")?;
        csr.check_like(stream, self.shape())?;
        let stored =
            self.source.upgrade().map_or_else(|| self.to_csr().map(|own| own.pattern), Ok)?;
        self.split_values(stream, &*csr.values_in(stream, &stored)?)?;
        if csr.nnz() == self.nnz() {
            self.source = Arc::downgrade(&csr.pattern);
        }
        Ok(())
    }
}
