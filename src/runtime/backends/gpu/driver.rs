//! A vendor's driver, and the few calls in which the two differ.

use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

use super::api::{self, CudaApi, DriverApi, Failure, HipApi, call, text_until_nul};
use super::compiler::Target;
use super::system::System;
use super::vendor::Vendor;
use crate::error::SetupError;
use crate::runtime::backend::Handle;
use crate::runtime::tuning::Properties;

pub(in crate::runtime::backends) struct Driver {
    pub(super) system: &'static System,
    pub(super) vendor: Vendor,
    pub(super) api: DriverApi,
    own: OwnApi,
}

enum OwnApi {
    Hip(HipApi),
    Cuda(CudaApi),
}

/// One GPU, as its driver knows it.
#[derive(Clone)]
pub(super) struct Card {
    id: c_int,
    /// CUDA's primary context. It takes device memory, so it is made at first use.
    context: OnceLock<Handle>,
}

impl Driver {
    pub(in crate::runtime::backends) fn load(
        system: &'static System,
        vendor: Vendor,
    ) -> Result<Self, SetupError> {
        vendor.driver_library(system).load(system, |library| {
            let own = match vendor {
                Vendor::Amd => OwnApi::Hip(HipApi::bind(library, vendor)?),
                Vendor::Nvidia => OwnApi::Cuda(CudaApi::bind(library, vendor)?),
            };
            Ok(Some(Self { system, vendor, api: DriverApi::bind(library, vendor)?, own }))
        })
    }

    pub(super) fn version(&self) -> Result<c_int, Failure> {
        let mut version = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.api.version, &mut version) }?;
        Ok(version)
    }

    /// Initialises the driver.
    pub(super) fn card_count(&self) -> Result<c_int, Failure> {
        let mut count = 0;
        // SAFETY: the pointer is to a local.
        let counted = unsafe {
            call!(self.api.init, 0).and_then(|()| call!(self.api.device_count, &mut count))
        };
        match counted {
            Err(failure) if failure.status == api::NO_DEVICE => Ok(0),
            other => other.map(|()| count),
        }
    }

    pub(super) fn card(&self, ordinal: c_int) -> Result<Card, Failure> {
        let mut id = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(self.api.device, &mut id, ordinal) }?;
        Ok(Card { id, context: OnceLock::new() })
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

    /// Whether the card is part of the processor, and shares its memory.
    pub(super) fn is_integrated(&self, card: &Card) -> Result<bool, Failure> {
        let (amd, nvidia) = api::INTEGRATED;
        Ok(self.attribute(card, self.vendor.pick(amd, nvidia))? != 0)
    }

    pub(super) fn properties(&self, card: &Card, target: &Target) -> Result<Properties, Failure> {
        // These only tune the work, so a modest figure stands in where the driver gives 0.
        let count = |(amd, nvidia), modest| {
            let count = self.attribute(card, self.vendor.pick(amd, nvidia))?;
            Ok(if count > 0 { count as usize } else { modest })
        };
        Ok(Properties {
            cache_bytes: count(api::CACHE_BYTES, 2 << 20)?,
            compute_units: count(api::COMPUTE_UNITS, 16)?,
            unit_threads: count(api::UNIT_THREADS, 1024)?,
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
                Ok(Target::amd(text_until_nul(&bytes[api::HIP_TARGET_NAME_OFFSET..])))
            }
            OwnApi::Cuda(_) => {
                let major = attribute(api::CUDA_CAPABILITY_MAJOR)?;
                let minor = attribute(api::CUDA_CAPABILITY_MINOR)?;
                Ok(Target::nvidia(major, minor))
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

    /// Runs calls that a driver refuses while any thread captures a graph, unless it is told that
    /// they have nothing to do with that. The refusal would also spoil the capture.
    pub(super) fn beside_captures<T>(
        &self,
        work: impl FnOnce() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut mode = api::CAPTURE_RELAXED;
        // SAFETY: the pointer is to a local.
        let mut swap_mode = || unsafe { call!(self.api.swap_capture_mode, &mut mode) };
        swap_mode()?;
        let result = work();
        let restored = swap_mode();
        result.and_then(|value| restored.map(|()| value))
    }

    /// Whether no work of a HIP stream will run any more. This does not wait.
    pub(super) fn is_idle(&self, card: &Card, stream: Handle) -> bool {
        let OwnApi::Hip(hip) = &self.own else { return true };
        // SAFETY: streams are never destroyed. The wait ends at once, and lets HIP tidy up.
        let finish = || unsafe {
            call!(hip.query, stream).and_then(|()| call!(self.api.synchronize, stream))
        };
        let finished = self.on(card, || self.beside_captures(finish));
        !finished.is_err_and(|failure| failure.status == api::NOT_READY)
    }

    /// Whether `card` does no more work after `failure`.
    pub(super) fn is_sticky(&self, card: &Card, Failure { status, .. }: Failure) -> bool {
        api::STICKY.contains(&status)
            || match self.own {
                // After a fault, HIP 7 fails every call, sometimes with a code that looks harmless.
                OwnApi::Hip(_) => self.on(card, || Ok(())).is_err(),
                OwnApi::Cuda(_) => api::CUDA_STICKY.contains(&status),
            }
    }

    /// HIP keeps a thread's last error for whoever asks next, who would take it for their own.
    pub(super) fn clear_last_error(&self) {
        if let OwnApi::Hip(hip) = &self.own {
            // SAFETY: the call has no conditions.
            let _ = unsafe { call!(hip.take_last_error) };
        }
    }

    /// The driver's words for a failure.
    pub(super) fn explain(&self, Failure { status, .. }: Failure) -> String {
        if status == api::DEINITIALIZED {
            return "the process is exiting".into();
        }
        let mut text = std::ptr::null();
        // SAFETY: on success the driver has stored a pointer to a static C string.
        let text =
            unsafe { call!(self.api.error_text, status, &mut text).map(|()| CStr::from_ptr(text)) };
        format!("{} (code {status})", text.unwrap_or(c"unknown error").to_string_lossy())
    }
}
