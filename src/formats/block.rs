//! The shape of a GEBSR block.

use std::fmt;

use super::{Shape, check_shape};
use crate::error::{Error, Result};

/// The order of the elements inside a block of `r` rows and `c` columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BlockLayout {
    /// Element `(i, j)` is at `i * c + j`.
    #[default]
    RowMajor,
    /// Element `(i, j)` is at `j * r + i`.
    ColMajor,
}

/// The rows, columns and layout of the blocks of a [`DeviceGebsr`](crate::DeviceGebsr).
///
/// Each side may be from 1 to 2^31 - 1; the call that uses the shape checks that. A pair of sides
/// converts to a row-major shape.
///
/// ```
/// use gpusparse::{BlockLayout, BlockShape};
///
/// assert_eq!(BlockShape::from((3, 2)), BlockShape::new(3, 2));
/// assert_eq!(BlockShape::new(3, 2).col_major().layout(), BlockLayout::ColMajor);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockShape {
    rows: usize,
    cols: usize,
    layout: BlockLayout,
}

impl BlockShape {
    /// A CSR entry, seen as a block.
    pub(crate) const SINGLE: Self = Self::new(1, 1);

    /// Row-major blocks of `rows` by `cols`.
    pub const fn new(rows: usize, cols: usize) -> Self {
        Self { rows, cols, layout: BlockLayout::RowMajor }
    }

    /// The same sides, column-major.
    #[must_use]
    pub const fn col_major(self) -> Self {
        Self { layout: BlockLayout::ColMajor, ..self }
    }

    /// The rows of a block.
    pub const fn rows(&self) -> usize {
        self.rows
    }

    /// The columns of a block.
    pub const fn cols(&self) -> usize {
        self.cols
    }

    /// The order of a block's elements.
    pub const fn layout(&self) -> BlockLayout {
        self.layout
    }

    /// The other methods below need a checked shape.
    pub(crate) fn checked(self) -> Result<Self> {
        let Self { rows, cols, .. } = self;
        if rows == 0 || cols == 0 {
            return Err(Error::ZeroBlockSide { rows, cols });
        }
        check_shape("block", (rows, cols))?;
        Ok(self)
    }

    pub(crate) fn size(self) -> usize {
        self.rows * self.cols
    }

    /// The block rows and block columns that cover a matrix.
    pub(crate) fn grid(self, (rows, cols): Shape) -> Shape {
        (rows.div_ceil(self.rows), cols.div_ceil(self.cols))
    }

    /// A matrix's shape, rounded up to whole blocks.
    pub(crate) fn padded(self, (rows, cols): Shape) -> Shape {
        (rows.next_multiple_of(self.rows), cols.next_multiple_of(self.cols))
    }
}

impl From<(usize, usize)> for BlockShape {
    fn from((rows, cols): (usize, usize)) -> Self {
        Self::new(rows, cols)
    }
}

impl fmt::Display for BlockShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layout = if self.layout == BlockLayout::ColMajor { " column-major" } else { "" };
        f.pad(&format!("{}x{}{layout}", self.rows, self.cols))
    }
}
