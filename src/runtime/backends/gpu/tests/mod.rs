//! Checks of the GPU back end without a GPU: on the mock, and against the vendors' real libraries,
//! which `.ci/vendor` fetches.

mod code;
mod graphs;
mod kernels;
mod launches;
mod libraries;

use super::compiler::{Compiler, Target};
use super::driver::Driver;
use super::system::System;
use super::vendor::Vendor;
use crate::error::SetupError;

/// The version that a CUDA 13.0 driver reports. The stub that stands in for one reports none.
const CUDA_DRIVER: i32 = 13_000;

fn compiler_for(vendor: Vendor, target: &Target) -> Result<Compiler, SetupError> {
    let driver = match vendor {
        Vendor::Amd => Driver::load(System::real(), vendor)?.version().unwrap(),
        Vendor::Nvidia => CUDA_DRIVER,
    };
    Compiler::load(System::real(), vendor, driver, target, "the card")
}

fn compiler(vendor: Vendor) -> Compiler {
    compiler_for(vendor, &vendor.pick(Target::amd("gfx942".into()), Target::nvidia(9, 0))).unwrap()
}
