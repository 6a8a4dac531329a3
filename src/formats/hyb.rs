//! The hybrid of ELL and COO.

use std::fmt;
use std::sync::{Arc, Weak};

use super::{Offsets, Pattern};
use crate::runtime::{Buffer, Device};
use crate::scalar::Scalar;

/// How many entries of each row a [`DeviceHyb`] holds in its ELL part. A number converts to
/// [`Fixed`](Self::Fixed).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum HybWidth {
    /// This many, which may be 0 or more than any row has.
    Fixed(usize),
    /// The smallest width that stores the matrix in the fewest bytes. It may be 0.
    #[default]
    Auto,
    /// The mean row length, rounded up, as in rocSPARSE.
    Mean,
    /// The longest row's length, which leaves the COO part empty.
    Max,
}

impl From<usize> for HybWidth {
    fn from(width: usize) -> Self {
        Self::Fixed(width)
    }
}

/// A sparse matrix on a device, in hybrid (HYB) format. The first `width` entries of each row are
/// in ELL, and the rest in COO.
///
/// ```text
/// 1 2 . 3      ell_cols    0 1 0 | 1 2 -1      coo_rows    0
/// . 4 5 .      ell_values  1 4 6 | 2 5  0      coo_cols    3
/// 6 . . .      width 2                         coo_values  3
/// ```
///
/// Slot `p` of row `i` is at `p * rows + i`. A short row is padded with column -1 and value 0. The
/// COO entries are ordered by row and column. A clone shares the storage.
///
/// ```
/// use gpusparse::{DeviceCsr, HybWidth};
///
/// let hyb = DeviceCsr::from(sprs::CsMat::<f64>::eye(4)).to_hyb(HybWidth::Max)?;
/// assert_eq!((hyb.width(), hyb.coo_nnz()), (1, 0));
/// # Ok::<(), gpusparse::Error>(())
/// ```
///
/// `DeviceHyb::from(host)` and `try_from` panic where [`upload`](Self::upload) fails.
#[derive(Clone)]
pub struct DeviceHyb<T> {
    pub(crate) pattern: Arc<HybPattern>,
    pub(crate) ell_values: Arc<Buffer<T>>,
    pub(crate) coo_values: Arc<Buffer<T>>,
    /// A CSR pattern that is known to equal this one.
    pub(crate) source: Weak<Pattern>,
}

pub(crate) struct HybPattern {
    pub(crate) width: usize,
    pub(crate) entries: usize,
    /// Those of the same matrix in CSR.
    pub(crate) row_offsets: Arc<Offsets>,
    pub(crate) ell_cols: Buffer<u32>,
    pub(crate) coo_rows: Buffer<u32>,
    /// The COO part as compressed rows.
    pub(crate) tail: Pattern,
}

impl<T: Scalar> DeviceHyb<T> {
    /// The rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.pattern.tail.shape
    }

    /// The ELL slots of each row.
    pub fn width(&self) -> usize {
        self.pattern.width
    }

    /// The stored entries of both parts, without the padding.
    pub fn nnz(&self) -> usize {
        self.pattern.entries
    }

    /// The entries of the COO part.
    pub fn coo_nnz(&self) -> usize {
        self.coo_values.len()
    }

    /// The bytes that the matrix holds: the ELL and COO arrays, and two offsets for each row, which
    /// save products and conversions a pass.
    pub fn bytes(&self) -> usize {
        let HybPattern { row_offsets, ell_cols, coo_rows, tail, .. } = &*self.pattern;
        let pattern = row_offsets.bytes() + ell_cols.bytes() + coo_rows.bytes() + tail.bytes();
        pattern + self.ell_values.bytes() + self.coo_values.bytes()
    }

    /// Where the matrix lives.
    pub fn device(&self) -> Device {
        self.ell_values.device()
    }
}

impl<T: Scalar> fmt::Debug for DeviceHyb<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceHyb")
            .field("shape", &self.shape())
            .field("width", &self.width())
            .field("nnz", &self.nnz())
            .field("coo_nnz", &self.coo_nnz())
            .field("device", &self.device())
            .finish()
    }
}
