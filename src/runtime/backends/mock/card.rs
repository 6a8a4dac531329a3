//! One mock GPU: its memory, its streams, and the faults that are planned for it.

use std::alloc::{self, Layout};
use std::collections::{HashMap, VecDeque};
use std::ffi::c_int;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

use super::exports::Outcome;
use crate::runtime::backend::{Address, Handle, Space};
use crate::runtime::backends::gpu::Vendor;

pub(super) const INVALID_VALUE: c_int = 1;
const OUT_OF_MEMORY: c_int = 2;
const NO_BINARY: c_int = 209;
const NOT_READY: c_int = 600;
const ILLEGAL_ADDRESS: c_int = 700;
pub(super) const FORBIDDEN_BY_CAPTURE: c_int = 900;

const CAPACITY_BYTES: usize = 16 << 30;
/// What memory holds before its first write and after it is freed.
const POISON: u8 = 0x5a;

/// A kind of GPU.
#[derive(Clone, Copy, Debug)]
pub struct Model {
    /// The architecture, which also tells the vendor.
    pub target: &'static str,
    pub is_integrated: bool,
}

impl Model {
    pub const AMD: Self = Self { target: "gfx942:sramecc+:xnack-", is_integrated: false };
    pub const NVIDIA: Self = Self { target: "sm_90", is_integrated: false };

    pub(super) fn vendor(self) -> Vendor {
        if self.target.starts_with("gfx") { Vendor::Amd } else { Vendor::Nvidia }
    }
}

/// A way for the device to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// An allocation or the loading of kernels finds no memory, and neither does any later one.
    Full,
    /// A launch, a copy, an order between streams or a step in making a graph is refused.
    Refused,
    /// Queued work fails, and no more runs. Only the first wait reports it.
    Lost,
    /// A wait is refused, and so is every later one. The work stays queued.
    NoWaits,
    /// Another thread captures a graph. It strikes if a call is refused for that, which spoils it.
    Capture,
    /// Work never ends. Only for calls that do not wait.
    Stalled,
    /// An allocation, the loading of kernels, a launch, a copy or a wait returns this code.
    Code(c_int),
    /// Like `Code`, but every later call returns it too, as on HIP 7 after a kernel's fault.
    Broken(c_int),
}

/// What the device has handed out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ledger {
    pub device_bytes: usize,
    pub pinned_bytes: usize,
    /// The size of the last allocation that failed.
    pub denied_bytes: usize,
    pub modules: usize,
    pub streams: usize,
    pub graphs: usize,
    /// Refused steps in the making of a graph, which plain launches can replace.
    pub refused_graphs: usize,
}

pub(super) struct Card {
    pub(super) id: c_int,
    pub(super) model: Model,
    /// Nothing may wait on rayon under this lock, since rayon's threads take it too.
    pub(super) state: Mutex<State>,
}

/// Every card of the process, by its id.
pub(super) static CARDS: RwLock<Vec<&'static Card>> = RwLock::new(Vec::new());

impl Card {
    pub(super) fn create(model: Model) -> &'static Self {
        let mut cards = CARDS.write();
        let id = cards.len() as c_int;
        cards.push(Box::leak(Box::new(Self { id, model, state: Mutex::default() })));
        cards[id as usize]
    }

    pub(super) fn with_id(id: c_int) -> Outcome<&'static Self> {
        CARDS.read().get(id as usize).copied().ok_or(INVALID_VALUE)
    }
}

#[derive(Default)]
pub(super) struct State {
    queues: Vec<Queue>,
    allocations: HashMap<usize, (Space, usize)>,
    pub(super) ledger: Ledger,
    /// Of device memory, if it is less than usual.
    pub(super) capacity: Option<usize>,
    pub(super) planned: Option<(Fault, usize)>,
    pub(super) has_struck: bool,
    /// The code that every call returns.
    pub(super) breakage: Option<c_int>,
    is_lost: bool,
    has_reported_loss: bool,
}

#[derive(Default)]
pub(super) struct Queue {
    pending: VecDeque<Work>,
    queued: usize,
    /// Where work goes instead while the stream is captured.
    pub(super) captured: Option<Vec<Work>>,
}

/// A queue, and a number of pieces of work that it has done.
pub(super) type Mark = (usize, usize);

#[derive(Clone)]
pub(super) enum Work {
    Run(Arc<dyn Fn() + Send + Sync>),
    After(Mark),
    Fail,
}

impl State {
    pub(super) fn strikes(&mut self, fault: Fault) -> bool {
        let Some((_, spared)) = self.planned.as_mut().filter(|plan| plan.0 == fault) else {
            return false;
        };
        if *spared > 0 {
            *spared -= 1;
            return false;
        }
        self.has_struck = true;
        let lasts = matches!(fault, Fault::Full | Fault::NoWaits | Fault::Capture | Fault::Stalled);
        self.planned.take_if(|_| !lasts);
        true
    }

    pub(super) fn fail_if(&mut self, fault: Fault, code: c_int) -> Outcome {
        if self.strikes(fault) { Err(code) } else { Ok(()) }
    }

    fn fail_with_planned_code(&mut self) -> Outcome {
        match self.planned {
            Some((fault @ Fault::Code(code), _)) => self.fail_if(fault, code),
            Some((fault @ Fault::Broken(code), _)) => {
                self.fail_if(fault, code).inspect_err(|_| self.breakage = Some(code))
            }
            _ => Ok(()),
        }
    }

    fn check_room(&mut self, space: Space, bytes: usize) -> Outcome {
        let needed = self.ledger.device_bytes + bytes;
        let is_over = space == Space::Device && needed > self.capacity.unwrap_or(CAPACITY_BYTES);
        if self.strikes(Fault::Full) || is_over {
            self.ledger.denied_bytes = bytes;
            return Err(OUT_OF_MEMORY);
        }
        Ok(())
    }

    pub(super) fn allocate(&mut self, space: Space, bytes: usize) -> Outcome<Address> {
        self.fail_with_planned_code()?;
        self.check_room(space, bytes)?;
        // SAFETY: `bytes` is not 0, and the memory is new.
        let address = unsafe {
            let memory = NonNull::new(alloc::alloc(layout(bytes))).ok_or(OUT_OF_MEMORY)?;
            memory.write_bytes(POISON, bytes);
            Address::of(memory.as_ptr())
        };
        self.allocations.insert(address.0, (space, bytes));
        *self.held(space) += bytes;
        Ok(address)
    }

    /// # Safety
    /// No queued work uses the memory. Unlike some drivers, this does not wait for it.
    pub(super) unsafe fn free(&mut self, space: Space, address: Address) {
        let (own_space, bytes) = self.allocations.remove(&address.0).expect("it is allocated");
        assert_eq!(space, own_space);
        *self.held(space) -= bytes;
        // SAFETY: passed on to the caller.
        unsafe {
            std::hint::black_box(address.pointer::<u8>()).write_bytes(POISON, bytes);
            alloc::dealloc(address.pointer(), layout(bytes));
        }
    }

    fn held(&mut self, space: Space) -> &mut usize {
        match space {
            Space::Device => &mut self.ledger.device_bytes,
            Space::Pinned => &mut self.ledger.pinned_bytes,
        }
    }

    pub(super) fn load_module(&mut self, vendor: Vendor, bytes: usize) -> Outcome {
        self.fail_with_planned_code()?;
        let code = if vendor == Vendor::Amd { NO_BINARY } else { OUT_OF_MEMORY };
        self.check_room(Space::Device, bytes).map_err(|_| code)?;
        self.ledger.modules += 1;
        Ok(())
    }

    pub(super) fn create_stream(&mut self) -> Handle {
        self.queues.push(Queue::default());
        self.ledger.streams += 1;
        Handle(ptr::without_provenance_mut(self.queues.len()))
    }

    pub(super) fn step_towards_graph(&mut self) -> Outcome {
        self.fail_if(Fault::Refused, INVALID_VALUE).inspect_err(|_| self.ledger.refused_graphs += 1)
    }

    pub(super) fn create_graph(&mut self, work: Vec<Work>) -> Outcome<*mut Vec<Work>> {
        self.step_towards_graph()?;
        self.ledger.graphs += 1;
        Ok(Box::into_raw(Box::new(work)))
    }

    pub(super) fn queue(&mut self, stream: Handle) -> &mut Queue {
        &mut self.queues[queue_of(stream)]
    }

    /// The end of the work that is on `stream` now.
    pub(super) fn mark(&mut self, stream: Handle) -> Mark {
        (queue_of(stream), self.queue(stream).queued)
    }

    pub(super) fn push(&mut self, stream: Handle, work: Work) -> Outcome {
        self.fail_with_planned_code()?;
        if self.queue(stream).captured.is_some() {
            self.step_towards_graph()?;
            self.queue(stream).captured.get_or_insert_default().push(work);
            return Ok(());
        }
        self.fail_if(Fault::Refused, INVALID_VALUE)?;
        let work = if self.strikes(Fault::Lost) { Work::Fail } else { work };
        let queue = self.queue(stream);
        queue.pending.push_back(work);
        queue.queued += 1;
        Ok(())
    }

    pub(super) fn synchronize(&mut self, stream: Handle) -> Outcome {
        self.fail_with_planned_code()?;
        self.fail_if(Fault::NoWaits, FORBIDDEN_BY_CAPTURE)?;
        assert!(!self.strikes(Fault::Stalled), "this wait would never end");
        let end = self.mark(stream);
        self.run_until(end);
        let is_news = self.is_lost && !std::mem::replace(&mut self.has_reported_loss, true);
        if is_news { Err(ILLEGAL_ADDRESS) } else { Ok(()) }
    }

    /// Each look at a stream finds half of its remaining work done.
    pub(super) fn query(&mut self, stream: Handle) -> Outcome {
        self.fail_if(Fault::Stalled, NOT_READY)?;
        let ((queue, queued), left) = (self.mark(stream), self.queue(stream).pending.len() / 2);
        self.run_until((queue, queued - left));
        if left > 0 { Err(NOT_READY) } else { Ok(()) }
    }

    /// Whether any work could still run.
    pub(super) fn is_working(&mut self) -> bool {
        let is_stopped = self.is_lost || self.breakage.is_some() || self.strikes(Fault::Stalled);
        !is_stopped && self.queues.iter().any(|queue| !queue.pending.is_empty())
    }

    fn run_until(&mut self, (queue, done): Mark) {
        while self.queues[queue].queued - self.queues[queue].pending.len() < done {
            match self.queues[queue].pending.pop_front() {
                Some(Work::Run(work)) if !self.is_lost => work(),
                Some(Work::After(mark)) => self.run_until(mark),
                _ => self.is_lost = true,
            }
        }
    }
}

fn layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes, 64).expect("the size is within the capacity")
}

/// Handles count from 1, since null is the default stream.
fn queue_of(stream: Handle) -> usize {
    stream.0.addr() - 1
}
