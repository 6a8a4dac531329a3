//! New values in a part's pattern.

use std::sync::Arc;

use super::entries::upload;
use super::halo::Halo;
use super::{HostEntry, Part, Ranks};
use crate::error::{Error, Mismatch, Result};
use crate::formats::{DeviceCsr, Pattern};
use crate::scalar::Scalar;

/// A part without its values.
#[derive(Clone)]
pub(crate) struct Frame {
    pub(crate) pattern: Arc<Pattern>,
    pub(super) halo: Option<Arc<Halo>>,
}

impl Frame {
    pub(crate) fn ranks(&self) -> Ranks {
        self.halo.as_deref().map(Halo::ranks).unwrap_or_default()
    }

    /// With the values of `new`, whose entries must fit the pattern.
    pub(crate) fn filled<T: Scalar>(&self, new: &Part<T>) -> Result<Part<T>> {
        self.ranks().check_same(new.ranks())?;
        let values =
            self.renumber(new)?.values_in(self.pattern.device().stream()?, &self.pattern)?;
        Ok(Part { csr: DeviceCsr::new(self.pattern.clone(), values), halo: self.halo.clone() })
    }

    /// The rows of `other`, with this frame's columns.
    fn renumber<T: Scalar>(&self, other: &Part<T>) -> Result<DeviceCsr<T>> {
        let (Some(own), Some(theirs)) = (&self.halo, &other.halo) else {
            return Ok(other.csr.clone());
        };
        let (own, theirs) = (&own.numbering, &theirs.numbering);
        if own.cols != theirs.cols {
            return Err(Error::Communicator { reason: "the matrices are shared out differently" });
        }
        if own.ghosts == theirs.ghosts {
            return Ok(other.csr.clone());
        }
        let renumbered = |entry: HostEntry| match own.find(entry.col) {
            Some(col) => Ok(entry.at(entry.row, col - own.own())),
            None => Err(Mismatch::Entry { row: entry.row, col: entry.col }),
        };
        let entries = other.entries_of(&other.outside()?, (0, own.own()))?;
        let entries = entries.into_iter().map(renumbered).collect::<Result<Vec<_>, _>>()?;
        let outside =
            upload(other.csr.device().stream()?, (other.rows(), own.ghosts.len()), entries)?;
        DeviceCsr::hstack(&[&other.own()?, &outside])
    }
}
