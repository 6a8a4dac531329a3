//! A GPU as a device.

use std::ffi::CString;
use std::time::{Duration, Instant};

use super::api::{self, DriverApi, Failure, call};
use super::cache;
use super::compiler::{Compiler, Target};
use super::driver::{Card, Driver};
use super::graph::CudaGraph;
use crate::error::{Error, Result};
use crate::runtime::backend::{Address, Backend, Direction, Graph, Grid, Handle, Space};
use crate::runtime::program::Instance;
use crate::runtime::tuning::Properties;

/// Past this, the few microseconds that watching saves no longer matter.
const LONGEST_WATCH: Duration = Duration::from_millis(1);

/// As many as a kernel can count.
const MOST_GROUPS: usize = i32::MAX as usize;

/// `Grid` of `kernels/platform/gpu.h`, which every entry point takes first.
#[repr(C)]
struct Header {
    skip: Address,
    groups: u64,
}

pub(super) struct Gpu {
    pub(super) name: String,
    pub(super) driver: &'static Driver,
    pub(super) compiler: &'static Compiler,
    pub(super) card: Card,
    pub(super) target: Target,
    pub(super) properties: Properties,
}

impl Gpu {
    /// Runs driver calls with this GPU current.
    pub(super) fn run<T>(&self, calls: impl FnOnce(&DriverApi) -> Result<T, Failure>) -> Result<T> {
        let result = self.driver.on(&self.card, || calls(&self.driver.api));
        result.map_err(|failure| self.error(failure.call, self.driver.explain(failure)))
    }

    /// Like [`run`](Self::run), but gives `None` where memory runs out.
    fn run_if_room<T>(
        &self,
        calls: impl FnOnce(&DriverApi) -> Result<T, Failure>,
    ) -> Result<Option<T>> {
        self.run(|api| match calls(api) {
            Err(failure) if failure.status == api::OUT_OF_MEMORY => Ok(None),
            other => other.map(Some),
        })
    }

    fn error(&self, call: &'static str, reason: String) -> Error {
        Error::Driver { device: self.name.clone(), call, reason }
    }

    fn machine_code(&self, instance: &Instance) -> Result<Vec<u8>> {
        let program = instance.program;
        let options = self.compiler.options(instance, &self.target);
        let inputs =
            [program.source, &options.join(" "), &self.compiler.version, program.entry_points];
        cache::get_or_compile(cache::folder().as_deref(), program.name, &inputs, || {
            let start = Instant::now();
            let compiled = self.compiler.compile(program, &self.target, &options)?;
            let (name, time) = (program.name, start.elapsed());
            log::info!("compiled the kernels of `{name}` for {} in {time:.0?}", self.target.name);
            log::debug!("options: {}\n{}", inputs[1], compiled.log);
            Ok(compiled.code)
        })
    }
}

impl Backend for Gpu {
    fn is_gpu(&self) -> bool {
        true
    }

    fn properties(&self) -> Properties {
        self.properties
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Option<Address>> {
        let mut address = Address::default();
        // SAFETY: the pointer is to a local.
        let allocated = self.run_if_room(|api| unsafe {
            match space {
                Space::Device => call!(api.allocate, &mut address, bytes),
                Space::Pinned => call!(api.allocate_pinned, &mut address, bytes, api::PINNED_FLAGS),
            }
        })?;
        Ok(allocated.map(|()| address))
    }

    unsafe fn free(&self, space: Space, address: Address, _: usize) {
        // This fails only when the device is lost or the process exits, and the memory with it.
        let _ = self.run(|api| {
            let free = if space == Space::Device { api.free } else { api.free_pinned };
            // SAFETY: passed on to the caller.
            unsafe { call!(free, address) }
        });
    }

    fn create_stream(&self) -> Result<Handle> {
        let mut stream = Handle::NULL;
        // SAFETY: the pointer is to a local.
        self.run(|api| unsafe { call!(api.create_stream, &mut stream, api::STREAM_NON_BLOCKING) })?;
        Ok(stream)
    }

    fn synchronize(&self, stream: Handle) -> Result<()> {
        // SAFETY: streams are never destroyed.
        self.run(|api| unsafe { call!(api.synchronize, stream) })
    }

    fn watch(&self, has_arrived: &dyn Fn() -> bool) -> bool {
        let start = Instant::now();
        while !has_arrived() && start.elapsed() < LONGEST_WATCH {
            std::hint::spin_loop();
        }
        has_arrived()
    }

    fn order(&self, stream: Handle, earlier: Handle) -> Result<()> {
        // SAFETY: both streams are alive. The driver keeps a destroyed event until it has fired.
        self.run(|api| unsafe {
            let mut event = Handle::NULL;
            call!(api.create_event, &mut event, api::EVENT_DISABLE_TIMING)?;
            let ordered = call!(api.record_event, event, earlier)
                .and_then(|()| call!(api.wait_for_event, stream, event, 0));
            ordered.and(call!(api.destroy_event, event))
        })
    }

    unsafe fn copy(
        &self,
        stream: Handle,
        direction: Direction,
        to: Address,
        from: Address,
        bytes: usize,
    ) -> Result<()> {
        self.run(|api| {
            let copy = match direction {
                Direction::ToDevice => api.copy_to_device,
                Direction::ToHost => api.copy_to_host,
                Direction::OnDevice => api.copy_on_device,
            };
            // SAFETY: passed on to the caller.
            unsafe { call!(copy, to, from, bytes, stream) }
        })
    }

    unsafe fn zero(&self, stream: Handle, address: Address, bytes: usize) -> Result<()> {
        // SAFETY: passed on to the caller.
        self.run(|api| unsafe { call!(api.set_bytes, address, 0, bytes, stream) })
    }

    fn load(&self, instance: &Instance) -> Result<Vec<Handle>> {
        // HIP may read the code again when a kernel first runs. Modules are never unloaded.
        let code: &'static [u8] = self.machine_code(instance)?.leak();
        let kernels = self.run_if_room(|api| {
            let mut module = Handle::NULL;
            // SAFETY: the code is the compiler's own, or has its checksum.
            unsafe { call!(api.load_module, &mut module, code.as_ptr().cast()) }?;
            let find = |&name: &&str| {
                let name = CString::new(name).expect("kernel names hold no NUL");
                let mut kernel = Handle::NULL;
                // SAFETY: the pointers are to locals.
                unsafe { call!(api.kernel, &mut kernel, module, name.as_ptr()) }.map(|()| kernel)
            };
            instance.program.kernels.iter().map(find).collect()
        })?;
        kernels.ok_or_else(|| Error::OutOfMemory {
            device: self.name.clone(),
            bytes: code.len() as u128,
        })
    }

    unsafe fn launch(&self, stream: Handle, grid: &Grid<'_>) -> Result<()> {
        let &Grid { kernel, name, groups, group_threads: threads, skip, .. } = grid;
        if groups > MOST_GROUPS {
            return Err(
                self.error(name, format!("it needs {groups} groups, of at most {MOST_GROUPS}"))
            );
        }
        let (across, down) = self.driver.vendor.grid_sides(groups as u32, threads);
        let mut header = Header { skip, groups: groups as u64 };
        let mut arguments = grid.parameters.pointers();
        arguments.insert(0, std::ptr::from_mut(&mut header).cast());
        let (arguments, extra) = (arguments.as_mut_ptr(), std::ptr::null_mut());
        // SAFETY: passed on to the caller. The driver copies the arguments before it returns.
        self.run(|api| unsafe {
            call!(api.launch, kernel, across, down, 1, threads, 1, 1, 0, stream, arguments, extra)
        })
    }

    fn capture(&'static self, queue: &dyn Fn(Handle) -> Result<()>) -> Option<Box<dyn Graph>> {
        let captured = CudaGraph::capture(self, self.driver.cuda()?, queue);
        let graph = captured.inspect_err(|error| log::warn!("replaying without a graph: {error}"));
        Some(Box::new(graph.ok()?))
    }
}
