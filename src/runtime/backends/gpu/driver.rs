//! A vendor's driver, and the few calls in which the two differ.

use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

use super::api::{self, CudaApi, DriverApi, Failure, HipApi, call};
use super::compiler::Target;
use super::vendor::Vendor;
use crate::error::SetupError;
use crate::runtime::backend::Handle;
use crate::runtime::tuning::Properties;

pub(super) struct Driver {
    pub(super) vendor: Vendor,
    pub(super) api: DriverApi,
    own: OwnApi,
}

enum OwnApi {
    Hip(HipApi),
    Cuda(CudaApi),
}

/// One GPU, as its driver knows it.
pub(super) struct Card {
    id: c_int,
    /// CUDA's primary context. It takes device memory, so it is made at first use.
    context: OnceLock<Handle>,
}

impl Driver {
    pub(super) fn load(vendor: Vendor) -> Result<Self, SetupError> {
        vendor.driver_library().load(|library| {
            let own = match vendor {
                Vendor::Amd => OwnApi::Hip(HipApi::bind(library, vendor)?),
                Vendor::Nvidia => OwnApi::Cuda(CudaApi::bind(library, vendor)?),
            };
            Ok(Self { vendor, api: DriverApi::bind(library, vendor)?, own })
        })
    }

    pub(super) fn version(&self) -> Result<c_int, Failure> {
        let mut version = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.api.version, &mut version) }?;
        Ok(version)
    }

    pub(super) fn cards(&self) -> Result<Vec<Card>, Failure> {
        let mut count = 0;
        // SAFETY: the pointer is to a local.
        let counted = unsafe {
            call!(self.api.init, 0).and_then(|()| call!(self.api.device_count, &mut count))
        };
        match counted {
            Err(failure) if failure.status == api::NO_DEVICE => return Ok(Vec::new()),
            other => other?,
        }
        let card = |ordinal| {
            let mut id = 0;
            // SAFETY: the pointer is to a local.
            unsafe { call!(self.api.device, &mut id, ordinal) }?;
            Ok(Card { id, context: OnceLock::new() })
        };
        (0..count).map(card).collect()
    }

    pub(super) fn product_name(&self, card: &Card) -> Result<String, Failure> {
        let mut name = [0_u8; 256];
        // SAFETY: the driver writes at most the length that it is given.
        unsafe { call!(self.api.device_name, name.as_mut_ptr().cast(), 255, card.id) }?;
        Ok(text_until_nul(&name))
    }

    pub(super) fn cuda(&self) -> Option<&CudaApi> {
        match &self.own {
            OwnApi::Hip(_) => None,
            OwnApi::Cuda(cuda) => Some(cuda),
        }
    }

    fn attribute(&self, card: &Card, which: c_int) -> Result<c_int, Failure> {
        let mut value = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.api.attribute, &mut value, which, card.id) }.map(|()| value)
    }

    pub(super) fn properties(&self, card: &Card, target: &Target) -> Result<Properties, Failure> {
        let count = |(amd, nvidia)| {
            self.attribute(card, self.vendor.pick(amd, nvidia)).map(|count| count.max(1) as usize)
        };
        Ok(Properties {
            cache_bytes: count(api::CACHE_BYTES)?,
            compute_units: count(api::COMPUTE_UNITS)?,
            unit_threads: count(api::UNIT_THREADS)?,
            unit_shared_bytes: count(api::UNIT_SHARED_BYTES)?,
            wave_width: target.wave_width as usize,
            specialises: true,
        })
    }

    pub(super) fn target(&self, card: &Card) -> Result<Target, Failure> {
        let attribute = |which| self.attribute(card, which);
        match &self.own {
            OwnApi::Hip(hip) => {
                let mut properties = [0_u64; api::HIP_PROPERTIES_BYTES / 8];
                // SAFETY: the array has the size and alignment of the structure.
                unsafe { call!(hip.properties, properties.as_mut_ptr().cast(), card.id) }?;
                let bytes: &[u8] = bytemuck::cast_slice(&properties);
                let name = text_until_nul(&bytes[api::HIP_TARGET_NAME_OFFSET..]);
                Ok(Target { name, wave_width: attribute(api::HIP_WAVE_WIDTH)? })
            }
            OwnApi::Cuda(_) => {
                let major = attribute(api::CUDA_CAPABILITY_MAJOR)?;
                let minor = attribute(api::CUDA_CAPABILITY_MINOR)?;
                Ok(Target { name: format!("sm_{major}{minor}"), wave_width: 32 })
            }
        }
    }

    /// Runs `work` with `card` current, then restores the caller's device or context.
    pub(super) fn on<T>(
        &self,
        card: &Card,
        work: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        match &self.own {
            // SAFETY: the pointer is to a local, and both devices exist.
            OwnApi::Hip(hip) => unsafe {
                let mut previous = 0;
                call!(hip.current_device, &mut previous)?;
                call!(hip.set_device, card.id)?;
                let result = work();
                let restored = call!(hip.set_device, previous);
                result.and_then(|value| restored.map(|()| value))
            },
            // SAFETY: the pointers are to a local, and the context is never released.
            OwnApi::Cuda(cuda) => unsafe {
                let mut context = card.context.get().copied().unwrap_or(Handle::NULL);
                if context == Handle::NULL {
                    call!(cuda.retain_context, &mut context, card.id)?;
                    card.context.get_or_init(|| context);
                }
                call!(cuda.push_context, context)?;
                let result = work();
                let restored = call!(cuda.pop_context, &mut context);
                result.and_then(|value| restored.map(|()| value))
            },
        }
    }

    /// The driver's words for a failure.
    pub(super) fn explain(&self, Failure { status, .. }: Failure) -> String {
        let mut text = std::ptr::null();
        // SAFETY: on success the driver has stored a pointer to a static C string.
        let text =
            unsafe { call!(self.api.error_text, status, &mut text).map(|()| CStr::from_ptr(text)) };
        format!("{} (code {status})", text.unwrap_or(c"unknown error").to_string_lossy())
    }
}

pub(super) fn text_until_nul(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned()
}
