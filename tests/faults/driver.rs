//! Failed calls, and a lost device.

use gpusparse::mock::{self, Fault, Mock, Model};
use gpusparse::{DeviceCsr, DeviceVector, Error, Result};
use sprs::CsMat;

use crate::operations::{Contents, OPERATIONS, Struck, strike_every_step};

fn is_driver_error<T>(result: &Result<T>) -> bool {
    matches!(result, Err(Error::Driver { reason, .. }) if reason.contains("injected fault"))
}

fn is_right_or_an_error(result: &Result<Contents>, right: &Contents) -> bool {
    is_driver_error(result) || result.as_ref().is_ok_and(|contents| contents == right)
}

fn is_half_changed<T>(result: &Result<T>) -> bool {
    matches!(result, Err(Error::Driver { reason, .. }) if reason.contains("stopped halfway"))
}

fn is_lost(mock: Mock) -> bool {
    matches!(mock.device.stream_handle(), Err(Error::Driver { call: "earlier work", .. }))
}

#[test]
fn a_refused_launch_or_copy_is_an_error_and_nothing_half_written_can_be_read() {
    let strikes = strike_every_step(Fault::Refused, |struck| {
        let Struck { mock, expected, inputs, result, .. } = struck;
        if mock.ledger().refused_graphs > 0 {
            return assert!(
                result.unwrap() == expected.result,
                "plain launches give another result"
            );
        }
        assert!(is_driver_error(&result), "the refusal went unreported");
        assert!(!is_lost(mock));
        let contents = inputs.contents();
        assert!(
            is_half_changed(&contents) || contents.unwrap() == expected.before,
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

#[test]
fn a_refused_wait_is_never_a_wrong_result_and_loses_neither_the_device_nor_memory() {
    let strikes = strike_every_step(Fault::NoWaits, |struck| {
        let Struck { mock, expected, inputs, result, .. } = struck;
        assert!(is_right_or_an_error(&result, &expected.result), "the result is wrong");
        assert!(!is_lost(mock));
        let contents = inputs.contents().unwrap();
        assert!(contents == expected.before || contents == expected.after, "the inputs are wrong");
    });
    assert!(strikes > OPERATIONS.len());
}

#[test]
fn a_change_that_stops_halfway_spoils_only_its_vector_until_that_is_overwritten() -> Result<()> {
    let mock = Mock::create();
    // The product finishes so long a row in a second kernel.
    let len = 10_000;
    let row = CsMat::new((1, len), vec![0, len], (0..len).collect(), vec![1.0; len]);
    let row = DeviceCsr::upload_to(&mock.device, &row)?;
    let x = DeviceVector::upload_to(&mock.device, &vec![1.0; len])?;
    let mut y = row.mul_vec(&x)?;

    mock.inject(Fault::Refused, 0);
    assert!(is_driver_error(&row.spmv(1.0, &x, 1.0, &mut y)));
    assert_eq!(y.to_vec()?, [len as f64], "nothing was queued");

    mock.inject(Fault::Refused, 1);
    assert!(is_driver_error(&row.spmv(1.0, &x, 1.0, &mut y)));
    assert!(is_half_changed(&y.to_vec()) && is_half_changed(&y.scale(2.0)));
    mock.inject(Fault::Refused, 0);
    assert!(is_driver_error(&y.fill(0.0)) && is_half_changed(&y.clone().norm()));

    row.spmv(2.0, &x, 0.0, &mut y)?;
    assert_eq!(y.to_vec()?, [2.0 * len as f64]);
    Ok(())
}

/// Makes one kind of driver call fail, each on a new device, and tells if that loses the device.
fn losses(model: Model, fault: Fault) -> [bool; 5] {
    type Call = fn(&mut DeviceVector<f64>) -> Result<()>;
    let allocation: Call = |it| DeviceVector::<f64>::zeros_on(&it.device(), 1000).map(drop);
    let launch: Call = |it| it.scale(2.0);
    let copy: Call = |it| it.to_vec().map(drop);
    let wait: Call = |it| it.device().synchronize();
    // The first launch loads its module.
    [(allocation, false), (launch, false), (launch, true), (copy, false), (wait, false)].map(
        |(call, is_loaded)| {
            let mock = Mock::of(model);
            let mut vector = DeviceVector::upload_to(&mock.device, &[1.0]).unwrap();
            if is_loaded {
                call(&mut vector).unwrap();
            }
            mock.inject(fault, 0);
            assert!(is_driver_error(&call(&mut vector)));
            assert_eq!(vector.to_vec().is_err(), is_lost(mock));
            is_lost(mock)
        },
    )
}

#[test]
fn a_sticky_error_from_any_call_loses_the_device_and_no_other_error_does() {
    let (bad_address, exception, misaligned) = (700, 719, 716);
    let (invalid_value, too_many_registers, forbidden_by_capture) = (1, 701, 900);
    for model in [Model::AMD, Model::NVIDIA] {
        for code in [bad_address, exception] {
            assert_eq!(losses(model, Fault::Code(code)), [true; 5]);
        }
        for code in [invalid_value, too_many_registers, forbidden_by_capture] {
            assert_eq!(losses(model, Fault::Code(code)), [false; 5]);
        }
    }
    assert_eq!(losses(Model::NVIDIA, Fault::Code(misaligned)), [true; 5]);
    assert_eq!(losses(Model::AMD, Fault::Broken(invalid_value)), [true; 5]);
}

#[test]
fn no_error_is_left_for_the_next_user_of_hip() -> Result<()> {
    let mock = Mock::of(Model::AMD);
    let mut vector = DeviceVector::upload_to(&mock.device, &[1.0])?;
    for fault in [Fault::Full, Fault::Refused, Fault::NoWaits] {
        mock.inject(fault, 0);
        assert!(vector.scale(2.0).and_then(|()| vector.to_vec()).is_err());
        assert_eq!((mock.disarm(), mock::last_error()), (true, 0));
    }
    mock.fill();
    assert!(DeviceVector::<f64>::zeros_on(&mock.device, 1000).is_err());
    assert_eq!(mock::last_error(), 0);
    Ok(())
}
