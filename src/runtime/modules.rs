//! The instances that a device has loaded.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use parking_lot::Mutex;

use super::backend::Handle;
use super::program::Instance;
use crate::error::Result;

/// By the address of their program. A module is never unloaded.
#[derive(Default)]
pub(super) struct Modules(Mutex<BTreeMap<usize, Vec<&'static Module>>>);

pub(super) struct Module {
    pub(super) instance: Instance,
    kernels: OnceLock<Vec<Handle>>,
    /// A compilation holds up only the threads that need it.
    loading: Mutex<()>,
}

impl Modules {
    pub(super) fn get(&self, instance: Instance) -> &'static Module {
        let mut programs = self.0.lock();
        let modules = programs.entry(std::ptr::from_ref(instance.program).addr()).or_default();
        modules.iter().copied().find(|module| module.instance == instance).unwrap_or_else(|| {
            let module = Module { instance, kernels: OnceLock::new(), loading: Mutex::new(()) };
            modules.push(Box::leak(Box::new(module)));
            modules[modules.len() - 1]
        })
    }

    #[cfg(all(test, feature = "test-hooks"))]
    pub(super) fn instances(&self) -> Vec<Instance> {
        self.0.lock().values().flatten().map(|module| module.instance.clone()).collect()
    }
}

impl Module {
    pub(super) fn is_loaded(&self) -> bool {
        self.kernels.get().is_some()
    }

    pub(super) fn kernels(&self, load: impl FnOnce() -> Result<Vec<Handle>>) -> Result<&[Handle]> {
        let _loading = (!self.is_loaded()).then(|| self.loading.lock());
        if let Some(kernels) = self.kernels.get() {
            return Ok(kernels);
        }
        let kernels = load()?;
        Ok(self.kernels.get_or_init(|| kernels))
    }
}
