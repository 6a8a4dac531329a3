//! Takes a matrix to the device, through every format and back.
//!
//! ```sh
//! cargo run --release --example convert [matrix.mtx]
//! ```

mod common {
    pub mod exit;
    pub mod input;
    pub mod timing;
}

use std::process::ExitCode;

use common::exit::{Outcome, exit_code};
use common::input::{Input, file_or_mesh};
use common::timing::timed;
use gpusparse::{Device, DeviceCsr, HybWidth, Scalar};
use sprs::CsMat;

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Outcome {
    match file_or_mesh(std::env::args_os().nth(1))? {
        (name, Input::Real(matrix)) => convert(&name, &matrix),
        (name, Input::Complex(matrix)) => convert(&name, &matrix),
    }
}

fn convert<T: Scalar>(name: &str, matrix: &CsMat<T>) -> Outcome {
    let device = Device::current()?;
    println!("device: {device} ({})", device.description());
    println!("matrix: {name}, {} x {}, {} entries\n", matrix.rows(), matrix.cols(), matrix.nnz());
    let report = |step: &str, bytes: usize, ms: f64| {
        println!("{step:<28} {:>10.3} MB {ms:>10.3} ms", bytes as f64 / 1e6);
    };

    let (csr, ms) = timed(device, || DeviceCsr::upload(matrix))?;
    report("upload as CSR", csr.bytes(), ms);

    let (compressed, ms) = timed(device, || csr.compress(T::real(1e-12)))?;
    report(&format!("compress, {} dropped", csr.nnz() - compressed.nnz()), compressed.bytes(), ms);

    let (gebsr, ms) = timed(device, || csr.to_gebsr())?;
    let block = gebsr.block();
    report(&format!("to GEBSR, {}x{} blocks", block.rows(), block.cols()), gebsr.bytes(), ms);

    let (hyb, ms) = timed(device, || csr.to_hyb(HybWidth::Auto))?;
    report(&format!("to HYB, width {}", hyb.width()), hyb.bytes(), ms);

    let (from_hyb, ms) = timed(device, || hyb.to_sprs())?;
    report("download from HYB", hyb.bytes(), ms);

    // Blocks come back with their fill zeros, so that comparison leaves out the zeros of both
    // sides.
    let zero = T::real(0.0);
    let from_blocks = gebsr.to_csr()?.compress(zero)?.to_sprs()?;
    if !is_same(&from_hyb, matrix) || !is_same(&from_blocks, &csr.compress(zero)?.to_sprs()?) {
        return Err("the round trip changed the matrix".into());
    }
    println!("\nThe round trip held, bit for bit, through GEBSR and through HYB.");
    Ok(())
}

/// Compares bits, since a NaN equals nothing.
fn is_same<T: Scalar>(a: &CsMat<T>, b: &CsMat<T>) -> bool {
    let bytes = bytemuck::cast_slice::<T, u8>;
    a.structure_view() == b.structure_view() && bytes(a.data()) == bytes(b.data())
}
