//! Shares a matrix with cudarc and cuSPARSE, without copying it in either direction.
//!
//! CSR arrays that cudarc owns come in, gpusparse turns them into blocks, and cuSPARSE multiplies
//! by those blocks. Needs an NVIDIA card, and cuSPARSE on the loader's path:
//!
//! ```text
//! cargo run --release --example cusparse
//! ```

use std::error::Error;
use std::ptr;

use cudarc::cusparse::sys;
use cudarc::driver::{CudaContext, DevicePtr};
use gpusparse::{Device, DeviceCsr, DeviceGebsr, DeviceVector, RawCsr, RawOffsets};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A whole number of blocks, since cuSPARSE reads and writes vectors in whole blocks.
const N: usize = 3000;
const BLOCK_SIDE: usize = 3;

fn main() -> Result<()> {
    let device: Device = "cuda:0".parse()?;

    // A band matrix. Small whole numbers make every product exact.
    let band = |row: usize| row.saturating_sub(2)..N.min(row + 3);
    let entry = |row: usize, col: usize| ((row + 2 * col) % 7 + 1) as f64;
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in 0..N {
        indices.extend(band(row).map(|col| col as i32));
        values.extend(band(row).map(|col| entry(row, col)));
        offsets.push(indices.len() as i32);
    }
    let x: Vec<f64> = (0..N).map(|i| (i % 11) as f64).collect();

    let csr = csr_from_cudarc(&device, &offsets, &indices, &values)?;
    let blocks = csr.to_gebsr_with((BLOCK_SIDE, BLOCK_SIDE))?;
    let y = multiply_in_cusparse(&blocks, &DeviceVector::upload_to(&device, &x)?)?;

    let row_product = |row| band(row).map(|col| entry(row, col) * x[col]).sum();
    if y.to_vec()? != (0..N).map(row_product).collect::<Vec<f64>>() {
        return Err("cuSPARSE's product differs from the host's".into());
    }
    println!(
        "On {}, cuSPARSE multiplied by {} blocks in place, and the product is right.",
        device.description(),
        blocks.nnzb()
    );
    Ok(())
}

/// Puts the arrays on the card with cudarc, as another part of a program might have, and wraps
/// them.
fn csr_from_cudarc(
    device: &Device,
    offsets: &[i32],
    indices: &[i32],
    values: &[f64],
) -> Result<DeviceCsr<f64>> {
    // cudarc and gpusparse both use the card's primary context, so their pointers mix.
    let stream = CudaContext::new(0)?.new_stream()?;
    let offsets = stream.clone_htod(offsets)?;
    let indices = stream.clone_htod(indices)?;
    let values = stream.clone_htod(values)?;
    let raw = RawCsr {
        shape: (N, N),
        nnz: values.len(),
        row_offsets: RawOffsets::I32(offsets.device_ptr(&stream).0 as *const i32),
        col_indices: indices.device_ptr(&stream).0 as *const i32,
        values: values.device_ptr(&stream).0 as *const f64,
    };
    let (written_on, owner) = (stream.cu_stream().cast(), (offsets, indices, values));
    // SAFETY: the arrays have the stated lengths and were written on that stream. The matrix takes
    // over their owner, so nothing else can change or free them.
    Ok(unsafe { DeviceCsr::from_raw(device, raw, written_on, owner) }?)
}

/// Queues `bsrmv` on gpusparse's own stream, which orders it with the calls before and after.
fn multiply_in_cusparse(a: &DeviceGebsr<f64>, x: &DeviceVector<f64>) -> Result<DeviceVector<f64>> {
    let check = |status: sys::cusparseStatus_t| status.result().map_err(|_| format!("{status:?}"));
    let (device, raw) = (a.device(), a.as_raw()?);
    let RawOffsets::I32(offsets) = raw.row_offsets else {
        return Err("bsrmv takes only 32-bit offsets".into());
    };
    let mut y = DeviceVector::zeros_on(&device, N)?;
    let block_rows = (N / BLOCK_SIDE) as i32;

    // cuSPARSE works in the current context, which this makes the primary one.
    let _context = CudaContext::new(0)?;
    let (mut handle, mut general) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the pointers are valid for work on this stream, and both vectors have `N` elements.
    unsafe {
        check(sys::cusparseCreate(&mut handle))?;
        check(sys::cusparseCreateMatDescr(&mut general))?;
        check(sys::cusparseSetStream(handle, device.stream_handle()?.cast()))?;
        check(sys::cusparseDbsrmv(
            handle,
            sys::cusparseDirection_t::CUSPARSE_DIRECTION_ROW,
            sys::cusparseOperation_t::CUSPARSE_OPERATION_NON_TRANSPOSE,
            block_rows,
            block_rows,
            raw.nnzb.try_into()?,
            &1.0,
            general,
            raw.values,
            offsets,
            raw.col_indices,
            BLOCK_SIDE as i32,
            x.as_ptr()?,
            &0.0,
            y.as_mut_ptr()?,
        ))?;
        device.synchronize()?;
        check(sys::cusparseDestroyMatDescr(general))?;
        check(sys::cusparseDestroy(handle))?;
    }
    Ok(y)
}
