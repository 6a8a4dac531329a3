//! Loading kernels.

use gpusparse::mock::{self, Fault, Mock, Model};
use gpusparse::{DeviceCsr, DeviceVector, Error, Result};
use sprs::CsMat;

const NO_BINARY: i32 = 209;

#[test]
fn a_module_that_finds_no_memory_gets_what_the_pool_kept() -> Result<()> {
    for mock in [Model::AMD, Model::NVIDIA].map(Mock::of) {
        let mut vector = DeviceVector::upload_to(&mock.device, &[1.0])?;
        let large = DeviceVector::upload_to(&mock.device, &[1.0; 1000])?;
        mock.fill();
        assert!(matches!(vector.scale(2.0), Err(Error::OutOfMemory { .. })));
        drop(large);
        vector.scale(2.0)?;
        assert_eq!((vector.to_vec()?, mock.device.memory().cached), (vec![2.0], 0));
    }
    Ok(())
}

#[test]
fn a_module_that_is_refused_with_memory_to_spare_is_not_called_out_of_memory() -> Result<()> {
    let mock = Mock::of(Model::AMD);
    let mut vector = DeviceVector::upload_to(&mock.device, &[1.0])?;
    mock.inject(Fault::Code(NO_BINARY), 0);
    assert!(matches!(vector.scale(2.0), Err(Error::Driver { call: "hipModuleLoadData", .. })));
    vector.scale(2.0)
}

#[test]
fn only_nvrtc_is_given_threads_to_compile_on() -> Result<()> {
    for (model, has_threads) in [(Model::AMD, false), (Model::NVIDIA, true)] {
        let (mock, before) = (Mock::of(model), mock::modules_loaded_by_this_thread());
        DeviceCsr::upload_to(&mock.device, &CsMat::<f64>::eye(5))?.compress(0.5)?;
        let here = mock::modules_loaded_by_this_thread() - before;
        assert_eq!(here < mock.ledger().modules, has_threads);
    }
    Ok(())
}
