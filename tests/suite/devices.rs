//! Where results live.

use std::fmt::Debug;

use gpusparse::{
    Assembly, Device, DeviceCsr, DeviceGebsr, DeviceHyb, DeviceMatrix, DeviceTriplets,
    DeviceVector, IndexBase, Optimized, Result,
};

use crate::support::assert_fails;
use crate::support::catalogue::*;
use crate::support::checks::*;

#[test]
fn devices_parse_from_their_own_names_and_from_no_others() -> Result<()> {
    for device in [Device::current()?, Device::cpu()] {
        assert_eq!(device.to_string().parse::<Device>()?, device);
    }
    assert_fails!("abacus".parse::<Device>(), UnknownDevice, "abacus");
    Ok(())
}

#[test]
fn a_result_lives_where_its_input_lives() -> Result<()> {
    let host = dense::<f64>((3, 3)).to_sprs();
    assert_eq!(DeviceCsr::upload(&host)?.device(), Device::current()?);
    for device in [Device::current()?, Device::cpu()] {
        let hyb = DeviceCsr::upload_to(&device, &host)?.to_gebsr()?.compress(0.1)?.to_hyb(1)?;
        let product = hyb.mul_vec(&DeviceVector::zeros_on(&device, 3)?)?;
        assert_eq!([hyb.device(), product.device()], [device; 2]);
    }
    Ok(())
}

#[test]
fn every_constructor_can_name_its_device() -> Result<()> {
    let (cpu, matrix, base) = (Device::cpu(), dense::<f64>((3, 3)), IndexBase::Zero);
    let devices = [
        DeviceCsr::from_parts_on(&cpu, &matrix.csr_parts(base))?.device(),
        DeviceGebsr::from_parts_on(&cpu, &matrix.gebsr_parts((2, 2).into(), base))?.device(),
        DeviceHyb::from_parts_on(&cpu, &matrix.hyb_parts(2, base))?.device(),
        DeviceTriplets::upload_to(&cpu, (1, 1), &[0], &[0], &[1.0])?.to_csr()?.device(),
        Assembly::new_on(&cpu, (1, 1), &[0], &[0])?.assemble(&[1.0])?.device(),
        DeviceVector::upload_to(&cpu, &[1.0])?.device(),
        DeviceMatrix::upload_to(&cpu, (1, 1), &[1.0])?.device(),
    ];
    assert_eq!(devices, [cpu; 7]);
    Ok(())
}

#[test]
fn a_matrix_made_on_one_thread_is_complete_on_another() -> Result<()> {
    let matrix = scattered::<f64>((90, 80), 1500);
    let csr = upload(&matrix)?;
    let gebsr = std::thread::spawn(move || csr.to_gebsr_with((2, 3))).join().unwrap()?;
    assert_gebsr(&gebsr, &matrix, (2, 3).into())
}

/// The simulator supplies the second device on a machine without a GPU.
#[cfg(feature = "simulator")]
#[test]
fn mixing_devices_in_one_call_is_an_error() -> Result<()> {
    let here = Device::current()?;
    let there = if here == Device::cpu() { "sim32".parse()? } else { Device::cpu() };
    let host = dense::<f64>((3, 3)).to_sprs();
    let (csr, far_csr) = (DeviceCsr::upload(&host)?, DeviceCsr::upload_to(&there, &host)?);
    let (mut near, mut far) = (DeviceVector::zeros(3)?, DeviceVector::zeros_on(&there, 3)?);
    for operator in crate::product::operators(&csr, (2, 2).into(), 1)? {
        assert_fails!(operator.spmv(1.0, &far, 0.0, &mut near), DeviceMismatch);
        assert_fails!(operator.spmv(1.0, &near, 0.0, &mut far), DeviceMismatch);
        assert_fails!(operator.mul_mat(&DeviceMatrix::zeros_on(&there, (3, 2))?), DeviceMismatch);
    }
    assert_fails!(near.dot(&far), DeviceMismatch, &there.to_string());
    assert_fails!(near.axpby(1.0, &far, 1.0), DeviceMismatch);
    assert_fails!(near.copy_from(&far), DeviceMismatch);
    assert_fails!(csr.to_gebsr()?.refresh(&far_csr), DeviceMismatch);
    assert_fails!(csr.to_hyb(1)?.refresh(&far_csr), DeviceMismatch);
    Ok(())
}

const fn assert_shareable<V: Clone + Debug + Send + Sync>() {}
const _: () = {
    assert_shareable::<(DeviceCsr<f32>, DeviceGebsr<f32>, DeviceHyb<f32>, Optimized<f32>)>();
    assert_shareable::<(DeviceVector<f32>, DeviceMatrix<f32>)>();
};
