//! The vendors' functions. HIP's module API and hipRTC match the CUDA driver API and NVRTC call
//! for call, so each function is declared once, with AMD's name and NVIDIA's. `.ci/bindings.rs`
//! checks this file against the vendors' headers.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use super::table::functions;
use crate::runtime::backend::{Address, Handle};

/// 0, or an error code.
pub(super) type Status = c_int;

pub(super) const OUT_OF_MEMORY: Status = 2;
/// The process is exiting.
pub(super) const DEINITIALIZED: Status = 4;
pub(super) const NO_DEVICE: Status = 100;
pub(super) const NO_BINARY: Status = 209;
pub(super) const NOT_READY: Status = 600;
/// The errors after which a device does no more work: a memory error, a bad address, a time-out, a
/// reset, an assertion, an exception, and an unknown error. `.ci/bindings.rs` has their names.
pub(super) const STICKY: [Status; 7] = [214, 700, 702, 709, 710, 719, 999];
/// Those that only CUDA has: other faults of kernels, of links, and of its server for sharing GPUs.
pub(super) const CUDA_STICKY: [Status; 10] = [220, 226, 714, 715, 716, 717, 718, 721, 810, 911];
pub(super) const STREAM_NON_BLOCKING: c_uint = 1;
pub(super) const EVENT_DISABLE_TIMING: c_uint = 2;
/// Portable and mapped: every device's kernels reach it at its host address.
pub(super) const PINNED_FLAGS: c_uint = 1 | 2;
pub(super) const HIP_PROPERTIES_BYTES: usize = 1472;
pub(super) const HIP_TARGET_NAME_OFFSET: usize = 1160;
pub(super) const CUDA_CAPABILITY_MAJOR: c_int = 75;
pub(super) const CUDA_CAPABILITY_MINOR: c_int = 76;
/// Attributes of a device, by AMD's number and NVIDIA's.
pub(super) const CACHE_BYTES: (c_int, c_int) = (19, 38);
pub(super) const COMPUTE_UNITS: (c_int, c_int) = (63, 16);
pub(super) const INTEGRATED: (c_int, c_int) = (16, 18);
pub(super) const UNIT_THREADS: (c_int, c_int) = (57, 39);
/// A capture of a graph that forbids no thread any call, or a thread that no capture forbids any.
pub(super) const CAPTURE_RELAXED: c_int = 2;

/// A function, and its name for error messages.
#[derive(Clone, Copy)]
pub(super) struct Function<F> {
    pub(super) name: &'static str,
    pub(super) call: F,
}

functions! {
    /// The calls that the two drivers share.
    struct DriverApi {
        init = hipInit | cuInit(c_uint);
        version = hipRuntimeGetVersion | cuDriverGetVersion(*mut c_int);
        error_text = hipDrvGetErrorString | cuGetErrorString(Status, *mut *const c_char);
        device_count = hipGetDeviceCount | cuDeviceGetCount(*mut c_int);
        device = hipDeviceGet | cuDeviceGet(*mut c_int, c_int);
        device_name = hipDeviceGetName | cuDeviceGetName(*mut c_char, c_int, c_int);
        attribute = hipDeviceGetAttribute | cuDeviceGetAttribute(*mut c_int, c_int, c_int);
        allocate = hipMalloc | cuMemAlloc_v2(*mut Address, usize);
        free = hipFree | cuMemFree_v2(Address);
        allocate_pinned = hipHostMalloc | cuMemHostAlloc(*mut Address, usize, c_uint);
        free_pinned = hipHostFree | cuMemFreeHost(Address);
        copy_to_device = hipMemcpyHtoDAsync | cuMemcpyHtoDAsync_v2(Address, Address, usize, Handle);
        copy_to_host = hipMemcpyDtoHAsync | cuMemcpyDtoHAsync_v2(Address, Address, usize, Handle);
        copy_on_device = hipMemcpyDtoDAsync | cuMemcpyDtoDAsync_v2(Address, Address, usize, Handle);
        set_bytes = hipMemsetD8Async | cuMemsetD8Async(Address, u8, usize, Handle);
        create_stream = hipStreamCreateWithFlags | cuStreamCreate(*mut Handle, c_uint);
        synchronize = hipStreamSynchronize | cuStreamSynchronize(Handle);
        swap_capture_mode =
            hipThreadExchangeStreamCaptureMode | cuThreadExchangeStreamCaptureMode(*mut c_int);
        wait_for_event = hipStreamWaitEvent | cuStreamWaitEvent(Handle, Handle, c_uint);
        create_event = hipEventCreateWithFlags | cuEventCreate(*mut Handle, c_uint);
        record_event = hipEventRecord | cuEventRecord(Handle, Handle);
        destroy_event = hipEventDestroy | cuEventDestroy_v2(Handle);
        load_module = hipModuleLoadData | cuModuleLoadData(*mut Handle, *const c_void);
        kernel = hipModuleGetFunction | cuModuleGetFunction(*mut Handle, Handle, *const c_char);
        launch = hipModuleLaunchKernel | cuLaunchKernel(
            Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle,
            *mut *mut c_void, *mut *mut c_void,
        );
    }

    /// The calls that only HIP needs.
    struct HipApi {
        current_device = hipGetDevice(*mut c_int);
        set_device = hipSetDevice(c_int);
        query = hipStreamQuery(Handle);
        take_last_error = hipGetLastError();
        properties = hipGetDevicePropertiesR0600(*mut c_void, c_int);
    }

    /// How CUDA selects a device, and its graphs. Those of HIP are not reliable enough to use.
    struct CudaApi {
        retain_context = cuDevicePrimaryCtxRetain(*mut Handle, c_int);
        push_context = cuCtxPushCurrent_v2(Handle);
        pop_context = cuCtxPopCurrent_v2(*mut Handle);
        destroy_stream = cuStreamDestroy_v2(Handle);
        begin_capture = cuStreamBeginCapture_v2(Handle, c_int);
        end_capture = cuStreamEndCapture(Handle, *mut Handle);
        instantiate = cuGraphInstantiateWithFlags(*mut Handle, Handle, u64);
        destroy_captured = cuGraphDestroy(Handle);
        launch_graph = cuGraphLaunch(Handle, Handle);
        destroy_graph = cuGraphExecDestroy(Handle);
    }

    /// The calls that the two run-time compilers share.
    struct CompilerApi {
        version = hiprtcVersion | nvrtcVersion(*mut c_int, *mut c_int);
        create = hiprtcCreateProgram | nvrtcCreateProgram(
            *mut Handle, *const c_char, *const c_char, c_int,
            *const *const c_char, *const *const c_char,
        );
        compile = hiprtcCompileProgram | nvrtcCompileProgram(Handle, c_int, *const *const c_char);
        log_size = hiprtcGetProgramLogSize | nvrtcGetProgramLogSize(Handle, *mut usize);
        log = hiprtcGetProgramLog | nvrtcGetProgramLog(Handle, *mut c_char);
        code_size = hiprtcGetCodeSize | nvrtcGetCUBINSize(Handle, *mut usize);
        code = hiprtcGetCode | nvrtcGetCUBIN(Handle, *mut c_char);
        destroy = hiprtcDestroyProgram | nvrtcDestroyProgram(*mut Handle);
    }

    /// Which GPUs an NVRTC can compile for.
    struct NvrtcApi {
        target_count = nvrtcGetNumSupportedArchs(*mut c_int);
        targets = nvrtcGetSupportedArchs(*mut c_int);
    }
}

/// Calls a [`Function`]; an error code becomes a [`Failure`].
macro_rules! call {
    ($function:expr $(, $argument:expr)* $(,)?) => {
        match ($function.call)($($argument),*) {
            0 => Ok(()),
            status => Err($crate::runtime::backends::gpu::api::Failure { call: $function.name, status }),
        }
    };
}
pub(super) use call;

/// A call that returned an error code.
#[derive(Clone, Copy, Debug)]
pub(super) struct Failure {
    pub(super) call: &'static str,
    pub(super) status: Status,
}

pub(super) fn text_until_nul(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned()
}
