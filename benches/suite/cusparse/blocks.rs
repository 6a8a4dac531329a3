//! cuSPARSE's conversions between CSR and blocks, by its fastest route: the BSR routines for
//! square blocks and the GEBSR routines for the others. All memory is allocated before `run`.

use std::ffi::c_void;

use cudarc::cusparse::sys::{
    self, cusparseDirection_t as Direction, cusparseHandle_t as Handle,
    cusparseMatDescr_t as Descr, cusparseStatus_t as Status,
};
use gpusparse::{BlockLayout, BlockShape, Complex32, Complex64, DeviceCsr, DeviceGebsr, Scalar};

use super::{Array, Cusparse, Outcome, Output, View, succeeded};

type In = *const i32;
type Out = *mut i32;

/// The routines of one value type, which cuSPARSE calls `V`.
#[rustfmt::skip]
#[expect(clippy::type_complexity, reason = "the signatures are cuSPARSE's")]
pub struct Routines<V> {
    csr2bsr: unsafe fn(Handle, Direction, i32, i32, Descr, *const V, In, In, i32, Descr, *mut V, Out, Out) -> Status,
    bsr2csr: unsafe fn(Handle, Direction, i32, i32, Descr, *const V, In, In, i32, Descr, *mut V, Out, Out) -> Status,
    csr2gebsr_buffer_size: unsafe fn(Handle, Direction, i32, i32, Descr, *const V, In, In, i32, i32, Out) -> Status,
    csr2gebsr: unsafe fn(Handle, Direction, i32, i32, Descr, *const V, In, In, Descr, *mut V, Out, Out, i32, i32, *mut c_void) -> Status,
    gebsr2csr: unsafe fn(Handle, Direction, i32, i32, Descr, *const V, In, In, i32, i32, Descr, *mut V, Out, Out) -> Status,
}

pub trait Element: Scalar {
    type Vendor;
    const ROUTINES: Routines<Self::Vendor>;
}

macro_rules! element {
    ($type:ty as $vendor:ty: $to:ident $from:ident $size:ident $ge_to:ident $ge_from:ident) => {
        impl Element for $type {
            type Vendor = $vendor;
            const ROUTINES: Routines<$vendor> = Routines {
                csr2bsr: sys::$to,
                bsr2csr: sys::$from,
                csr2gebsr_buffer_size: sys::$size,
                csr2gebsr: sys::$ge_to,
                gebsr2csr: sys::$ge_from,
            };
        }
    };
}

element!(f32 as f32: cusparseScsr2bsr cusparseSbsr2csr
    cusparseScsr2gebsr_bufferSize cusparseScsr2gebsr cusparseSgebsr2csr);
element!(f64 as f64: cusparseDcsr2bsr cusparseDbsr2csr
    cusparseDcsr2gebsr_bufferSize cusparseDcsr2gebsr cusparseDgebsr2csr);
element!(Complex32 as sys::cuComplex: cusparseCcsr2bsr cusparseCbsr2csr
    cusparseCcsr2gebsr_bufferSize cusparseCcsr2gebsr cusparseCgebsr2csr);
element!(Complex64 as sys::cuDoubleComplex: cusparseZcsr2bsr cusparseZbsr2csr
    cusparseZcsr2gebsr_bufferSize cusparseZcsr2gebsr cusparseZgebsr2csr);

/// A block shape as cuSPARSE takes it: direction, rows, columns.
pub fn arguments(block: BlockShape) -> (Direction, i32, i32) {
    let direction = match block.layout() {
        BlockLayout::RowMajor => Direction::CUSPARSE_DIRECTION_ROW,
        BlockLayout::ColMajor => Direction::CUSPARSE_DIRECTION_COLUMN,
    };
    (direction, block.rows() as i32, block.cols() as i32)
}

pub struct ToBlocks<'a, T> {
    cusparse: &'a Cusparse,
    csr: View<'a, T>,
    block: BlockShape,
    buffer: Array<u8>,
    pub output: Output<T>,
}

impl<'a, T: Element> ToBlocks<'a, T> {
    /// Makes room for `blocks` blocks. `run` fails if cuSPARSE counts another number.
    #[rustfmt::skip]
    pub fn new(
        cusparse: &'a Cusparse,
        csr: &'a DeviceCsr<T>,
        block: BlockShape,
        blocks: usize,
    ) -> Outcome<Self> {
        let Cusparse { ref card, handle, general } = *cusparse;
        let (a, (direction, r, c)) = (View::of_csr(csr)?, arguments(block));
        let mut bytes = 0;
        if r != c {
            // SAFETY: the view's arrays are those of a valid matrix.
            succeeded(unsafe {
                (T::ROUTINES.csr2gebsr_buffer_size)(handle, direction, a.rows, a.cols,
                    general, a.values.cast(), a.offsets, a.indices, r, c, &mut bytes)
            })?;
        }
        let block_rows = csr.shape().0.div_ceil(block.rows());
        let output = Output::new(card, block_rows, blocks, block.rows() * block.cols())?;
        Ok(Self { cusparse, csr: a, block, buffer: card.zeros(bytes.try_into()?)?, output })
    }

    /// Counts the blocks, waits for the count and queues the conversion.
    #[rustfmt::skip]
    pub fn run(&self) -> Outcome {
        let Cusparse { handle, general, .. } = *self.cusparse;
        let (a, buffer, (direction, r, c)) = (self.csr, self.buffer.untyped(), arguments(self.block));
        let Output { offsets, indices, values } = &self.output;
        let mut count = 0;
        // SAFETY: there is an offset for each block row, and the buffer has the size asked for.
        succeeded(unsafe {
            if r == c {
                sys::cusparseXcsr2bsrNnz(handle, direction, a.rows, a.cols,
                    general, a.offsets, a.indices, r, general, offsets.ptr(), &mut count)
            } else {
                sys::cusparseXcsr2gebsrNnz(handle, direction, a.rows, a.cols,
                    general, a.offsets, a.indices, general, offsets.ptr(), r, c, &mut count, buffer)
            }
        })?;
        if count as usize != indices.len {
            return Err(format!("cuSPARSE counts {count} blocks, not {}", indices.len).into());
        }
        // SAFETY: as above, and the output has room for the blocks just counted.
        succeeded(unsafe {
            if r == c {
                (T::ROUTINES.csr2bsr)(handle, direction, a.rows, a.cols,
                    general, a.values.cast(), a.offsets, a.indices, r,
                    general, values.ptr().cast(), offsets.ptr(), indices.ptr())
            } else {
                (T::ROUTINES.csr2gebsr)(handle, direction, a.rows, a.cols,
                    general, a.values.cast(), a.offsets, a.indices,
                    general, values.ptr().cast(), offsets.ptr(), indices.ptr(), r, c, buffer)
            }
        })
    }
}

/// To CSR with the shape rounded up to whole blocks.
pub struct FromBlocks<'a, T> {
    cusparse: &'a Cusparse,
    blocks: View<'a, T>,
    block: BlockShape,
    pub output: Output<T>,
}

impl<'a, T: Element> FromBlocks<'a, T> {
    pub fn new(cusparse: &'a Cusparse, matrix: &'a DeviceGebsr<T>) -> Outcome<Self> {
        let (blocks, block) = (View::of_gebsr(matrix)?, matrix.block());
        let rows = blocks.rows as usize * block.rows();
        let entries = blocks.items as usize * block.rows() * block.cols();
        if entries > i32::MAX as usize {
            return Err(format!("{entries} entries overflow cuSPARSE's offsets").into());
        }
        Ok(Self { cusparse, blocks, block, output: Output::new(&cusparse.card, rows, entries, 1)? })
    }

    #[rustfmt::skip]
    pub fn run(&self) -> Outcome {
        let Cusparse { handle, general, .. } = *self.cusparse;
        let (a, (direction, r, c)) = (self.blocks, arguments(self.block));
        let Output { offsets, indices, values } = &self.output;
        // SAFETY: the output has room for every row and element of the view's blocks.
        succeeded(unsafe {
            if r == c {
                (T::ROUTINES.bsr2csr)(handle, direction, a.rows, a.cols,
                    general, a.values.cast(), a.offsets, a.indices, r,
                    general, values.ptr().cast(), offsets.ptr(), indices.ptr())
            } else {
                (T::ROUTINES.gebsr2csr)(handle, direction, a.rows, a.cols,
                    general, a.values.cast(), a.offsets, a.indices, r, c,
                    general, values.ptr().cast(), offsets.ptr(), indices.ptr())
            }
        })
    }
}
