//! The dense side of `y = alpha * A * x + beta * y`, which every format shares.

use crate::formats::Shape;
use crate::runtime::{Address, Argument, Buffer, Plain, Stream};
use crate::{Result, Scalar};

/// `Update` of `kernels/arithmetic.h`: alpha and beta.
pub(super) type Update<T> = Plain<[T; 2]>;

/// Operands whose sizes fit a matrix of `shape`. Both are row-major with `cols` columns.
pub(super) struct Product<'a, T> {
    pub(super) stream: Stream,
    pub(super) shape: Shape,
    pub(super) cols: usize,
    pub(super) alpha: T,
    pub(super) x: &'a Buffer<T>,
    pub(super) beta: T,
    pub(super) y: &'a mut Buffer<T>,
}

impl<T: Scalar> Product<'_, T> {
    pub(super) fn update(&self) -> Update<T> {
        Plain([self.alpha, self.beta])
    }
}

/// A format's part of a product. It allocates all that it needs before it changes `y`.
pub(super) trait Multiply<T> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()>;
}

/// `Operands` of `kernels/product.h`.
#[repr(C)]
pub(super) struct Operands {
    x: Address,
    y: Address,
    x_rows: u32,
    y_rows: u32,
    cols: u32,
    only_adds: u32,
}

impl<T: Scalar> Argument for &mut Product<'_, T> {
    type Raw = Operands;

    fn bind(self, stream: Stream) -> Result<Operands> {
        Ok(Operands {
            x: self.x.read(stream)?,
            y: self.y.write(stream)?,
            x_rows: self.shape.1 as u32,
            y_rows: self.shape.0 as u32,
            cols: self.cols as u32,
            only_adds: self.beta.is_one().into(),
        })
    }
}
