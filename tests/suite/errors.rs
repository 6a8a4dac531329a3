//! What a user sees of an error.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use gpusparse::{DeviceCsr, DeviceMatrix, DeviceVector, Result};
use sprs::TriMat;

use crate::support::catalogue::*;
use crate::support::checks::*;

thread_local! {
    static PANICKED_IN: RefCell<String> = const { RefCell::new(String::new()) };
}

/// The file that a panic of `call` names.
pub fn file_of_panic<R>(call: impl FnOnce() -> R) -> String {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            PANICKED_IN.set(info.location().unwrap().file().into());
            report(info);
        }));
    });
    assert!(panic::catch_unwind(AssertUnwindSafe(call)).is_err(), "there was no panic");
    PANICKED_IN.take()
}

#[test]
fn operators_and_conversions_panic_at_the_callers_line() -> Result<()> {
    let csr = upload(&parse("1 2"))?;
    let (blocks, hyb, optimized) = (csr.to_gebsr()?, csr.to_hyb(1)?, csr.optimize()?);
    let (x, xs) = (DeviceVector::zeros(3)?, DeviceMatrix::zeros((3, 2))?);
    let files = [
        file_of_panic(|| &csr * &x),
        file_of_panic(|| &blocks * &xs),
        file_of_panic(|| &hyb * &x),
        file_of_panic(|| &optimized * &xs),
        file_of_panic(|| DeviceCsr::from(TriMat::<f64>::new((1 << 31, 1)))),
    ];
    assert_eq!(files, [file!(); 5]);
    Ok(())
}

#[test]
fn an_error_returned_from_main_shows_its_message() -> Result<()> {
    let error = upload(&parse("1 0"))?.update_from(&parse("0 1").to_sprs()).unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());
    assert!(error.to_string().contains("no entry at row 0, column 1"));
    Ok(())
}
