//! Checks against the vendors' real libraries, without a GPU. `.ci/vendor` fetches and runs them.

mod kernels;
mod libraries;

use super::compiler::Compiler;
use super::driver::Driver;
use super::vendor::Vendor;

/// The version that a CUDA 13.0 driver reports. The stub that stands in for one reports none.
const CUDA_DRIVER: i32 = 13_000;

fn compiler(vendor: Vendor) -> Compiler {
    let driver = match vendor {
        Vendor::Amd => Driver::load(vendor).unwrap().version().unwrap(),
        Vendor::Nvidia => CUDA_DRIVER,
    };
    Compiler::load(vendor, driver).unwrap()
}
