//! Any bytes are refused, or give a valid matrix that survives writing and reading bit for bit.

#![no_main]

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr;

use gpusparse::io::{
    read_matrix_market_dense_from, read_matrix_market_from, write_matrix_market_dense_to,
    write_matrix_market_to,
};
use gpusparse::{Complex32, Error, Scalar};

/// Refuses large arrays, so that a huge shape tests the out-of-memory path and takes no time.
struct SmallHost;

/// Just enough for bzip2's largest block.
const LARGEST_ARRAY_BYTES: usize = 4 << 20;

// SAFETY: each request either fails or goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for SmallHost {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST_ARRAY_BYTES {
            return ptr::null_mut();
        }
        // SAFETY: the caller's conditions are those of `System`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `pointer` came from `System` with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: SmallHost = SmallHost;

fn bytes<T: Scalar>(values: &[T]) -> &[u8] {
    bytemuck::cast_slice(values)
}

fn check_sparse<T: Scalar>(contents: &[u8]) -> Result<(), Error> {
    let matrix = read_matrix_market_from::<T>(contents)?;
    matrix.check_compressed_structure().unwrap();
    let mut text = Vec::new();
    write_matrix_market_to(&mut text, &matrix).unwrap();
    let again = read_matrix_market_from::<T>(&text[..]).unwrap();
    assert_eq!(again.shape(), matrix.shape());
    assert_eq!(again.indptr(), matrix.indptr());
    assert_eq!(again.indices(), matrix.indices());
    assert_eq!(bytes(again.data()), bytes(matrix.data()));
    Ok(())
}

fn check_dense<T: Scalar>(contents: &[u8]) -> Result<(), Error> {
    /// A short file can declare many zeros, and their text takes long in the fuzzer's tiny blocks.
    const MOST_WRITTEN: usize = 1 << 10;
    let (shape, row_major) = read_matrix_market_dense_from::<T>(contents)?;
    assert_eq!(row_major.len(), shape.0 * shape.1);
    if row_major.len() <= MOST_WRITTEN {
        let mut text = Vec::new();
        write_matrix_market_dense_to(&mut text, shape, &row_major).unwrap();
        let again = read_matrix_market_dense_from::<T>(&text[..]).unwrap();
        assert_eq!((again.0, bytes(&again.1)), (shape, bytes(&row_major)));
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|contents: &[u8]| {
    for check in [check_sparse::<f64>, check_sparse::<Complex32>, check_dense::<Complex32>] {
        match check(contents) {
            Ok(()) | Err(Error::OutOfMemory { .. }) => {}
            Err(Error::MatrixMarket { line, .. }) => assert!(line >= 1),
            Err(Error::Io { .. }) => {
                let is_compressed =
                    contents.starts_with(b"\x1f\x8b") || contents.starts_with(b"BZh");
                assert!(is_compressed || contents.get(257..262) == Some(b"ustar"));
            }
            Err(error) => panic!("{error}"),
        }
    }
});
