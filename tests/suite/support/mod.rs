//! What the tests share.

pub mod catalogue;
pub mod checks;
pub mod reference;

/// Calls a generic function that returns `Result<()>` with each of the four value types.
macro_rules! for_each_type {
    ($check:ident) => {
        $check::<f32>()
            .and_then(|()| $check::<f64>())
            .and_then(|()| $check::<gpusparse::Complex32>())
            .and_then(|()| $check::<gpusparse::Complex64>())
    };
}
pub(crate) use for_each_type;

/// Asserts that a call fails with the given variant of `Error`, and that its message holds each of
/// the given texts.
macro_rules! assert_fails {
    ($call:expr, $variant:ident $(, $text:expr)*) => {
        match $call.err() {
            Some(_error @ gpusparse::Error::$variant { .. }) => {
                $(assert!(_error.to_string().contains($text), "no {:?} in: {_error}", $text);)*
            }
            other => panic!("expected {}, got {other:?}", stringify!($variant)),
        }
    };
}
pub(crate) use assert_fails;
