//! Tables of functions that are looked up in a vendor's library.

/// Declares structs of [`Function`](super::api::Function)s, each with a `bind` that fills it.
macro_rules! functions {
    ($(
        $(#[$doc:meta])*
        struct $table:ident {
            $($field:ident = $($symbol:ident)|+ ($($parameter:ty),* $(,)?);)+
        }
    )+) => {$(
        $(#[$doc])*
        pub(super) struct $table {
            $(pub(super) $field: Function<unsafe extern "C" fn($($parameter),*) -> Status>,)+
        }

        impl $table {
            pub(super) fn bind(
                library: &super::system::Library,
                vendor: super::vendor::Vendor,
            ) -> Result<Self, String> {
                Ok(Self {$($field: {
                    let names = [$(stringify!($symbol)),+];
                    let name = vendor.pick(names[0], names[names.len() - 1]);
                    type Signature = unsafe extern "C" fn($($parameter),*) -> Status;
                    let address = library(name)?;
                    // SAFETY: the signature is the one in the vendor's header.
                    let call = unsafe { std::mem::transmute::<*const c_void, Signature>(address) };
                    Function { name, call }
                },)+})
            }
        }
    )+};
}
pub(super) use functions;
