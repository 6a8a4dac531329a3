//! The mock of hipRTC and NVRTC. Its machine code is a few lines that name a module of the CPU's.

use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_int};
use std::ptr;

use super::exports::{Outcome, exports};
use crate::runtime::backend::Handle;
use crate::runtime::backends::cpu::MODULES;
use crate::runtime::backends::cpu::kernel::HostKernel;
use crate::runtime::program::ValueKind;

/// What each NVRTC compiles for.
const TARGETS_OF_12: [c_int; 3] = [60, 75, 90];
const TARGETS_OF_13: [c_int; 3] = [75, 87, 90];

pub(super) struct Module(HashMap<String, &'static HostKernel>);

impl Module {
    pub(super) fn kernel(&self, name: &str) -> Option<Handle> {
        Some(Handle(ptr::from_ref(*self.0.get(name)?).cast_mut().cast()))
    }
}

/// One compilation.
struct Unit {
    name: String,
    kernels: Vec<String>,
    code: String,
}

impl Unit {
    fn new(name: &str, source: &str) -> Self {
        let entries = source.lines().rev().skip(1).map_while(|line| line.strip_prefix("ENTRY "));
        let mut kernels: Vec<_> = entries.map(|it| it[..it.find('(').unwrap()].into()).collect();
        kernels.reverse();
        Self { name: name.into(), kernels, code: String::new() }
    }

    /// The code is the module's position, its kernels, and on AMD the width of its waves.
    fn compile(&mut self, options: &[&str]) {
        let option = |key: &str| options.iter().find_map(|option| option.strip_prefix(key));
        let number = |key| option(key).unwrap().parse::<u32>().unwrap();
        let is_set = |key| number(key) == 1;
        let kind = ValueKind::new(
            number("-DVALUE_BYTES="),
            is_set("-DVALUE_IS_COMPLEX="),
            is_set("-DSTORES_SINGLES="),
        );
        let position =
            MODULES.iter().position(|it| it.1 == kind && it.0.replace('/', "-") == self.name);
        self.code = format!("{}\n{}\n", position.unwrap(), self.kernels.join(" "));
        if let Some(target) = option("--offload-arch=") {
            let appended = std::env::var("HIPRTC_COMPILE_OPTIONS_APPEND").unwrap_or_default();
            let is_wide = target.starts_with("gfx9") || appended.contains("-mwavefrontsize64");
            self.code += &format!(".wavefront_size{}", char::from(if is_wide { 64 } else { 32 }));
        }
    }
}

pub(super) fn decode(code: &str) -> Module {
    let mut lines = code.lines();
    let (_, _, kernels) = MODULES[lines.next().unwrap().parse::<usize>().unwrap()];
    Module(lines.next().unwrap().split(' ').map(String::from).zip(kernels).collect())
}

fn report(call: impl FnOnce() -> Outcome) -> c_int {
    call().err().unwrap_or(0)
}

/// # Safety
/// `text` is a C string that outlives the result.
unsafe fn text<'a>(text: *const c_char) -> &'a str {
    // SAFETY: passed on to the caller.
    unsafe { CStr::from_ptr(text) }.to_str().unwrap()
}

exports! {
    pub(super) fn find, through report;

    hiprtcVersion | nvrtcVersion(major: *mut c_int, minor: *mut c_int) {
        (*major, *minor) = (13, 0);
    }
    nvrtcGetNumSupportedArchs(count: *mut c_int) { *count = TARGETS_OF_13.len() as c_int }
    nvrtcGetSupportedArchs(targets: *mut [c_int; 3]) { *targets = TARGETS_OF_13 }
    hiprtcCreateProgram | nvrtcCreateProgram(
        unit: *mut *mut Unit, source: *const c_char, name: *const c_char,
        _: c_int, _: usize, _: usize,
    ) {
        *unit = Box::into_raw(Box::new(Unit::new(text(name), text(source))));
    }
    hiprtcCompileProgram | nvrtcCompileProgram(
        unit: &mut Unit, count: c_int, options: *const *const c_char,
    ) {
        let options = (0..count as usize).map(|index| text(*options.add(index)));
        unit.compile(&options.collect::<Vec<_>>());
    }
    hiprtcGetProgramLogSize | nvrtcGetProgramLogSize(_: &Unit, size: *mut usize) { *size = 0 }
    hiprtcGetProgramLog | nvrtcGetProgramLog(_: &Unit, _: *mut u8) {}
    hiprtcGetCodeSize | nvrtcGetCUBINSize(unit: &Unit, size: *mut usize) { *size = unit.code.len() }
    hiprtcGetCode | nvrtcGetCUBIN(unit: &Unit, code: *mut u8) {
        code.copy_from(unit.code.as_ptr(), unit.code.len());
    }
    hiprtcDestroyProgram | nvrtcDestroyProgram(unit: *mut *mut Unit) { drop(Box::from_raw(*unit)) }
}

exports! {
    pub(super) fn find_in_nvrtc_12, through report;

    nvrtcVersion(major: *mut c_int, minor: *mut c_int) { (*major, *minor) = (12, 9) }
    nvrtcGetSupportedArchs(targets: *mut [c_int; 3]) { *targets = TARGETS_OF_12 }
}
