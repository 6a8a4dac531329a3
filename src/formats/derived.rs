//! What operations work out from a pattern and keep with it. The formats know nothing of it.

use std::any::Any;
use std::sync::Arc;

use parking_lot::RwLock;

use crate::error::Result;

type Shared = dyn Any + Send + Sync;

/// Values by key. Each kind of value has a type of key of its own, which holds all that the value
/// depends on besides the pattern.
#[derive(Default)]
pub(crate) struct Derived(RwLock<Vec<(Box<Shared>, Arc<Shared>)>>);

impl Derived {
    /// Threads that race each run `make`. None waits for another, which could deadlock on rayon.
    pub(crate) fn get_or_make<K: Any + PartialEq + Send + Sync, V: Any + Send + Sync>(
        &self,
        key: K,
        make: impl FnOnce() -> Result<V>,
    ) -> Result<Arc<V>> {
        let find = |kept: &[(Box<Shared>, Arc<Shared>)]| {
            let (_, value) = kept.iter().find(|(other, _)| other.downcast_ref() == Some(&key))?;
            value.clone().downcast().ok()
        };
        if let Some(value) = find(&self.0.read()) {
            return Ok(value);
        }
        let (value, mut kept) = (Arc::new(make()?), self.0.write());
        Ok(find(&kept).unwrap_or_else(|| {
            kept.push((Box::new(key), value.clone()));
            value
        }))
    }
}
