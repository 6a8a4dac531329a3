//! The functions that simulated kernels call, at both wave widths.
//!
//! `kernels/platform/simulator.h` declares the first kind. The compiler inserts calls of the others
//! for its sanitizers, whose own run-time libraries are not linked.

use super::races::Access::{Atomic, Read, Write};
use super::source::{SharedSite, SourceLine};
use super::thread::{Memory, Stop, Thread};
use crate::runtime::backend::Address;

/// Defines `all`, which lists functions in which `$thread` is the calling thread.
macro_rules! hooks {
    ($thread:ident; $(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $body:block)+) => {
        /// The name and the address of each hook. Its arguments are integers and pointers, which
        /// fill at most four words.
        pub(super) fn all() -> Vec<(&'static str, *const ())> {
            $(unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? {
                // SAFETY: only kernels call this, and they run on fibers.
                let $thread = unsafe { Thread::current() };
                $body
            })+
            vec![$((stringify!($name), $name as *const ())),+]
        }
    };
}

hooks! {
    thread;
    fn gpusparse_thread() -> u32 { thread.index as u32 }
    fn gpusparse_group_index() -> u32 { thread.group.index.get() as u32 }
    fn gpusparse_shared(site: &'static SharedSite) -> Address { thread.shared(site) }
    fn gpusparse_barrier(line: SourceLine) { thread.stop(Stop::Barrier(line)) }
    fn gpusparse_wave_barrier(line: SourceLine) { thread.stop(Stop::WaveBarrier(line)) }
    fn gpusparse_vote(line: SourceLine, yes: bool) -> u64 { thread.vote(line, yes) }
    fn gpusparse_shuffle(line: SourceLine, word: u32, from_lane: u32) -> u32 {
        thread.shuffle(line, word, from_lane as usize)
    }
    fn gpusparse_atomic(line: SourceLine, at: Address, bytes: usize) {
        thread.check_atomic(line, Memory::Global, Atomic, at, bytes)
    }
    fn gpusparse_shared_atomic(line: SourceLine, at: Address, bytes: usize) {
        thread.check_atomic(line, Memory::Shared, Atomic, at, bytes)
    }
    fn gpusparse_publish(line: SourceLine, to: Address, word: u64) { thread.publish(line, to, word) }
    fn gpusparse_peek(line: SourceLine, from: Address) -> u64 { thread.peek(line, from) }
    fn gpusparse_pause(line: SourceLine) { thread.stop(Stop::Pause(line)) }

    fn __tsan_read1(at: Address) { thread.check(Read, at, 1) }
    fn __tsan_read2(at: Address) { thread.check(Read, at, 2) }
    fn __tsan_read4(at: Address) { thread.check(Read, at, 4) }
    fn __tsan_read8(at: Address) { thread.check(Read, at, 8) }
    fn __tsan_read16(at: Address) { thread.check(Read, at, 16) }
    fn __tsan_read_range(at: Address, bytes: usize) { thread.check(Read, at, bytes) }
    fn __tsan_write1(at: Address) { thread.check(Write, at, 1) }
    fn __tsan_write2(at: Address) { thread.check(Write, at, 2) }
    fn __tsan_write4(at: Address) { thread.check(Write, at, 4) }
    fn __tsan_write8(at: Address) { thread.check(Write, at, 8) }
    fn __tsan_write16(at: Address) { thread.check(Write, at, 16) }
    fn __tsan_write_range(at: Address, bytes: usize) { thread.check(Write, at, bytes) }

    fn __ubsan_handle_out_of_bounds_abort(line: &SourceLine) -> ! {
        thread.fail(format!("index out of bounds at {line}"))
    }
    fn __ubsan_handle_type_mismatch_v1_abort(line: &SourceLine) -> ! {
        thread.fail(format!("misaligned access at {line}"))
    }
    fn __ubsan_handle_shift_out_of_bounds_abort(line: &SourceLine) -> ! {
        thread.fail(format!("shift by the type's width or more at {line}"))
    }
    fn __ubsan_handle_divrem_overflow_abort(line: &SourceLine) -> ! {
        thread.fail(format!("division by zero at {line}"))
    }
}
