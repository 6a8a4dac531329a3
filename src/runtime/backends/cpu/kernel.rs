//! Kernels that were compiled for the host.

use std::ffi::c_void;

use crate::error::Result;
use crate::runtime::backend::{ArgumentPointers, Grid, Handle};
use crate::runtime::program::{Instance, ValueKind};

/// `HostKernel` of `kernels/platform/host.h`.
#[repr(C)]
pub(in crate::runtime) struct HostKernel {
    run: unsafe extern "C" fn(arguments: *const *mut c_void, group: usize),
    /// The size of each argument, then 0.
    pub(in crate::runtime) argument_bytes: *const u16,
}

// SAFETY: it points only to constants.
unsafe impl Sync for HostKernel {}

/// A program's name, the values that it was compiled for, and its kernels.
pub(in crate::runtime) type HostModule = (&'static str, ValueKind, &'static [HostKernel]);

/// The handles of an instance's kernels among `modules`.
pub(in crate::runtime) fn find(modules: &[HostModule], instance: &Instance) -> Result<Vec<Handle>> {
    #[cfg(target_arch = "x86_64")]
    if !is_x86_feature_detected!("popcnt") {
        let reason = "the processor has no POPCNT instruction".into();
        return Err(crate::error::SetupError::Unavailable { device: "cpu".into(), reason }.into());
    }
    let wanted = (instance.program.name, instance.value_kind);
    let module = modules.iter().find(|&&(name, kind, _)| (name, kind) == wanted);
    let (_, _, kernels) = module.expect("the build script compiles every instantiation");
    Ok(handles(kernels))
}

pub(in crate::runtime) fn handles(kernels: &'static [HostKernel]) -> Vec<Handle> {
    kernels.iter().map(|kernel| Handle(std::ptr::from_ref(kernel).cast_mut().cast())).collect()
}

/// A kernel with its arguments.
pub(in crate::runtime) struct Call {
    kernel: &'static HostKernel,
    arguments: ArgumentPointers,
}

// SAFETY: the arguments are only read.
unsafe impl Sync for Call {}

impl Call {
    /// # Safety
    /// The grid's kernel came from [`handles`].
    pub(in crate::runtime) unsafe fn new(grid: &Grid<'_>) -> Self {
        // SAFETY: `handles` made the handle from a static.
        let kernel = unsafe { &*grid.kernel.0.cast() };
        Self { kernel, arguments: grid.parameters.pointers() }
    }

    /// Runs one thread of `group`.
    ///
    /// # Safety
    /// The grid's arguments are alive, and meet the kernel's conditions.
    pub(in crate::runtime) unsafe fn run(&self, group: usize) {
        // SAFETY: passed on to the caller.
        unsafe { (self.kernel.run)(self.arguments.as_ptr(), group) }
    }
}
