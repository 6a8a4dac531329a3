//! Ending the process while an AMD GPU still works.
//!
//! HIP's exit handler frees the code of kernels that are still running, which crashes. The handler
//! here is registered later, so it runs earlier. It turns new calls away, lets those under way
//! return, and waits for each stream. It only polls, so that nothing can hold it past its deadline.
//! CUDA's driver needs none of this.

use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{process, thread};

/// A stream may wait for another library's work, which may never end.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(1);

/// The number of calls under way, plus `EXITING` once no more may start.
static CALLS: AtomicUsize = AtomicUsize::new(0);
const EXITING: usize = 1 << (usize::BITS - 1);

/// The process that registered the handler. A forked child inherits the handler, but not the GPU.
static PROCESS: OnceLock<u32> = OnceLock::new();

type IsIdle = Box<dyn Fn() -> bool + Send>;
static STREAMS: Mutex<Vec<IsIdle>> = Mutex::new(Vec::new());

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// A call into HIP, which the exit waits for.
pub(super) struct Call(());

impl Call {
    /// `None` if the process is exiting.
    pub(super) fn start() -> Option<Self> {
        let one_more = |calls| (calls < EXITING).then_some(calls + 1);
        CALLS.fetch_update(Ordering::Acquire, Ordering::Relaxed, one_more).ok().map(|_| Self(()))
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        CALLS.fetch_sub(1, Ordering::Release);
    }
}

/// Makes the exit wait until a stream `is_idle`, which must not block. HIP has been initialised.
pub(super) fn wait_until(is_idle: impl Fn() -> bool + Send + 'static) {
    PROCESS.get_or_init(|| {
        if atexit(finish_work) != 0 {
            log::warn!("cannot register an exit handler: synchronize before the process ends");
        }
        process::id()
    });
    STREAMS.lock().expect("pushing does not panic").push(Box::new(is_idle));
}

extern "C" fn finish_work() {
    if PROCESS.get() != Some(&process::id()) {
        return;
    }
    CALLS.fetch_or(EXITING, Ordering::Relaxed);
    let is_finished = || {
        CALLS.load(Ordering::Acquire) == EXITING
            && STREAMS.try_lock().is_ok_and(|mut streams| {
                streams.retain(|is_idle| !is_idle());
                streams.is_empty()
            })
    };
    let start = Instant::now();
    while !is_finished() && start.elapsed() < LONGEST_WAIT {
        thread::sleep(PAUSE);
    }
}
