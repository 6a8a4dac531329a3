//! AMD and NVIDIA GPUs, through one back end.

mod api;
mod backend;
pub(super) mod cache;
mod compiler;
mod context;
pub(super) mod driver;
mod exit;
mod graph;
mod library;
mod system;
mod table;
#[cfg(all(test, feature = "test-hooks"))]
mod tests;
mod vendor;

use std::ffi::c_int;

use crate::error::SetupError;
use crate::runtime::device::Device;
use api::Failure;
use backend::Gpu;
use compiler::Compiler;
use context::Context;
use driver::Driver;
#[cfg(feature = "test-hooks")]
pub(super) use system::Library;
pub(in crate::runtime) use system::System;
pub(in crate::runtime) use vendor::Vendor;

/// Each GPU that the vendor's driver lists, or why it cannot be used.
pub(in crate::runtime) fn discover(
    system: &'static System,
    vendor: Vendor,
) -> Result<Vec<Result<Device, SetupError>>, SetupError> {
    let driver: &'static Driver = Box::leak(Box::new(Driver::load(system, vendor)?));
    let prefix = vendor.prefix();
    let count = driver.card_count().map_err(|failure| unavailable(driver, prefix, failure))?;
    if count == 0 && vendor.has_kernel_driver(system) {
        let reason = format!("the driver finds no device: {}", vendor.why_no_device(system));
        return Err(SetupError::Unavailable { device: prefix.into(), reason });
    }
    Ok((0..count).map(|ordinal| open(driver, ordinal, format!("{prefix}:{ordinal}"))).collect())
}

pub(super) fn open(
    driver: &'static Driver,
    ordinal: c_int,
    name: String,
) -> Result<Device, SetupError> {
    let failed = |failure| unavailable(driver, &name, failure);
    let card = driver.card(ordinal).map_err(failed)?;
    let target = driver.target(&card).map_err(failed)?;
    let version = driver.version().map_err(failed)?;
    let compiler = Compiler::load(driver.system, driver.vendor, version, &target, &name)?;
    let description = format!("{} ({})", driver.product_name(&card).map_err(failed)?, target.name);
    let gpu = Gpu {
        properties: driver.properties(&card, &target).map_err(failed)?,
        is_integrated: driver.is_integrated(&card).map_err(failed)?,
        context: Context::new(name.clone(), driver, card),
        compiler,
        target,
    };
    Ok(Device::new(name, description, Box::new(gpu)))
}

fn unavailable(driver: &Driver, device: &str, failure: Failure) -> SetupError {
    driver.clear_last_error();
    let reason = format!("{} failed: {}", failure.call, driver.explain(failure));
    SetupError::Unavailable { device: device.to_owned(), reason }
}
