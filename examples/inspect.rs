//! Lists the devices, gives format advice with measured times, and draws the matrix with its
//! blocks.
//!
//! ```sh
//! cargo run --release --example inspect [matrix.mtx [pattern.svg]]
//! ```

mod common {
    pub mod exit;
    pub mod input;
    pub mod picture;
    pub mod text;
    pub mod timing;
}

use std::path::PathBuf;
use std::process::ExitCode;

use common::exit::{Outcome, exit_code};
use common::input::{Input, file_or_mesh};
use common::picture;
use common::timing::timed;
use gpusparse::{Device, DeviceCsr, DeviceVector, HybWidth, Operator, Scalar};
use sprs::CsMat;

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Outcome {
    for device in Device::all() {
        println!("device {device}: {}", device.description());
    }
    for reason in Device::unusable() {
        println!("unusable: {reason}");
    }
    match file_or_mesh(std::env::args_os().nth(1))? {
        (name, Input::Real(matrix)) => inspect(&name, &matrix),
        (name, Input::Complex(matrix)) => inspect(&name, &matrix),
    }
}

fn inspect<T: Scalar>(name: &str, matrix: &CsMat<T>) -> Outcome {
    let device = Device::current()?;
    let (csr, upload_ms) = timed(device, || DeviceCsr::upload(matrix))?;
    println!("\n{name}\n{}", csr.analyze()?);

    let (gebsr, gebsr_ms) = timed(device, || csr.to_gebsr())?;
    let (hyb, hyb_ms) = timed(device, || csr.to_hyb(HybWidth::Auto))?;
    let (optimized, optimize_ms) = timed(device, || csr.optimize())?;
    let block = gebsr.block();
    let formats: [(String, f64, &dyn Operator<T>); 4] = [
        ("CSR, uploaded".into(), upload_ms, &csr),
        (format!("GEBSR, {}x{} blocks", block.rows(), block.cols()), gebsr_ms, &gebsr),
        (format!("HYB, width {}", hyb.width()), hyb_ms, &hyb),
        (format!("optimize(): {}", optimized.format()), optimize_ms, &optimized),
    ];
    let x = DeviceVector::upload(&vec![T::one(); matrix.cols()])?;
    let mut y = DeviceVector::zeros(matrix.rows())?;
    println!("\n{:>12} {:>12}  measured on {device}", "made in", "product in");
    for (label, made_ms, operator) in formats {
        let ((), product_ms) = timed(device, || operator.spmv(T::one(), &x, T::zero(), &mut y))?;
        println!("{made_ms:>9.3} ms {product_ms:>9.3} ms  {label}");
    }

    let path = PathBuf::from(std::env::args_os().nth(2).unwrap_or("pattern.svg".into()));
    // A pattern such as `*.mtx` puts a second matrix here, which must not be overwritten.
    if path.extension().is_none_or(|extension| extension != "svg") {
        return Err(format!("{}: the picture's name must end in .svg", path.display()).into());
    }
    let svg = picture::svg(name, matrix.structure_view(), block);
    std::fs::write(&path, svg).map_err(|error| format!("{}: {error}", path.display()))?;
    println!("\nwrote {}", path.display());
    Ok(())
}
