//! Finding the vendors' libraries, and choosing a device.

use std::path::PathBuf;

use gpusparse::mock::{self, Model};
use gpusparse::{Device, DeviceVector, Result};

use crate::machine::{CUDA, Machine, ROCM};

const INTEGRATED: Model = Model { target: "gfx1103", is_integrated: true };
const PASCAL: Model = Model { target: "sm_60", is_integrated: false };

/// The default device has this name, and works.
fn assert_current(name: &str) -> Result<()> {
    let device = Device::current()?;
    assert_eq!(device.to_string(), name);
    assert_eq!("gpu".parse::<Device>().ok(), Some(device).filter(Device::is_gpu));
    assert_eq!(DeviceVector::upload(&[3.0_f64, 4.0])?.norm()?, 5.0);
    Ok(())
}

/// The CPU is used, and both the list of reasons and the named device give `phrase`.
fn assert_unusable(name: &str, phrase: &str) -> Result<()> {
    let [reason] = Device::unusable().try_into().expect("there is one reason");
    assert!(reason.to_string().contains(phrase), "{reason}");
    assert_eq!(name.parse::<Device>().unwrap_err().to_string(), reason.to_string());
    assert_current("cpu")
}

fn assert_opened(paths: &[&str]) -> Result<()> {
    assert!(Device::current()?.is_gpu());
    assert_eq!(mock::opened_libraries(), paths.iter().map(PathBuf::from).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_machine_without_a_gpu_uses_the_cpu_in_silence() {
    for files in [&[][..], &ROCM[1..], &CUDA[1..]] {
        Machine::with(&[]).files(files).run(|| {
            assert!(Device::unusable().is_empty());
            assert_current("cpu")
        });
    }
}

#[test]
fn a_driver_that_lists_no_card_although_there_is_one_is_explained() {
    for (name, [kernel_driver, libraries @ ..]) in [("hip", ROCM), ("cuda", CUDA)] {
        let machine = || {
            let warning = ["running on the CPU", "the driver finds no device"];
            Machine::with(&[]).files(&libraries).warning(&warning)
        };
        // Permissions would not stop root, but nobody can open a folder for writing.
        let closed = machine().file(&format!("{kernel_driver}/in the way"), "");
        closed.run(|| {
            assert_unusable(
                name,
                &format!("cannot open {}", closed.root.join(kernel_driver).display()),
            )
        });
        machine().files(&[kernel_driver]).run(|| assert_unusable(name, "may not support the card"));
        let hidden = machine().files(&[kernel_driver]).variable("CUDA_VISIBLE_DEVICES", "-1");
        hidden.run(|| assert_unusable(name, r#"CUDA_VISIBLE_DEVICES="-1" may hide it"#));
    }
}

#[test]
fn a_discrete_card_of_either_vendor_comes_before_an_integrated_one() {
    let tegra = Model { target: "sm_87", is_integrated: true };
    for (cards, best) in [
        (&[INTEGRATED, Model::AMD, Model::NVIDIA][..], "hip:1"),
        (&[INTEGRATED, Model::NVIDIA], "cuda:0"),
        (&[INTEGRATED, tegra, Model::NVIDIA], "cuda:1"),
        (&[INTEGRATED, tegra], "hip:0"),
    ] {
        Machine::with(cards).files(&ROCM).files(&CUDA).run(|| {
            assert_eq!(Device::all().len(), cards.len() + 1);
            assert_current(best)
        });
    }
}

#[test]
fn an_integrated_gpu_in_place_of_an_unusable_card_is_explained() {
    let machine = Machine::with(&[INTEGRATED, Model::NVIDIA]).files(&ROCM).files(&CUDA[..2]);
    let warning = ["running on the integrated GPU hip:0", "cannot load NVRTC"];
    machine.warning(&warning).run(|| assert_current("hip:0"));
}

#[test]
fn rocm_is_found_in_each_of_its_layouts_and_the_newest_is_taken() {
    let libraries =
        |root: &str| ["amdhip64", "hiprtc"].map(|it| format!("{root}/lib/lib{it}.so.7"));
    for (named, roots) in [
        ("", &["opt/rocm/core-10.0", "opt/rocm/core-7.14", "opt/rocm/core-7.9"][..]),
        ("", &["opt/rocm/core", "opt/rocm/core-7.14"]),
        ("", &["opt/rocm-7.10.0", "opt/rocm-7.2.4"]),
        ("", &["usr", "opt/rocm"]),
        ("/home/rocm", &["home/rocm", "usr", "opt/rocm"]),
        ("/home/rocm", &["home/rocm/core-7.14", "usr"]),
        ("/home/nothing", &["opt/rocm"]),
    ] {
        let files: Vec<String> = roots.iter().flat_map(|root| libraries(root)).collect();
        let files: Vec<&str> = files.iter().map(String::as_str).collect();
        let machine = Machine::with(&[Model::AMD]).files(&files).variable("ROCM_PATH", named);
        machine.run(|| assert_opened(&files[..2]));
    }
}

#[test]
fn a_broken_library_is_passed_over_unless_its_toolkit_was_named() {
    for (model, files, variable, library) in [
        (Model::AMD, ROCM, "ROCM_PATH", "libamdhip64.so.7"),
        (Model::AMD, ROCM, "HIP_PATH", "libhiprtc.so.7"),
        (Model::NVIDIA, CUDA, "CUDA_PATH", "libnvrtc.so.13"),
    ] {
        let broken = |folder| {
            Machine::with(&[model]).files(&files).file(&format!("{folder}/{library}"), "damaged")
        };
        broken("usr/lib").run(|| assert_opened(&files[1..]));
        let named = broken("home/kit/lib").variable(variable, "/home/kit");
        let name = if variable == "CUDA_PATH" { "cuda" } else { "hip" };
        named
            .warning(&["running on the CPU", variable, "invalid ELF header"])
            .run(|| assert_unusable(name, &format!("home/kit/lib/{library} under {variable}")));
    }
}

#[test]
fn a_card_that_nvrtc_13_has_dropped_gets_nvrtc_12() {
    for older in ["usr/local/cuda-12.9/lib64/libnvrtc.so.12", "usr/lib/libnvrtc.so.12"] {
        let machine = Machine::with(&[PASCAL, Model::NVIDIA]).files(&CUDA).files(&[older]);
        machine.variable("CUDA_PATH", "/usr/local/cuda").run(|| {
            assert_current("cuda:0")?;
            assert!(Device::unusable().is_empty());
            assert_eq!(
                mock::opened_libraries().last(),
                Some(&CUDA[2].into()),
                "for the newer card"
            );
            Ok(())
        });
    }
    let machine = Machine::with(&[PASCAL]).files(&CUDA).warning(&["running on the CPU"]);
    machine.run(|| assert_unusable("cuda", "NVRTC 13.0 cannot compile for sm_60"));
}
