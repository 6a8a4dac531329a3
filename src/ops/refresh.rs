//! New values in the same pattern.

use std::sync::Arc;

use super::block_pattern::CountedBlocks;
use crate::runtime::{Buffer, Stream};
use crate::{DeviceCsr, DeviceGebsr, DeviceHyb, Error, Result, Scalar};

impl<T: Scalar> DeviceGebsr<T> {
    /// Takes the values of `csr`, which must have the pattern that this matrix was converted from.
    /// Only values move. Clones of this matrix keep the old ones.
    ///
    /// A matrix that came from `from_parts` or `compress` has no such pattern yet. It accepts any
    /// that gives exactly its blocks, and remembers that one.
    ///
    /// # Errors
    /// [`Error::PatternMismatch`] and [`Error::DeviceMismatch`], which leave the matrix as it was.
    pub fn refresh(&mut self, csr: &DeviceCsr<T>) -> Result<()> {
        let stream = self.begin("refresh")?;
        self.device().check_same(csr.device())?;
        if !self.fits(stream, csr)? {
            return Err(Error::PatternMismatch);
        }
        if self.block().size() == 1 {
            self.values = csr.values.clone();
        } else {
            let pattern = &self.pattern;
            Buffer::change(&mut self.values, stream, false, |values| {
                csr.fill(stream, pattern, values)
            })?;
        }
        self.source = Some(csr.pattern.clone());
        Ok(())
    }

    fn fits(&self, stream: Stream, csr: &DeviceCsr<T>) -> Result<bool> {
        match &self.source {
            Some(source) => source.equals(stream, &csr.pattern),
            None if csr.shape() != self.shape() => Ok(false),
            None => {
                let counted = CountedBlocks::count(stream, &csr.pattern, self.block())?;
                counted.place(stream)?.0.equals(stream, &self.pattern.blocks)
            }
        }
    }
}

impl<T: Scalar> DeviceHyb<T> {
    /// Takes the values of `csr`, which must have this matrix's pattern. Only values move. Clones of
    /// this matrix keep the old ones.
    ///
    /// # Errors
    /// [`Error::PatternMismatch`] and [`Error::DeviceMismatch`], which leave the matrix as it was.
    pub fn refresh(&mut self, csr: &DeviceCsr<T>) -> Result<()> {
        let stream = self.begin("refresh")?;
        self.device().check_same(csr.device())?;
        let known = match self.source.upgrade() {
            Some(source) => source,
            None => self.to_csr()?.pattern,
        };
        if !known.equals(stream, &csr.pattern)? {
            return Err(Error::PatternMismatch);
        }
        let pattern = &self.pattern;
        Buffer::change(&mut self.ell_values, stream, false, |ell| {
            Buffer::change(&mut self.coo_values, stream, false, |coo| {
                csr.split_values(stream, pattern, ell, coo)
            })
        })?;
        self.source = Arc::downgrade(&csr.pattern);
        Ok(())
    }
}
