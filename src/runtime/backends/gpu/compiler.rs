//! hipRTC and NVRTC: from a kernel file to machine code.

use std::ffi::{CString, c_char, c_int};
use std::ptr::null;

use super::api::{CompilerApi, Failure, Function, NvrtcApi, Status, call};
use super::driver::text_until_nul;
use super::vendor::Vendor;
use crate::error::{Error, Result, SetupError};
use crate::runtime::backend::Handle;
use crate::runtime::program::{Instance, Program};

/// A GPU architecture.
pub(super) struct Target {
    /// Such as `gfx942:sramecc+:xnack-` or `sm_90`.
    pub(super) name: String,
    pub(super) wave_width: c_int,
}

pub(super) struct Compiler {
    vendor: Vendor,
    api: CompilerApi,
    nvrtc: Option<NvrtcApi>,
    /// Includes the driver's version, since hipRTC reports the same one in every release.
    pub(super) version: String,
}

/// What a compilation gave.
pub(super) struct Compiled {
    pub(super) code: Vec<u8>,
    pub(super) log: String,
}

impl Compiler {
    /// Loads a compiler that suits a driver of version `driver`.
    pub(super) fn load(vendor: Vendor, driver: c_int) -> Result<Self, SetupError> {
        vendor.compiler_library(driver).load(|library| {
            let api = CompilerApi::bind(library, vendor)?;
            let nvrtc = (vendor == Vendor::Nvidia).then(|| NvrtcApi::bind(library, vendor));
            let (mut major, mut minor) = (0, 0);
            // SAFETY: the pointers are to locals, and only null ones make the call fail.
            let _ = unsafe { call!(api.version, &mut major, &mut minor) };
            let version = format!("{major}.{minor} for driver {driver}");
            Ok(Self { vendor, api, nvrtc: nvrtc.transpose()?, version })
        })
    }

    /// hipRTC cannot be asked, but knows every card that its own runtime lists.
    pub(super) fn supports(&self, target: &Target) -> Result<bool, Failure> {
        let Some(nvrtc) = &self.nvrtc else { return Ok(true) };
        let mut count = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(nvrtc.target_count, &mut count) }?;
        let mut targets = vec![0; count as usize];
        // SAFETY: the vector has the length that NVRTC asked for.
        unsafe { call!(nvrtc.targets, targets.as_mut_ptr()) }?;
        Ok(targets.iter().any(|number| target.name == format!("sm_{number}")))
    }

    pub(super) fn options(&self, instance: &Instance, target: &Target) -> Vec<String> {
        let mut options = vec![
            self.vendor.pick("--offload-arch=", "--gpu-architecture=").to_owned() + &target.name,
            "-std=c++17".into(),
            // NVRTC optimises by default, but takes a generic lambda for host code.
            self.vendor.pick("-O3", "--device-as-default-execution-space").into(),
            // Kernels ask for fused multiply-adds where they want them.
            self.vendor.pick("-ffp-contract=off", "--fmad=false").into(),
        ];
        options.extend(instance.definitions(target.wave_width as usize));
        options
    }

    pub(super) fn compile(
        &self,
        program: &Program,
        target: &Target,
        options: &[String],
    ) -> Result<Compiled> {
        let c_string = |text: &str| CString::new(text).expect("sources and options hold no NUL");
        let (source, name) = (
            c_string(&[program.source, program.entry_points].concat()),
            c_string(&program.name.replace('/', "-")),
        );
        let options: Vec<CString> = options.iter().map(|option| c_string(option)).collect();
        let options: Vec<*const c_char> = options.iter().map(|option| option.as_ptr()).collect();
        let failed = |Failure { call, status }, log: &str| Error::Compile {
            program: program.name,
            target: target.name.clone(),
            log: format!("{call} returned {status}\n{log}"),
        };

        let (api, mut unit) = (&self.api, Handle::NULL);
        // SAFETY: the strings outlive the unit, which is used only between its creation and end.
        unsafe {
            call!(api.create, &mut unit, source.as_ptr(), name.as_ptr(), 0, null(), null())
                .map_err(|failure| failed(failure, ""))?;
            let code = call!(api.compile, unit, options.len() as c_int, options.as_ptr())
                .and_then(|()| output(unit, api.code_size, api.code));
            let log = text_until_nul(&output(unit, api.log_size, api.log).unwrap_or_default());
            let _ = call!(api.destroy, &mut unit);
            Ok(Compiled { code: code.map_err(|failure| failed(failure, &log))?, log })
        }
    }
}

/// The code or the log of a compilation, with a NUL appended.
///
/// # Safety
/// `unit` is alive, and `size` tells how much `read` writes.
unsafe fn output(
    unit: Handle,
    size: Function<unsafe extern "C" fn(Handle, *mut usize) -> Status>,
    read: Function<unsafe extern "C" fn(Handle, *mut c_char) -> Status>,
) -> Result<Vec<u8>, Failure> {
    let mut len = 0;
    // SAFETY: the pointer is to a local.
    unsafe { call!(size, unit, &mut len) }?;
    let mut bytes = vec![0_u8; len + 1];
    // SAFETY: the vector has room for all of it.
    unsafe { call!(read, unit, bytes.as_mut_ptr().cast()) }?;
    Ok(bytes)
}
