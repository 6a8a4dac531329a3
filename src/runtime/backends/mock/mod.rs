//! A stand-in for a GPU, for this crate's own tests.
//!
//! It takes the place of the vendors' libraries, so the real GPU back end runs on top of it, and it
//! runs the CPU's kernels. Its streams run work only when something waits for it, so a missing
//! order between two streams gives a wrong result every time. Any of its calls can be made to fail.

mod card;
mod compiler;
mod driver;
mod exports;
mod machine;

use std::sync::OnceLock;

use super::gpu;
use super::gpu::driver::Driver;
use crate::runtime::device::Device;
use card::Card;
pub use card::{Fault, Ledger, Model};
pub use driver::{last_error, modules_loaded_by_this_thread};
pub(in crate::runtime) use machine::installed_system;
pub use machine::{LIBRARY, install, opened_libraries};

/// A new mock device, and the controls for it.
#[derive(Clone, Copy)]
pub struct Mock {
    pub device: Device,
    card: &'static Card,
}

impl Mock {
    pub fn create() -> Self {
        Self::of(Model::NVIDIA)
    }

    /// The one whose device has the name `mock`.
    pub fn named() -> Self {
        static NAMED: OnceLock<Mock> = OnceLock::new();
        *NAMED.get_or_init(Self::create)
    }

    pub fn of(model: Model) -> Self {
        static DRIVERS: [OnceLock<Driver>; 2] = [const { OnceLock::new() }; 2];
        let (card, vendor) = (Card::create(model), model.vendor());
        let load =
            || Driver::load(machine::bare_system(), vendor).expect("the mock has every call");
        let driver = DRIVERS[vendor as usize].get_or_init(load);
        let device =
            gpu::open(driver, driver::UNLISTED + card.id, "mock".into()).expect("a new mock works");
        Self { device, card }
    }

    /// Makes `fault` strike after it has let `spared` calls pass.
    pub fn inject(self, fault: Fault, spared: usize) {
        self.card.state.lock().planned = Some((fault, spared));
    }

    /// Ends the injection, and tells whether the fault struck.
    pub fn disarm(self) -> bool {
        let mut state = self.card.state.lock();
        state.planned = None;
        std::mem::take(&mut state.has_struck)
    }

    /// Leaves the device no more memory than it has handed out by now.
    pub fn fill(self) {
        let mut state = self.card.state.lock();
        state.capacity = Some(state.ledger.device_bytes);
    }

    pub fn ledger(self) -> Ledger {
        self.card.state.lock().ledger
    }
}
