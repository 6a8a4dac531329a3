//! Runs the kernels of `kernels/simulator/faults.hip`, with and without their faults.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::kernels::simulator::faults::*;
use crate::runtime::{Address, Buffer, Device, Launch, Stream};

const GROUP: u32 = GROUP_THREADS as u32;

type Kernel = fn(Launch<'_>, usize, &mut Buffer<u32>) -> Result<()>;
type CopyKernel = fn(Launch<'_>, usize, &Buffer<u32>, &mut Buffer<u32>) -> Result<()>;

/// A kernel as one of those types.
macro_rules! kernel {
    // SAFETY: the arrays have a word per thread, and the simulator stops at a bad access.
    ($name:ident) => {
        |launch, faulty, out| unsafe { $name(launch, faulty, out) }
    };
    // SAFETY: as above.
    (copying $name:ident) => {
        |launch, faulty, from, out| unsafe { $name(launch, faulty, from, out) }
    };
}

fn streams() -> [Stream; 2] {
    ["sim32", "sim64"].map(|name| name.parse::<Device>().unwrap().stream().unwrap())
}

fn per_thread(word: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..GROUP).map(word).collect()
}

fn run(stream: Stream, kernel: Kernel, faulty: bool) -> Result<Vec<u32>> {
    let mut out = Buffer::new(stream, GROUP as usize)?;
    kernel(stream.groups(1), faulty.into(), &mut out)?;
    out.to_vec(stream)
}

fn copy(stream: Stream, kernel: CopyKernel, from: &Buffer<u32>, faulty: bool) -> Result<Vec<u32>> {
    let mut out = Buffer::new(stream, GROUP as usize)?;
    kernel(stream.groups(1), faulty.into(), from, &mut out)?;
    out.to_vec(stream)
}

#[track_caller]
fn assert_fault(outcome: Result<Vec<u32>>, phrases: &[&str]) {
    let error = outcome.expect_err("the fault goes unseen");
    assert!(matches!(error, Error::Driver { .. }), "{error:?}");
    for phrase in phrases {
        assert!(error.to_string().contains(phrase), "no `{phrase}` in: {error}");
    }
}

/// The right kernel runs second, which shows that a fault leaves the device usable.
#[track_caller]
fn assert_caught(kernel: Kernel, phrases: &[&str], right: fn(u32) -> u32) {
    for stream in streams() {
        assert_fault(run(stream, kernel, true), phrases);
        assert_eq!(run(stream, kernel, false).unwrap(), per_thread(right));
    }
}

#[track_caller]
fn assert_copy_caught(kernel: CopyKernel, phrases: &[&str]) {
    let words = per_thread(|thread| thread * thread);
    for stream in streams() {
        let from = Buffer::upload(stream, &words).unwrap();
        assert_fault(copy(stream, kernel, &from, true), phrases);
        assert_eq!(copy(stream, kernel, &from, false).unwrap(), words);
    }
}

#[test]
fn a_missing_barrier_is_a_race_that_names_the_kernel_and_the_storage() {
    let phrases = ["reverse failed on sim", "races", "`staged` (simulator/faults.hip:8)"];
    assert_caught(kernel!(reverse), &phrases, |thread| GROUP - 1 - thread);
}

#[test]
fn a_vote_orders_no_memory() {
    assert_caught(kernel!(swap_lanes), &["races with another lane's write"], |thread| thread ^ 1);
}

#[test]
fn a_wave_barrier_orders_no_other_wave() {
    assert_caught(kernel!(swap_waves), &["races with another wave's"], |thread| thread ^ 64);
}

#[test]
fn a_write_races_with_the_reads_before_it() {
    assert_caught(kernel!(overwrite), &["races"], |_| 7);
}

#[test]
fn threads_may_share_a_word_but_not_a_byte() {
    assert_caught(kernel!(write_bytes), &["1-byte write races"], |_| 0x0101_0101);
}

#[test]
fn only_atomic_updates_may_meet() {
    assert_caught(kernel!(count_threads), &["races"], |_| GROUP);
}

#[test]
fn a_hard_coded_32_fails_on_waves_of_64_only() {
    let [narrow, wide] = streams();
    assert_fault(run(wide, kernel!(sum_waves), true), &["sum_waves", "out of bounds"]);
    for (stream, faulty) in [(narrow, true), (narrow, false), (wide, false)] {
        assert_eq!(run(stream, kernel!(sum_waves), faulty).unwrap(), per_thread(|_| GROUP));
    }
}

#[test]
fn shared_memory_must_be_written_before_it_is_read() {
    assert_caught(kernel!(read_unwritten), &["read before any write, at byte 0 "], |_| 7);
    // What an earlier launch wrote does not count.
    assert_caught(kernel!(read_unwritten), &["read before any write"], |_| 7);
}

#[test]
fn a_read_one_past_shared_storage_is_caught() {
    assert_caught(kernel!(read_past_shared), &["out of bounds"], |_| 7);
}

#[test]
fn every_wave_must_reach_a_barrier() {
    let phrases = ["waves diverge", "the barrier at simulator/faults.hip:", "the kernel's end"];
    assert_caught(kernel!(skip_barrier), &phrases, |_| 7);
}

#[test]
fn every_lane_must_reach_a_shuffle() {
    assert_caught(
        kernel!(skip_shuffle),
        &["threads diverge", "the shuffle at primitives/wave.h:"],
        |_| 7,
    );
}

#[test]
fn a_read_one_past_an_array_is_caught() {
    let phrase = "thread 127: 4-byte read out of bounds, at byte 512 of an array of 512 bytes";
    assert_copy_caught(kernel!(copying copy_word), &["copy_word", phrase]);
}

#[test]
fn memcpy_and_copies_of_structs_are_checked() {
    assert_copy_caught(kernel!(copying copy_bytes), &["read out of bounds"]);
    assert_copy_caught(kernel!(copying copy_struct), &["128-byte read out of bounds"]);
}

#[test]
fn a_vector_load_must_be_aligned() {
    assert_copy_caught(
        kernel!(copying copy_packed),
        &["misaligned access at simulator/faults.hip:"],
    );
}

#[test]
fn borrowed_memory_has_the_bounds_that_its_owner_gave() {
    let words = Arc::new(vec![7; 2 * GROUP as usize]);
    for stream in streams() {
        let address = Address::of(words.as_ptr());
        // SAFETY: the owner holds more than that many words, and nothing writes them.
        let from = unsafe { Buffer::borrowed(stream, address, GROUP as usize, words.clone()) };
        let from = from.unwrap();
        assert_fault(copy(stream, kernel!(copying copy_word), &from, true), &["out of bounds"]);
        assert_eq!(
            copy(stream, kernel!(copying copy_word), &from, false).unwrap(),
            per_thread(|_| 7)
        );
    }
}

#[test]
fn new_memory_is_poisoned_even_after_use() {
    for stream in streams() {
        drop(Buffer::upload(stream, &[1.0_f64; 100]).unwrap());
        let values = Buffer::<f64>::new(stream, 100).unwrap().to_vec(stream).unwrap();
        assert!(values.iter().all(|value| value.is_nan()));
    }
}

#[test]
fn groups_and_threads_run_in_a_shuffled_order_that_repeats() {
    const GROUPS: usize = 16;
    for stream in streams() {
        let [turns, again] = [(); 2].map(|()| {
            let mut next = Buffer::upload(stream, &[0]).unwrap();
            let mut out = Buffer::new(stream, GROUPS * GROUP as usize).unwrap();
            // SAFETY: `out` has a word per thread.
            unsafe { take_turns(stream.groups(GROUPS), &mut next, &mut out) }.unwrap();
            out.to_vec(stream).unwrap()
        });
        assert_eq!(turns, again);
        assert!(!turns[..32].is_sorted());
        assert!(!turns.iter().step_by(GROUP as usize).is_sorted());
    }
}

#[test]
fn the_simulators_are_not_among_the_usable_devices() {
    assert!(streams().iter().all(|stream| !Device::all().contains(&stream.device())));
}
