//! Finding and binding the libraries.

use super::{compiler, compiler_for};
use crate::Device;
use crate::runtime::backends::gpu::compiler::{Compiler, Target};
use crate::runtime::backends::gpu::driver::Driver;
use crate::runtime::backends::gpu::system::System;
use crate::runtime::backends::gpu::vendor::Vendor;

#[test]
#[ignore = "needs ROCm"]
fn every_hip_symbol_resolves() {
    let driver = Driver::load(System::real(), Vendor::Amd).unwrap();
    assert!(driver.version().unwrap() >= 60_000_000);
    assert!(!compiler(Vendor::Amd).version.starts_with("0."));
}

#[test]
#[ignore = "needs NVRTC 13, and NVIDIA's driver or its stub"]
fn every_cuda_symbol_resolves() {
    Driver::load(System::real(), Vendor::Nvidia).unwrap();
    assert!(compiler(Vendor::Nvidia).version.starts_with("13."));
}

#[test]
#[ignore = "needs NVRTC 13 and no other"]
fn nvrtc_tells_which_cards_it_cannot_compile_for() {
    let error = compiler_for(Vendor::Nvidia, &Target::nvidia(6, 0)).err().unwrap().to_string();
    assert!(
        error.starts_with("the card cannot be used: NVRTC 13.0 cannot compile for sm_60"),
        "{error}"
    );
}

#[test]
#[ignore = "needs ROCm and no AMD card"]
fn rocm_without_a_card_finds_no_device() {
    let error = "hip:0".parse::<Device>().unwrap_err();
    assert_eq!(error.to_string(), "hip:0 cannot be used: the driver finds no device");
    assert!(Device::all().iter().all(|device| !device.to_string().starts_with("hip")));
    assert!(Device::unusable().iter().all(|reason| !reason.to_string().contains("hip")));
}

#[test]
#[cfg(unix)]
fn a_missing_library_says_what_to_install_and_where_it_looked() {
    const ROCM_99: i32 = 990_000_000;
    let target = Target::amd("gfx942".into());
    let loaded = Compiler::load(System::real(), Vendor::Amd, ROCM_99, &target, "hip:0");
    let message = loaded.err().unwrap().to_string();
    assert!(message.starts_with("cannot load hipRTC: install ROCm's hipRTC, or set ROCM_PATH"));
    for place in [" libhiprtc.so.99;", " /opt/rocm/lib/libhiprtc.so.99;"] {
        assert!(message.contains(place), "{message}");
    }
}

#[test]
#[ignore = "needs ROCM_PATH"]
fn a_named_toolkit_comes_first_and_is_not_replaced_if_it_lacks_a_function() {
    let (named, system) = (std::env::var("ROCM_PATH").unwrap(), System::real());
    let loaded =
        Vendor::Amd.driver_library(system).load(system, |it| it("no_such_symbol").map(Some));
    let Err(crate::error::SetupError::MissingLibrary { searched, .. }) = loaded else {
        panic!("a library without the functions was accepted");
    };
    let [place] = &searched[..] else { panic!("the search went on: {searched:?}") };
    assert!(place.starts_with(&named) && place.contains("no_such_symbol"), "{place}");
}
