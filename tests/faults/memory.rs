//! Running out of memory.

use gpusparse::mock::Fault;
use gpusparse::{Device, DeviceCsr, DeviceMatrix, DeviceVector, Error, Result};
use sprs::CsMat;

use crate::operations::{OPERATIONS, Struck, strike_every_step};

/// The pool asks the driver for less than this much more than it was asked for.
const MOST_ROUNDING: u128 = 512;

fn denied_bytes<T>(result: Result<T>) -> u128 {
    match result {
        Err(Error::OutOfMemory { bytes, .. }) => bytes,
        Err(other) => panic!("expected to run out of memory, but: {other}"),
        Ok(_) => panic!("expected to run out of memory"),
    }
}

#[test]
fn each_failed_allocation_names_its_size_and_leaves_the_inputs_usable() {
    let strikes = strike_every_step(Fault::Full, |struck| {
        let Struck { mock, operation, expected, inputs, result } = struck;
        let bytes = denied_bytes(result);
        assert!((bytes..bytes + MOST_ROUNDING).contains(&(mock.ledger().denied_bytes as u128)));
        assert!(inputs.contents().unwrap() == expected.before, "the inputs changed");
        assert!((operation.run)(inputs).unwrap() == expected.result, "a second try went wrong");
        assert!(inputs.contents().unwrap() == expected.after, "a second try went wrong");
    });
    assert!(strikes > 3 * OPERATIONS.len());
}

#[test]
fn a_request_that_the_device_cannot_hold_is_an_error_with_its_size() -> Result<()> {
    for device in [Device::cpu(), Device::current()?] {
        let eye = DeviceCsr::upload_to(&device, &CsMat::<f64>::eye(4))?;
        assert_eq!(denied_bytes(DeviceVector::<f64>::zeros_on(&device, 1 << 40)), 1 << 43);
        assert_eq!(denied_bytes(DeviceVector::<f64>::zeros_on(&device, 1 << 63)), 1 << 66);
        assert_eq!(
            denied_bytes(DeviceMatrix::<f32>::zeros_on(&device, (1 << 30, 1 << 30))),
            1 << 62
        );
        assert_eq!(denied_bytes(eye.to_gebsr_with((1 << 20, 1 << 20))), 1 << 43);
        assert!(denied_bytes(eye.to_hyb(1 << 40)) >= 1 << 44);
        assert_eq!(eye.to_gebsr()?.to_sprs()?, CsMat::eye(4));
    }
    Ok(())
}

/// Linux grants such a request, and kills the process that touches it.
#[test]
fn a_request_for_all_of_the_hosts_memory_is_an_error() {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let len = system.total_memory() as usize / size_of::<f64>() - 4096;
    assert_eq!(denied_bytes(DeviceVector::<f64>::zeros_on(&Device::cpu(), len)), 8 * len as u128);
}
