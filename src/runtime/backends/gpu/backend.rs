//! A GPU as a device.

use std::ffi::CString;
use std::time::Instant;

use super::api::{self, Failure, call};
use super::cache;
use super::compiler::{Compiler, Target};
use super::context::Context;
use super::graph::CudaGraph;
use super::vendor::Vendor;
use crate::error::{Error, Result};
use crate::runtime::backend::{Address, Backend, Direction, Graph, Grid, Handle, Space};
use crate::runtime::program::Instance;
use crate::runtime::tuning::Properties;

/// With this much memory free, a module did not fail for lack of it.
const ROOM_FOR_A_MODULE: usize = 16 << 20;

/// As many as a kernel can count.
const MOST_GROUPS: usize = i32::MAX as usize;

/// `Grid` of `kernels/platform/gpu.h`, which every entry point takes first.
#[repr(C)]
struct Header {
    skip: Address,
    groups: u64,
}

pub(super) struct Gpu {
    pub(super) context: Context,
    pub(super) compiler: Compiler,
    pub(super) target: Target,
    pub(super) properties: Properties,
    pub(super) is_integrated: bool,
}

impl Gpu {
    fn machine_code(&self, instance: &Instance) -> Result<Vec<u8>> {
        let program = instance.program;
        let options = self.compiler.options(instance, &self.target);
        let (listed, settings) = (options.join(" "), self.compiler.settings().join("\n"));
        let inputs =
            [program.source, program.entry_points, &listed, &settings, &self.compiler.version];
        let folder = cache::folder(self.context.driver.system);
        cache::get_or_compile(folder.as_deref(), program.name, &inputs, || {
            let start = Instant::now();
            let compiled = self.compiler.compile(program, &self.target, &options)?;
            let (name, time) = (program.name, start.elapsed());
            log::info!("compiled the kernels of `{name}` for {} in {time:.0?}", self.target.name);
            log::debug!("options: {listed}\n{}", compiled.log);
            Ok(compiled.code)
        })
    }

    fn load_code(&self, code: &'static [u8], kernels: &[&str]) -> Result<Vec<Handle>, Failure> {
        self.context.attempt_beside_captures(|api| {
            let mut module = Handle::NULL;
            // SAFETY: the code is the compiler's own, or has its checksum.
            unsafe { call!(api.load_module, &mut module, code.as_ptr().cast()) }?;
            let find = |&name: &&str| {
                let name = CString::new(name).expect("kernel names hold no NUL");
                let mut kernel = Handle::NULL;
                // SAFETY: the pointers are to locals.
                unsafe { call!(api.kernel, &mut kernel, module, name.as_ptr()) }.map(|()| kernel)
            };
            kernels.iter().map(find).collect()
        })
    }

    fn has_room(&self, bytes: usize) -> Result<bool> {
        let Some(address) = self.allocate(Space::Device, bytes)? else { return Ok(false) };
        // SAFETY: nothing has used the memory.
        unsafe { self.free(Space::Device, address, bytes) };
        Ok(true)
    }
}

impl Backend for Gpu {
    fn is_gpu(&self) -> bool {
        true
    }

    fn is_integrated(&self) -> bool {
        self.is_integrated
    }

    /// hipRTC holds one lock for all its compilations.
    fn compiles_side_by_side(&self) -> bool {
        self.context.driver.vendor == Vendor::Nvidia
    }

    fn properties(&self) -> Properties {
        self.properties
    }

    fn loss(&self) -> Option<&str> {
        self.context.loss()
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Option<Address>> {
        let mut address = Address::default();
        // SAFETY: the pointer is to a local.
        let allocated = self.context.attempt_beside_captures(|api| unsafe {
            match space {
                Space::Device => call!(api.allocate, &mut address, bytes),
                Space::Pinned => call!(api.allocate_pinned, &mut address, bytes, api::PINNED_FLAGS),
            }
        });
        match allocated {
            Ok(()) => Ok(Some(address)),
            Err(failure) if failure.status == api::OUT_OF_MEMORY => Ok(None),
            Err(failure) => Err(self.context.error(failure)),
        }
    }

    unsafe fn free(&self, space: Space, address: Address, _: usize) {
        // This fails only when the device is lost or the process exits, and the memory with it.
        let _ = self.context.run(|api| {
            let free = if space == Space::Device { api.free } else { api.free_pinned };
            // SAFETY: passed on to the caller.
            unsafe { call!(free, address) }
        });
    }

    fn create_stream(&self) -> Result<Handle> {
        self.context.create_stream()
    }

    fn synchronize(&self, stream: Handle) -> Result<()> {
        // SAFETY: streams are never destroyed.
        self.context.run(|api| unsafe { call!(api.synchronize, stream) })
    }

    fn watch(&self, has_arrived: &dyn Fn() -> bool) -> bool {
        let start = Instant::now();
        while !has_arrived() && start.elapsed() < self.context.driver.system.longest_watch {
            std::hint::spin_loop();
        }
        has_arrived()
    }

    fn order(&self, stream: Handle, earlier: Handle) -> Result<()> {
        // SAFETY: both streams are alive. The driver keeps a destroyed event until it has fired.
        self.context.enqueue(|api| unsafe {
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
        self.context.enqueue(|api| {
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
        self.context.enqueue(|api| unsafe { call!(api.set_bytes, address, 0, bytes, stream) })
    }

    fn load(&self, instance: &Instance) -> Result<Vec<Handle>> {
        // HIP may read the code again when a kernel first runs. Modules are never unloaded.
        let code: &'static [u8] = self.machine_code(instance)?.leak();
        let failure = match self.load_code(code, instance.program.kernels) {
            Ok(kernels) => return Ok(kernels),
            Err(failure) => failure,
        };
        let bytes = match failure.status {
            api::OUT_OF_MEMORY => code.len(),
            // HIP also says this when memory runs out.
            api::NO_BINARY if !self.has_room(ROOM_FOR_A_MODULE)? => ROOM_FOR_A_MODULE,
            _ => return Err(self.context.error(failure)),
        };
        Err(Error::OutOfMemory { device: self.context.name.clone(), bytes: bytes as u128 })
    }

    unsafe fn launch(&self, stream: Handle, grid: &Grid<'_>) -> Result<()> {
        let &Grid { kernel, name, groups, group_threads: threads, skip, .. } = grid;
        if groups > MOST_GROUPS {
            let reason = format!("it needs {groups} groups, of at most {MOST_GROUPS}");
            return Err(Error::Driver { device: self.context.name.clone(), call: name, reason });
        }
        let (across, down) = self.context.driver.vendor.grid_sides(groups as u32, threads);
        let mut header = Header { skip, groups: groups as u64 };
        let mut arguments = grid.parameters.pointers();
        arguments.insert(0, std::ptr::from_mut(&mut header).cast());
        let (arguments, extra) = (arguments.as_mut_ptr(), std::ptr::null_mut());
        // SAFETY: passed on to the caller. The driver copies the arguments before it returns.
        self.context.enqueue(|api| unsafe {
            call!(api.launch, kernel, across, down, 1, threads, 1, 1, 0, stream, arguments, extra)
        })
    }

    fn capture(&'static self, queue: &dyn Fn(Handle) -> Result<()>) -> Option<Box<dyn Graph>> {
        let captured = CudaGraph::capture(&self.context, self.context.driver.cuda()?, queue);
        let graph = captured.inspect_err(|error| log::warn!("replaying without a graph: {error}"));
        Some(Box::new(graph.ok()?))
    }
}
