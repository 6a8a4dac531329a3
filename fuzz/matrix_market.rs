//! Any bytes are refused, or give a valid matrix that survives writing and reading bit for bit.

#![no_main]

use std::alloc::{GlobalAlloc, Layout, System};
use std::{fs, ptr};

use gpusparse::io::{read_matrix_market, write_matrix_market};
use gpusparse::{Complex32, Error, Scalar};
use tempfile::NamedTempFile;

/// Refuses large arrays, so that a huge shape tests the out-of-memory path and takes no time.
struct SmallHost;

const LARGEST_ARRAY_BYTES: usize = 256 << 10;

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

fn check<T: Scalar>(contents: &[u8]) {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, contents).unwrap();
    match read_matrix_market::<T>(&file) {
        Ok(matrix) => {
            matrix.check_compressed_structure().unwrap();
            write_matrix_market(&file, &matrix).unwrap();
            let again = read_matrix_market::<T>(&file).unwrap();
            let bytes = bytemuck::cast_slice::<T, u8>;
            assert_eq!(again.shape(), matrix.shape());
            assert_eq!(again.indptr(), matrix.indptr());
            assert_eq!(again.indices(), matrix.indices());
            assert_eq!(bytes(again.data()), bytes(matrix.data()));
        }
        Err(Error::MatrixMarket { line, .. }) => assert!(line >= 1),
        Err(Error::Io { .. }) => assert!(contents.starts_with(b"\x1f\x8b")),
        Err(error) => assert!(matches!(error, Error::OutOfMemory { .. })),
    }
}

libfuzzer_sys::fuzz_target!(|contents: &[u8]| {
    check::<f64>(contents);
    check::<Complex32>(contents);
});
