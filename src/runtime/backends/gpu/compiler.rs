//! hipRTC and NVRTC: from a kernel file to machine code.

use std::ffi::{CString, c_char, c_int};
use std::ptr::null;

use super::api::{CompilerApi, Failure, Function, NvrtcApi, Status, call, text_until_nul};
use super::system::System;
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

impl Target {
    /// The width is the compiler's default, and not what the driver reports, since the code decides
    /// it and the two can differ: 64 up to the names like `gfx942`, and 32 from `gfx1010` on.
    pub(super) fn amd(name: String) -> Self {
        let is_rdna = name.split(':').next().is_some_and(|chip| chip.len() > "gfx942".len());
        Self { name, wave_width: if is_rdna { 32 } else { 64 } }
    }

    pub(super) fn nvidia(major: c_int, minor: c_int) -> Self {
        Self { name: format!("sm_{major}{minor}"), wave_width: 32 }
    }

    /// A width other than this target's, which options from the environment gave to AMD's `code`.
    /// Its metadata hold each kernel's width as the byte after a key.
    fn other_wave_width(&self, code: &[u8]) -> Option<c_int> {
        const KEY: &[u8] = b".wavefront_size";
        let widths = memchr::memmem::find_iter(code, KEY).filter_map(|at| code.get(at + KEY.len()));
        widths.map(|&width| width.into()).find(|&width| width != self.wave_width)
    }
}

pub(super) struct Compiler {
    vendor: Vendor,
    api: CompilerApi,
    /// Includes the driver's version, since hipRTC reports the same one in every release.
    pub(super) version: String,
    /// What the environment held when the library was loaded.
    first_settings: String,
}

/// What a compilation gave.
pub(super) struct Compiled {
    pub(super) code: Vec<u8>,
    pub(super) log: String,
}

impl Compiler {
    /// The first compiler that suits a driver of version `driver` and the `target` of `device`.
    pub(super) fn load(
        system: &System,
        vendor: Vendor,
        driver: c_int,
        target: &Target,
        device: &str,
    ) -> Result<Self, SetupError> {
        let mut unsuitable = Vec::new();
        let found = vendor.compiler_library(system, driver).load(system, |library| {
            let api = CompilerApi::bind(library, vendor)?;
            let (mut major, mut minor) = (0, 0);
            // SAFETY: the pointers are to locals, and only null ones make the call fail.
            let _ = unsafe { call!(api.version, &mut major, &mut minor) };
            // hipRTC cannot be asked, but knows every card that its own runtime lists.
            if vendor == Vendor::Nvidia
                && !supports(&NvrtcApi::bind(library, vendor)?, target)
                    .map_err(|Failure { call, status }| format!("{call} returned {status}"))?
            {
                unsuitable.push(format!("{major}.{minor}"));
                return Ok(None);
            }
            let version = format!("{major}.{minor} for driver {driver}");
            Ok(Some(Self { vendor, api, version, first_settings: vendor.compiler_settings() }))
        });
        unsuitable.sort();
        unsuitable.dedup();
        found.map_err(|missing| match unsuitable.is_empty() {
            true => missing,
            false => SetupError::Unavailable {
                device: device.into(),
                reason: format!(
                    "NVRTC {} cannot compile for {}: install one that can, and set CUDA_PATH",
                    unsuitable.join(" and "),
                    target.name
                ),
            },
        })
    }

    /// The options that come from the environment. Some are read once, and others at each use.
    pub(super) fn settings(&self) -> [String; 2] {
        [self.first_settings.clone(), self.vendor.compiler_settings()]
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
        let rejected =
            |log| Error::Compile { program: program.name, target: target.name.clone(), log };
        let failed = |Failure { call, status }, log: &str| {
            rejected(format!("{call} returned {status}\n{log}"))
        };

        let (api, mut unit) = (&self.api, Handle::NULL);
        // SAFETY: the strings outlive the unit, which is used only between its creation and end.
        let (code, log) = unsafe {
            call!(api.create, &mut unit, source.as_ptr(), name.as_ptr(), 0, null(), null())
                .map_err(|failure| failed(failure, ""))?;
            let code = call!(api.compile, unit, options.len() as c_int, options.as_ptr())
                .and_then(|()| output(unit, api.code_size, api.code));
            let log = text_until_nul(&output(unit, api.log_size, api.log).unwrap_or_default());
            let _ = call!(api.destroy, &mut unit);
            (code.map_err(|failure| failed(failure, &log))?, log)
        };
        if let Some(width) = target.other_wave_width(&code) {
            return Err(rejected(format!(
                "the compiler made waves of {width} lanes, but the kernels need {}: check \
                 HIPRTC_COMPILE_OPTIONS_APPEND",
                target.wave_width
            )));
        }
        Ok(Compiled { code, log })
    }
}

/// Whether an NVRTC can compile for `target`.
fn supports(nvrtc: &NvrtcApi, target: &Target) -> Result<bool, Failure> {
    let mut count = 0;
    // SAFETY: the pointer is to a local.
    unsafe { call!(nvrtc.target_count, &mut count) }?;
    let mut targets = vec![0; count as usize];
    // SAFETY: the vector has the length that NVRTC asked for.
    unsafe { call!(nvrtc.targets, targets.as_mut_ptr()) }?;
    Ok(targets.iter().any(|number| target.name == format!("sm_{number}")))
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
