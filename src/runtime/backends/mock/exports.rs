//! How the mock libraries offer their functions.

use std::ffi::c_int;

/// Fails with a vendor's error code.
pub(super) type Outcome<T = ()> = Result<T, c_int>;

/// Declares `$find`, which gives each function by its vendors' names. `$report` turns the
/// [`Outcome`] of a body into the function's status. Callers keep the vendors' rules for pointers
/// and handles, which is what makes each body safe.
macro_rules! exports {
    (
        $visibility:vis fn $find:ident, through $report:path;
        $($($symbol:ident)|+ ($($parameter:tt: $type:ty),* $(,)?) $body:block)+
    ) => {
        $visibility fn $find(symbol: &str) -> Option<*const std::ffi::c_void> {
            $(if matches!(symbol, $(stringify!($symbol))|+) {
                #[allow(unused_unsafe, clippy::undocumented_unsafe_blocks)]
                unsafe extern "C" fn function($($parameter: $type),*) -> std::ffi::c_int {
                    $report(|| {
                        unsafe { $body };
                        Ok(())
                    })
                }
                return Some(function as _);
            })+
            None
        }
    };
}
pub(super) use exports;
