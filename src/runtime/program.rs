//! The kernel files, their instantiations, and those that a device has loaded.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::backend::Handle;
use super::device::Device;
use crate::{Error, Result};

/// The size of a kernel's `Value` in bytes, and whether it is complex.
pub(crate) type ValueKind = (u32, bool);

/// One file of `kernels/`, as the build script found it.
pub(crate) struct Program {
    pub(super) name: &'static str,
    pub(super) source: &'static str,
    pub(super) kernels: &'static [&'static str],
    pub(super) group_threads: u32,
    pub(super) value_kinds: &'static [ValueKind],
}

/// One `static` per kernel file, named like it.
pub(crate) mod programs {
    use super::Program;

    include!(concat!(env!("OUT_DIR"), "/programs.rs"));
}

impl Program {
    /// The instantiation that serves values of kind `wanted`.
    pub(super) fn value_kind(&self, wanted: ValueKind) -> ValueKind {
        let candidates = [wanted, (wanted.0, false), (0, false)];
        let kind = candidates.into_iter().find(|kind| self.value_kinds.contains(kind));
        kind.expect("kernels that use values are declared with a value type")
    }
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Program {}

impl Hash for Program {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// What a GPU's compiler may take for granted. Kernels give the same results without it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Assumptions {
    /// The words of the argument that the kernel passes through `known`.
    pub(super) known: SmallVec<[u32; 24]>,
    /// Every offset fits in 32 bits.
    pub(super) narrow_offsets: bool,
}

/// One compilation of a program.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Instance {
    pub(super) program: &'static Program,
    pub(super) value_kind: ValueKind,
    pub(super) assumptions: Assumptions,
}

impl Instance {
    pub(super) fn new(
        program: &'static Program,
        values: ValueKind,
        assumptions: Assumptions,
    ) -> Self {
        Self { program, value_kind: program.value_kind(values), assumptions }
    }
}

/// The instances that a device has loaded.
#[derive(Default)]
pub(super) struct Modules(Mutex<HashMap<Instance, Arc<Mutex<Vec<Handle>>>>>);

impl Modules {
    #[cfg(all(test, feature = "test-hooks"))]
    pub(super) fn instances(&self) -> Vec<Instance> {
        self.0.lock().keys().cloned().collect()
    }

    pub(super) fn kernel(&self, device: Device, instance: &Instance, name: &str) -> Result<Handle> {
        // One lock per instance: a compilation holds up only the threads that need it.
        let module = self.0.lock().entry(instance.clone()).or_default().clone();
        let mut kernels = module.lock();
        if kernels.is_empty() {
            *kernels = match device.0.backend.load(instance) {
                Err(Error::OutOfMemory { .. }) => {
                    device.trim();
                    device.0.backend.load(instance)
                }
                loaded => loaded,
            }?;
        }
        let position = instance.program.kernels.iter().position(|&kernel| kernel == name);
        Ok(kernels[position.expect("each declared kernel is in its file")])
    }
}
