//! The mock of the HIP runtime and of the CUDA driver, with the habits of each.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::{process, ptr};

use parking_lot::MutexGuard;

use super::card::{CARDS, Card, FORBIDDEN_BY_CAPTURE, Fault, INVALID_VALUE, Mark, State, Work};
use super::compiler::{self, Module};
use super::exports::{Outcome, exports};
use crate::runtime::backend::{Address, Grid, Handle, Parameters, Space};
use crate::runtime::backends::cpu::kernel::{Call, HostKernel};
use crate::runtime::backends::gpu::Vendor;

const NO_DEVICE: c_int = 100;
const INVALID_CONTEXT: c_int = 201;
const ILLEGAL_STATE: c_int = 401;
const NOT_FOUND: c_int = 500;
const CAPTURE_RELAXED: c_int = 2;
/// Where a thread has no current card, so that a call that forgets to set one fails.
const NO_CARD: c_int = -1;

/// Added to its id, this gives the ordinal of a card that is on no machine.
pub(super) const UNLISTED: c_int = 1 << 30;

/// The ids of the installed machine's cards.
pub(super) static LISTED: OnceLock<Vec<c_int>> = OnceLock::new();
/// The process that first called a driver.
static PROCESS: OnceLock<u32> = OnceLock::new();
static IS_HIP_GONE: AtomicBool = AtomicBool::new(false);

thread_local! {
    static CURRENT: Cell<c_int> = const { Cell::new(NO_CARD) };
    static CAPTURE_MODE: Cell<c_int> = const { Cell::new(0) };
    static LAST_ERROR: Cell<c_int> = const { Cell::new(0) };
    static LOADED_MODULES: Cell<usize> = const { Cell::new(0) };
}

/// What another library would get from `hipGetLastError` on this thread.
pub fn last_error() -> c_int {
    LAST_ERROR.get()
}

pub fn modules_loaded_by_this_thread() -> usize {
    LOADED_MODULES.get()
}

/// A panic here aborts the process, which stands for the real driver's crash.
fn report(call: impl FnOnce() -> Outcome) -> c_int {
    assert_eq!(*PROCESS.get_or_init(process::id), process::id(), "a forked process used the GPU");
    call().err().inspect(|&code| LAST_ERROR.set(code)).unwrap_or(0)
}

extern "C" fn tear_down_hip() {
    IS_HIP_GONE.store(true, Ordering::SeqCst);
    if PROCESS.get() == Some(&process::id()) {
        let mut cards =
            CARDS.read().clone().into_iter().filter(|it| it.model.vendor() == Vendor::Amd);
        assert!(!cards.any(|card| card.state.lock().is_working()), "HIP freed running code");
    }
}

fn enter(id: c_int) -> Outcome<MutexGuard<'static, State>> {
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
    }
    static TEAR_DOWN: OnceLock<c_int> = OnceLock::new();
    let card = Card::with_id(id).map_err(|_| INVALID_CONTEXT)?;
    if card.model.vendor() == Vendor::Amd {
        TEAR_DOWN.get_or_init(|| atexit(tear_down_hip));
        assert!(!IS_HIP_GONE.load(Ordering::SeqCst), "HIP was called after its exit handler");
    }
    let state = card.state.lock();
    state.breakage.map_or(Ok(state), Err)
}

fn current() -> Outcome<MutexGuard<'static, State>> {
    enter(CURRENT.get())
}

/// For the calls that another thread's capture forbids.
fn current_unless_captured() -> Outcome<MutexGuard<'static, State>> {
    let mut state = current()?;
    if CAPTURE_MODE.get() != CAPTURE_RELAXED {
        state.fail_if(Fault::Capture, FORBIDDEN_BY_CAPTURE)?;
    }
    Ok(state)
}

fn run(stream: Handle, work: impl Fn() + Send + Sync + 'static) -> Outcome {
    current()?.push(stream, Work::Run(Arc::new(work)))
}

fn listed(vendor: Vendor) -> Vec<c_int> {
    let is_vendors = |&id: &c_int| Card::with_id(id).is_ok_and(|it| it.model.vendor() == vendor);
    LISTED.get().into_iter().flatten().copied().filter(is_vendors).collect()
}

fn count(vendor: Vendor) -> Outcome<c_int> {
    Some(listed(vendor).len() as c_int).filter(|&count| count > 0).ok_or(NO_DEVICE)
}

fn id_of(vendor: Vendor, ordinal: c_int) -> c_int {
    if ordinal >= UNLISTED { ordinal - UNLISTED } else { listed(vendor)[ordinal as usize] }
}

/// Those of an H100, except that AMD's cache is unknown and its waves are always said to be wide.
fn attribute(card: &Card, which: c_int) -> Outcome<c_int> {
    let capability = || card.model.target["sm_".len()..].parse::<c_int>().unwrap();
    Ok(match (card.model.vendor(), which) {
        (Vendor::Amd, 16) | (Vendor::Nvidia, 18) => card.model.is_integrated.into(),
        (Vendor::Amd, 63) | (Vendor::Nvidia, 16) => 132,
        (Vendor::Amd, 57) | (Vendor::Nvidia, 39) => 2048,
        (Vendor::Amd, 19) => 0,
        (Vendor::Amd, 87) => 64,
        (Vendor::Nvidia, 38) => 50 << 20,
        (Vendor::Nvidia, 75) => capability() / 10,
        (Vendor::Nvidia, 76) => capability() % 10,
        _ => return Err(INVALID_VALUE),
    })
}

/// # Safety
/// `arguments` are a `Grid` of `kernels/platform/gpu.h`, and then those of the kernel, whose
/// conditions hold until it has run.
unsafe fn launch(
    kernel: Handle,
    [across, down, group_threads]: [c_uint; 3],
    stream: Handle,
    arguments: *const *const u8,
) -> Outcome {
    let mut parameters = Parameters::default();
    // SAFETY: passed on to the caller. Kernels come from `Module::kernel`.
    let [skip, groups] = unsafe {
        let sizes = (*kernel.0.cast::<HostKernel>()).argument_bytes;
        for index in (0..).take_while(|&index| *sizes.add(index) != 0) {
            let bytes =
                ptr::slice_from_raw_parts(*arguments.add(1 + index), (*sizes.add(index)).into());
            parameters.start_next();
            parameters.push(&*bytes, 1);
        }
        *arguments.read().cast::<[usize; 2]>()
    };
    assert!(across as usize * down as usize >= groups, "the grid is too small");
    // SAFETY: as above.
    run(stream, move || unsafe {
        let (parameters, skip) = (&parameters, Address(skip));
        if skip.pointer::<u32>().as_ref().is_none_or(|&flag| flag == 0) {
            let call =
                Call::new(&Grid { kernel, name: "", groups, group_threads, parameters, skip });
            (0..groups).for_each(|group| call.run(group));
        }
    })
}

/// # Safety
/// `to` has room for the text and a NUL.
unsafe fn write_text(to: *mut c_char, text: &str) {
    // SAFETY: passed on to the caller.
    unsafe { to.copy_from([text, "\0"].concat().as_ptr().cast(), text.len() + 1) }
}

exports! {
    pub(super) fn find, through report;

    hipInit(_: c_uint) { count(Vendor::Amd)?; }
    cuInit(_: c_uint) { count(Vendor::Nvidia)?; }
    hipRuntimeGetVersion(version: *mut c_int) { *version = 70_200_000 }
    cuDriverGetVersion(version: *mut c_int) { *version = 13_000 }
    hipDrvGetErrorString | cuGetErrorString(_: c_int, text: *mut *const c_char) {
        *text = c"injected fault".as_ptr();
    }
    hipGetLastError() { LAST_ERROR.set(0) }

    hipGetDeviceCount(to: *mut c_int) { *to = count(Vendor::Amd)? }
    cuDeviceGetCount(to: *mut c_int) { *to = count(Vendor::Nvidia)? }
    hipDeviceGet(id: *mut c_int, ordinal: c_int) { *id = id_of(Vendor::Amd, ordinal) }
    cuDeviceGet(id: *mut c_int, ordinal: c_int) { *id = id_of(Vendor::Nvidia, ordinal) }
    hipDeviceGetName | cuDeviceGetName(name: *mut c_char, _: c_int, id: c_int) {
        drop(enter(id)?);
        write_text(name, "stand-in for a GPU");
    }
    hipDeviceGetAttribute | cuDeviceGetAttribute(value: *mut c_int, which: c_int, id: c_int) {
        *value = attribute(Card::with_id(id)?, which)?;
    }
    hipGetDevicePropertiesR0600(properties: *mut c_char, id: c_int) {
        const TARGET_NAME_OFFSET: usize = 1160;
        write_text(properties.add(TARGET_NAME_OFFSET), Card::with_id(id)?.model.target);
    }

    hipGetDevice(id: *mut c_int) { *id = CURRENT.get() }
    hipSetDevice(id: c_int) {
        if id != NO_CARD {
            drop(enter(id)?);
        }
        CURRENT.set(id);
    }
    cuDevicePrimaryCtxRetain(context: *mut usize, id: c_int) { *context = id as usize + 1 }
    cuCtxPushCurrent_v2(context: usize) {
        assert_eq!(CURRENT.replace(context as c_int - 1), NO_CARD);
    }
    cuCtxPopCurrent_v2(context: *mut usize) { *context = CURRENT.replace(NO_CARD) as usize + 1 }
    hipThreadExchangeStreamCaptureMode | cuThreadExchangeStreamCaptureMode(mode: *mut c_int) {
        *mode = CAPTURE_MODE.replace(*mode);
    }

    hipMalloc | cuMemAlloc_v2(address: *mut Address, bytes: usize) {
        *address = current_unless_captured()?.allocate(Space::Device, bytes)?;
    }
    hipHostMalloc | cuMemHostAlloc(address: *mut Address, bytes: usize, _: c_uint) {
        *address = current_unless_captured()?.allocate(Space::Pinned, bytes)?;
    }
    hipFree | cuMemFree_v2(address: Address) {
        current_unless_captured()?.free(Space::Device, address);
    }
    hipHostFree | cuMemFreeHost(address: Address) {
        current_unless_captured()?.free(Space::Pinned, address);
    }
    hipMemcpyHtoDAsync | hipMemcpyDtoHAsync | hipMemcpyDtoDAsync | cuMemcpyHtoDAsync_v2
    | cuMemcpyDtoHAsync_v2 | cuMemcpyDtoDAsync_v2(
        to: Address, from: Address, bytes: usize, stream: Handle,
    ) {
        run(stream, move || to.pointer::<u8>().copy_from_nonoverlapping(from.pointer(), bytes))?;
    }
    hipMemsetD8Async | cuMemsetD8Async(to: Address, value: u8, bytes: usize, stream: Handle) {
        run(stream, move || to.pointer::<u8>().write_bytes(value, bytes))?;
    }

    hipStreamCreateWithFlags | cuStreamCreate(stream: *mut Handle, _: c_uint) {
        *stream = current()?.create_stream();
    }
    cuStreamDestroy_v2(_: Handle) { current()?.ledger.streams -= 1 }
    hipStreamSynchronize | cuStreamSynchronize(stream: Handle) {
        current_unless_captured()?.synchronize(stream)?;
    }
    hipStreamQuery(stream: Handle) { current_unless_captured()?.query(stream)? }
    hipEventCreateWithFlags | cuEventCreate(event: *mut *mut Option<Mark>, _: c_uint) {
        *event = Box::into_raw(Box::default());
    }
    hipEventRecord | cuEventRecord(event: *mut Option<Mark>, stream: Handle) {
        if stream != Handle::NULL {
            *event = Some(current()?.mark(stream));
        }
    }
    hipStreamWaitEvent | cuStreamWaitEvent(stream: Handle, event: *mut Option<Mark>, _: c_uint) {
        if let Some(mark) = *event {
            current()?.push(stream, Work::After(mark))?;
        }
    }
    hipEventDestroy | cuEventDestroy_v2(event: *mut Option<Mark>) { drop(Box::from_raw(event)) }

    hipModuleLoadData | cuModuleLoadData(module: *mut *const Module, code: *const c_char) {
        let (code, vendor) = (CStr::from_ptr(code), Card::with_id(CURRENT.get())?.model.vendor());
        current_unless_captured()?.load_module(vendor, code.count_bytes() + 1)?;
        LOADED_MODULES.set(LOADED_MODULES.get() + 1);
        *module = Box::into_raw(Box::new(compiler::decode(code.to_str().unwrap())));
    }
    hipModuleGetFunction | cuModuleGetFunction(
        kernel: *mut Handle, module: &Module, name: *const c_char,
    ) {
        *kernel = module.kernel(CStr::from_ptr(name).to_str().unwrap()).ok_or(NOT_FOUND)?;
    }
    hipModuleLaunchKernel | cuLaunchKernel(
        kernel: Handle, across: c_uint, down: c_uint, _: c_uint, threads: c_uint, _: c_uint,
        _: c_uint, _: c_uint, stream: Handle, arguments: *const *const u8, _: *const c_void,
    ) {
        launch(kernel, [across, down, threads], stream, arguments)?;
    }

    cuStreamBeginCapture_v2(stream: Handle, _: c_int) {
        let mut state = current()?;
        state.step_towards_graph()?;
        state.queue(stream).captured = Some(Vec::new());
    }
    cuStreamEndCapture(stream: Handle, graph: *mut *mut Vec<Work>) {
        let mut state = current()?;
        let captured = state.queue(stream).captured.take().ok_or(ILLEGAL_STATE)?;
        *graph = state.create_graph(captured)?;
    }
    cuGraphInstantiateWithFlags(graph: *mut *mut Vec<Work>, captured: *const Vec<Work>, _: u64) {
        *graph = current_unless_captured()?.create_graph((*captured).clone())?;
    }
    cuGraphLaunch(graph: *const Vec<Work>, stream: Handle) {
        let mut state = current()?;
        (*graph).iter().try_for_each(|work| state.push(stream, work.clone()))?;
    }
    cuGraphDestroy | cuGraphExecDestroy(graph: *mut Vec<Work>) {
        current()?.ledger.graphs -= 1;
        drop(Box::from_raw(graph));
    }
}
