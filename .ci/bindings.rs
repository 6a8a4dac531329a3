//! Compiles only if `src/runtime/backends/gpu/api.rs` agrees with the vendors' headers, as bindgen
//! read them for cudarc and cubecl-hip-sys. `.ci/vendor` builds it once per version of HIP.
#![allow(warnings)]

use std::ffi::c_void;

use runtime::backend::{Address, Handle};
use vendor::*;

mod vendor {
    pub use cuda::*;
    pub use hip::*;
    pub use nvrtc::*;
}

/// A vendor's type that is passed and laid out like `Ours`.
trait Fits<Ours> {}

macro_rules! fits {
    ($($ours:ty: $($theirs:ty),+;)+) => {$($(
        impl Fits<$ours> for $theirs {}
        const _: () = assert!(size_of::<$ours>() == size_of::<$theirs>());
    )+)+};
}

fits! {
    i8: i8;
    u8: u8;
    i32: i32, u32, CUresult, nvrtcResult, CUdevice_attribute, CUstreamCaptureMode;
    u32: u32;
    u64: u64;
    usize: usize;
    Address: *mut c_void, *const c_void, CUdeviceptr;
    Handle: hipStream_t, hipEvent_t, hipModule_t, hipFunction_t, hiprtcProgram;
    Handle: CUstream, CUevent, CUmodule, CUfunction, CUcontext, CUgraph, CUgraphExec, nvrtcProgram;
}

impl Fits<c_void> for c_void {}
impl Fits<c_void> for hipDeviceProp_tR0600 {}
impl<Ours, Theirs: Fits<Ours>> Fits<*mut Ours> for *mut Theirs {}
impl<Ours, Theirs: Fits<Ours>> Fits<*const Ours> for *const Theirs {}
// Before version 7, hipRTC omits a `const` on its lists of strings.
impl Fits<*const *const i8> for *mut *const i8 {}

fn argument<Ours, Theirs: Fits<Ours>>() -> Theirs {
    unreachable!()
}

fn returns<Ours>(_: impl Fits<Ours>) {}

/// What `api.rs` imports. Here its table becomes a call to each of the vendors' declarations.
mod table {
    macro_rules! functions {
        ($(
            $(#[$doc:meta])*
            struct $table:ident { $($field:ident = $($symbol:ident)|+ ($($parameter:tt)*);)+ }
        )+) => {
            unsafe fn call_all() {
                $($(functions!(@each [$($symbol)+] ($($parameter)*));)+)+
            }
        };
        (@each [$($symbol:ident)+] $parameters:tt) => {
            $(functions!(@call $symbol $parameters);)+
        };
        (@call $symbol:ident ($($parameter:ty),* $(,)?)) => {
            crate::returns::<Status>(crate::$symbol($(crate::argument::<$parameter, _>()),*))
        };
    }
    pub(crate) use functions;
}

mod runtime {
    pub mod backend {
        pub struct Address(usize);
        pub struct Handle(usize);
    }
}

#[path = "../src/runtime/backends/gpu/api.rs"]
mod api;

macro_rules! equal {
    ($($ours:path $([$part:tt])? = $theirs:expr;)+) => {
        $(const _: () = assert!({ use api::*; $ours$(.$part)? } as i64 == $theirs as i64);)+
    };
}

equal! {
    OUT_OF_MEMORY = hipError_t_hipErrorOutOfMemory;
    OUT_OF_MEMORY = CUresult::CUDA_ERROR_OUT_OF_MEMORY;
    NO_DEVICE = hipError_t_hipErrorNoDevice;
    NO_DEVICE = CUresult::CUDA_ERROR_NO_DEVICE;
    DEINITIALIZED = hipError_t_hipErrorDeinitialized;
    DEINITIALIZED = CUresult::CUDA_ERROR_DEINITIALIZED;
    NO_BINARY = hipError_t_hipErrorNoBinaryForGpu;
    NOT_READY = hipError_t_hipErrorNotReady;
    STREAM_NON_BLOCKING = hipStreamNonBlocking;
    STREAM_NON_BLOCKING = CUstream_flags::CU_STREAM_NON_BLOCKING;
    EVENT_DISABLE_TIMING = hipEventDisableTiming;
    EVENT_DISABLE_TIMING = CUevent_flags::CU_EVENT_DISABLE_TIMING;
    PINNED_FLAGS = hipHostMallocPortable | hipHostMallocMapped;
    PINNED_FLAGS = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
    HIP_PROPERTIES_BYTES = size_of::<hipDeviceProp_tR0600>();
    HIP_TARGET_NAME_OFFSET = std::mem::offset_of!(hipDeviceProp_tR0600, gcnArchName);
    CUDA_CAPABILITY_MAJOR = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
    CUDA_CAPABILITY_MINOR = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR;
    CACHE_BYTES[0] = hipDeviceAttribute_t_hipDeviceAttributeL2CacheSize;
    CACHE_BYTES[1] = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE;
    COMPUTE_UNITS[0] = hipDeviceAttribute_t_hipDeviceAttributeMultiprocessorCount;
    COMPUTE_UNITS[1] = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
    INTEGRATED[0] = hipDeviceAttribute_t_hipDeviceAttributeIntegrated;
    INTEGRATED[1] = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_INTEGRATED;
    UNIT_THREADS[0] = hipDeviceAttribute_t_hipDeviceAttributeMaxThreadsPerMultiProcessor;
    UNIT_THREADS[1] = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR;
    CAPTURE_RELAXED = hipStreamCaptureMode_hipStreamCaptureModeRelaxed;
    CAPTURE_RELAXED = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
}

macro_rules! equal_lists {
    ($($ours:ident = [$($theirs:ident),+ $(,)?];)+) => {$(
        const _: () = {
            use CUresult::*;
            let mut rest: &[i32] = &api::$ours;
            $(
                assert!(rest[0] == $theirs as i32);
                rest = rest.split_at(1).1;
            )+
            assert!(rest.is_empty());
        };
    )+};
}

equal_lists! {
    STICKY = [
        hipError_t_hipErrorECCNotCorrectable, hipError_t_hipErrorIllegalAddress,
        hipError_t_hipErrorLaunchTimeOut, hipError_t_hipErrorContextIsDestroyed,
        hipError_t_hipErrorAssert, hipError_t_hipErrorLaunchFailure, hipError_t_hipErrorUnknown,
    ];
    STICKY = [
        CUDA_ERROR_ECC_UNCORRECTABLE, CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_LAUNCH_TIMEOUT,
        CUDA_ERROR_CONTEXT_IS_DESTROYED, CUDA_ERROR_ASSERT, CUDA_ERROR_LAUNCH_FAILED,
        CUDA_ERROR_UNKNOWN,
    ];
    CUDA_STICKY = [
        CUDA_ERROR_NVLINK_UNCORRECTABLE, CUDA_ERROR_CONTAINED, CUDA_ERROR_HARDWARE_STACK_ERROR,
        CUDA_ERROR_ILLEGAL_INSTRUCTION, CUDA_ERROR_MISALIGNED_ADDRESS,
        CUDA_ERROR_INVALID_ADDRESS_SPACE, CUDA_ERROR_INVALID_PC, CUDA_ERROR_TENSOR_MEMORY_LEAK,
        CUDA_ERROR_MPS_CLIENT_TERMINATED, CUDA_ERROR_EXTERNAL_DEVICE,
    ];
}
