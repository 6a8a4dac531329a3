//! Finding and binding the libraries.

use super::compiler;
use crate::Device;
use crate::runtime::backends::gpu::compiler::{Compiler, Target};
use crate::runtime::backends::gpu::driver::Driver;
use crate::runtime::backends::gpu::vendor::Vendor;

#[test]
#[ignore = "needs ROCm"]
fn every_hip_symbol_resolves() {
    let driver = Driver::load(Vendor::Amd).unwrap();
    assert!(driver.version().unwrap() >= 60_000_000);
    assert!(!compiler(Vendor::Amd).version.starts_with("0."));
}

#[test]
#[ignore = "needs NVRTC 13, and NVIDIA's driver or its stub"]
fn every_cuda_symbol_resolves() {
    Driver::load(Vendor::Nvidia).unwrap();
    assert!(compiler(Vendor::Nvidia).version.starts_with("13."));
}

#[test]
#[ignore = "needs NVRTC 13"]
fn nvrtc_tells_which_cards_it_cannot_compile_for() {
    let nvrtc = compiler(Vendor::Nvidia);
    let supports = |name: &str| nvrtc.supports(&Target { name: name.into(), wave_width: 32 });
    assert_eq!(["sm_60", "sm_90"].map(|name| supports(name).unwrap()), [false, true]);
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
    let message = Compiler::load(Vendor::Amd, ROCM_99).err().unwrap().to_string();
    assert!(message.starts_with("cannot load hipRTC: install ROCm's hipRTC, or set ROCM_PATH"));
    for place in [" libhiprtc.so.99;", " /opt/rocm/lib/libhiprtc.so.99;"] {
        assert!(message.contains(place), "{message}");
    }
}

#[test]
#[ignore = "needs ROCM_PATH"]
fn a_named_toolkit_comes_before_any_other() {
    let named = std::env::var("ROCM_PATH").unwrap();
    let nothing = |library: &libloading::Library| {
        // SAFETY: there is no such symbol.
        unsafe { library.get::<*const ()>("no_such_symbol") }.map(drop)
    };
    let Err(crate::error::SetupError::MissingLibrary { searched, .. }) =
        Vendor::Amd.driver_library().load(nothing)
    else {
        panic!("a library without the functions was accepted");
    };
    let last_named = searched.iter().rposition(|place| place.starts_with(&named)).unwrap();
    assert!(searched[..last_named].iter().all(|place| place.starts_with(&named)), "{searched:?}");
    assert!(searched.iter().any(|place| place.contains("no_such_symbol")), "{searched:?}");
}
