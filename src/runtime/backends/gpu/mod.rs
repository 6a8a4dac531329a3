//! AMD and NVIDIA GPUs, through one back end.

mod api;
mod backend;
pub(super) mod cache;
mod compiler;
mod driver;
mod graph;
mod library;
mod table;
#[cfg(all(test, feature = "test-hooks"))]
mod tests;
mod vendor;

use crate::error::SetupError;
use crate::runtime::device::Device;
use api::Failure;
use backend::Gpu;
use compiler::Compiler;
use driver::{Card, Driver};
pub(in crate::runtime) use vendor::Vendor;

/// Each GPU that the vendor's driver lists, or why it cannot be used.
pub(in crate::runtime) fn discover(
    vendor: Vendor,
) -> Result<Vec<Result<Device, SetupError>>, SetupError> {
    let driver: &'static Driver = Box::leak(Box::new(Driver::load(vendor)?));
    let failed = |failure| unavailable(driver, vendor.prefix(), failure);
    let cards = driver.cards().map_err(failed)?;
    if cards.is_empty() {
        return Ok(Vec::new());
    }
    let compiler = Compiler::load(vendor, driver.version().map_err(failed)?);
    let compiler: Result<&'static Compiler, _> = compiler.map(|it| &*Box::leak(Box::new(it)));
    let open = |(ordinal, card)| {
        open(driver, compiler.clone()?, card, format!("{}:{ordinal}", vendor.prefix()))
    };
    Ok(cards.into_iter().enumerate().map(open).collect())
}

fn open(
    driver: &'static Driver,
    compiler: &'static Compiler,
    card: Card,
    name: String,
) -> Result<Device, SetupError> {
    let failed = |failure| unavailable(driver, &name, failure);
    let target = driver.target(&card).map_err(failed)?;
    if !compiler.supports(&target).map_err(failed)? {
        let reason = format!(
            "NVRTC {} cannot compile for {}: install one that can, and set CUDA_PATH",
            compiler.version, target.name
        );
        return Err(SetupError::Unavailable { device: name, reason });
    }
    let description = format!("{} ({})", driver.product_name(&card).map_err(failed)?, target.name);
    let properties = driver.properties(&card, &target).map_err(failed)?;
    let gpu = Gpu { name: name.clone(), driver, compiler, card, target, properties };
    Ok(Device::new(name, description, Box::new(gpu)))
}

fn unavailable(driver: &Driver, device: &str, failure: Failure) -> SetupError {
    let reason = format!("{} failed: {}", failure.call, driver.explain(failure));
    SetupError::Unavailable { device: device.to_owned(), reason }
}
