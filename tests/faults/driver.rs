//! Failed launches, and a lost device.

use gpusparse::mock::Fault;
use gpusparse::{DeviceVector, Error, Result};

use crate::operations::{Contents, OPERATIONS, Struck, strike_every_step};

fn is_driver_error<T>(result: &Result<T>) -> bool {
    matches!(result, Err(Error::Driver { reason, .. }) if reason.contains("injected fault"))
}

fn is_right_or_an_error(result: &Result<Contents>, right: &Contents) -> bool {
    is_driver_error(result) || result.as_ref().is_ok_and(|contents| contents == right)
}

#[test]
fn a_refused_launch_or_copy_is_an_error_and_nothing_half_written_can_be_read() {
    let strikes =
        strike_every_step(Fault::Refused, |Struck { expected, inputs, result, .. }| {
            assert!(is_driver_error(&result), "the refusal went unreported");
            assert!(
                is_right_or_an_error(&inputs.contents(), &expected.before),
                "the inputs changed"
            );
        });
    assert!(strikes > 3 * OPERATIONS.len());
}

#[test]
fn a_lost_device_is_an_error_from_the_next_wait_on_and_never_a_wrong_result() {
    let strikes = strike_every_step(Fault::Lost, |struck| {
        let Struck { mock, expected, inputs, result, .. } = struck;
        assert!(is_right_or_an_error(&result, &expected.result), "the result is wrong");
        assert!(is_driver_error(&inputs.contents()), "the next download went through");
        assert!(is_driver_error(&mock.device.synchronize()));
        let elsewhere = std::thread::spawn(move || DeviceVector::<f32>::zeros_on(&mock.device, 1));
        assert!(is_driver_error(&elsewhere.join().unwrap()));
    });
    assert!(strikes > 3 * OPERATIONS.len());
}
