//! Waits that the driver refuses while the device is fine.

use std::sync::Arc;

use gpusparse::mock::{Fault, Mock, Model};
use gpusparse::{DeviceVector, Result};

use crate::operations::{Inputs, OPERATIONS};

fn mocks() -> [Mock; 2] {
    [Model::AMD, Model::NVIDIA].map(Mock::of)
}

#[test]
fn another_threads_capture_of_a_graph_neither_fails_a_call_nor_is_spoilt() -> Result<()> {
    for operation in OPERATIONS {
        let expected = operation.expected();
        for mock in mocks() {
            mock.inject(Fault::Capture, 0);
            let result = (operation.run)(&mut Inputs::on(mock.device)?)?;
            mock.device.trim();
            assert!(result == expected.result && !mock.disarm(), "{}", operation.name);
        }
    }
    Ok(())
}

#[test]
fn pinned_memory_that_a_copy_may_still_use_is_neither_reused_nor_freed() -> Result<()> {
    for mock in mocks() {
        let ones = DeviceVector::upload_to(&mock.device, &[1.0; 100])?;
        let one_chunk = mock.ledger().pinned_bytes;
        mock.inject(Fault::NoWaits, 0);
        assert!(ones.to_vec().is_err());
        mock.device.trim();
        assert_eq!(mock.ledger().pinned_bytes, one_chunk);

        assert!(ones.to_vec().is_err());
        mock.disarm();
        // The two downloads are still queued, and would overwrite what this stages.
        assert_eq!(DeviceVector::upload_to(&mock.device, &[2.0; 100])?.to_vec()?, [2.0; 100]);
        assert_eq!(mock.ledger().pinned_bytes, one_chunk);
    }
    Ok(())
}

#[test]
fn device_memory_that_a_kernel_may_still_use_is_freed_only_after_a_wait() -> Result<()> {
    for mock in mocks() {
        let ones = DeviceVector::upload_to(&mock.device, &[1.0; 100])?;
        let mut sums = DeviceVector::upload_to(&mock.device, &[1.0; 100])?;
        sums.axpby(1.0, &ones, 1.0)?;
        let both = mock.ledger().device_bytes;
        mock.inject(Fault::NoWaits, 0);
        drop(ones);
        mock.device.trim();
        assert_eq!(mock.ledger().device_bytes, both);

        mock.disarm();
        mock.device.trim();
        assert_eq!((mock.ledger().device_bytes, sums.to_vec()?), (both / 2, vec![2.0; 100]));
    }
    Ok(())
}

#[test]
fn the_owner_of_a_callers_memory_is_kept_until_a_wait_succeeds() -> Result<()> {
    for mock in mocks() {
        let mut lender = DeviceVector::upload_to(&mock.device, &[1.0; 100])?;
        let (pointer, stream) = (lender.as_mut_ptr()?, mock.device.stream_handle()?);
        let owner = Arc::new(lender);
        // SAFETY: the owner holds the array, and does not use it.
        let mut borrowed =
            unsafe { DeviceVector::from_raw(&mock.device, pointer, 100, stream, owner.clone()) }?;
        borrowed.scale(2.0)?;
        mock.inject(Fault::NoWaits, 0);
        drop(borrowed);
        assert_eq!(Arc::strong_count(&owner), 2);

        mock.disarm();
        mock.device.trim();
        assert_eq!(Arc::strong_count(&owner), 1);
    }
    Ok(())
}
