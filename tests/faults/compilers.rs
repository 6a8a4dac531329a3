//! Options that reach hipRTC through the environment.

use gpusparse::mock::Model;
use gpusparse::{DeviceVector, Error, Result};

use crate::machine::{Machine, ROCM};

fn load_one_program() -> Result<()> {
    DeviceVector::upload(&[1.0])?.scale(2.0)
}

#[test]
fn code_that_was_compiled_under_other_settings_is_not_reused() {
    let machine =
        Machine::with(&[Model::AMD]).files(&ROCM).variable("GPUSPARSE_CACHE_DIR", "/cache");
    let cache = machine.root.join("cache");
    let expect_files = |machine: &Machine, count| {
        machine.run(|| {
            load_one_program().map(|()| assert_eq!(cache.read_dir().unwrap().count(), count))
        });
    };
    expect_files(&machine, 1);
    let (mut machine, mut count) = (machine.variable("UNRELATED", "-ffast-math"), 1);
    expect_files(&machine, count);
    for variable in [
        "HIPRTC_COMPILE_OPTIONS_APPEND",
        "HIPRTC_LINK_OPTIONS_APPEND",
        "AMD_COMGR_DRIVER_OPTIONS_APPEND",
    ] {
        for value in ["-ffast-math", "-O1"] {
            (machine, count) = (machine.variable(variable, value), count + 1);
            expect_files(&machine, count);
        }
    }
}

/// The mock's driver reports waves of 64 for every AMD card.
#[test]
fn kernels_never_run_at_another_wave_width_than_they_were_written_for() {
    let machine = Machine::with(&[Model { target: "gfx1100", is_integrated: false }]).files(&ROCM);
    machine.run(load_one_program);
    machine.variable("HIPRTC_COMPILE_OPTIONS_APPEND", "-mwavefrontsize64").run(|| {
        let Err(Error::Compile { log, .. }) = load_one_program() else { panic!("it was accepted") };
        assert!(log.contains("waves of 64 lanes, but the kernels need 32"), "{log}");
        Ok(())
    });
}
