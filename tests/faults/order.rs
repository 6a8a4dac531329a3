//! The order between streams, on a device that leaves all work undone until it is waited for.

use std::thread;

use gpusparse::mock::Mock;
use gpusparse::{Device, DeviceVector, Result};

use crate::operations::{Inputs, OPERATIONS};

/// Runs `work` on a thread that then exits, and on another stream than the caller's.
fn elsewhere<T: Send>(device: Device, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    device.stream_handle()?;
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

/// A vector of ones, and a copy of it that another stream has yet to make.
fn ones_with_a_pending_read(device: Device) -> Result<[DeviceVector<f64>; 2]> {
    let ones = DeviceVector::upload_to(&device, &[1.0; 100])?;
    let mut copy = DeviceVector::upload_to(&device, &[0.0; 100])?;
    elsewhere(device, || copy.axpby(1.0, &ones, 1.0))?;
    Ok([ones, copy])
}

#[test]
fn every_operation_waits_for_inputs_from_another_stream_and_is_waited_for() -> Result<()> {
    for operation in OPERATIONS {
        let (device, expected) = (Mock::create().device, operation.expected());
        let mut inputs = elsewhere(device, || Inputs::on(device))?;
        assert!((operation.run)(&mut inputs)? == expected.result, "{}", operation.name);
        assert!(elsewhere(device, || inputs.contents())? == expected.after, "{}", operation.name);
    }
    Ok(())
}

#[test]
fn a_read_waits_for_a_write_on_another_stream() -> Result<()> {
    let [_, copy] = ones_with_a_pending_read(Mock::create().device)?;
    assert_eq!(copy.to_vec()?, [1.0; 100]);
    Ok(())
}

#[test]
fn a_write_waits_for_a_read_on_another_stream() -> Result<()> {
    let [mut ones, copy] = ones_with_a_pending_read(Mock::create().device)?;
    ones.fill(2.0)?;
    assert_eq!(ones.to_vec()?, [2.0; 100]);
    assert_eq!(copy.to_vec()?, [1.0; 100]);
    Ok(())
}

#[test]
fn reusing_memory_waits_for_a_read_on_another_stream() -> Result<()> {
    let device = Mock::create().device;
    let [ones, copy] = ones_with_a_pending_read(device)?;
    drop(ones);
    assert_eq!(DeviceVector::upload_to(&device, &[2.0; 100])?.to_vec()?, [2.0; 100]);
    assert_eq!(copy.to_vec()?, [1.0; 100]);
    Ok(())
}

#[test]
fn freeing_memory_waits_for_a_read_on_another_stream() -> Result<()> {
    let device = Mock::create().device;
    let [ones, copy] = ones_with_a_pending_read(device)?;
    drop(ones);
    device.trim();
    assert_eq!(copy.to_vec()?, [1.0; 100]);
    Ok(())
}
