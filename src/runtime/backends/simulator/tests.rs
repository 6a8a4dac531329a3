//! Runs the kernels of `kernels/simulator/faults.hip`, with and without their faults.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::kernels::simulator::faults::*;
use crate::runtime::{Address, Buffer, Device, Launch, Stream};

const GROUP: u32 = GROUP_THREADS as u32;
/// Many more than are in flight at once.
const GROUPS: usize = 40;

type Kernel = fn(Launch<'_>, usize, &mut Buffer<u32>) -> Result<()>;
type CopyKernel = fn(Launch<'_>, usize, &Buffer<u32>, &mut Buffer<u32>) -> Result<()>;
type BoardKernel = fn(Launch<'_>, usize, Board<'_>) -> Result<()>;

/// A kernel as one of those types. A `$size` is its argument after `faulty`.
macro_rules! kernel {
    ($name:ident $(, $size:expr)?) => {
        // SAFETY: the arrays have a word per thread, and the simulator stops at a bad access.
        |launch, faulty, out| unsafe { $name(launch, faulty, $($size,)? out) }
    };
    (copying $name:ident $(, $size:expr)?) => {
        // SAFETY: as above.
        |launch, faulty, from, out| unsafe { $name(launch, faulty, $($size,)? from, out) }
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

/// The words that `groups` groups leave on a board.
fn fill_board(
    stream: Stream,
    groups: usize,
    kernel: BoardKernel,
    faulty: bool,
) -> Result<Vec<u64>> {
    let mut counter = Buffer::zeros(stream, 1)?;
    let mut words = Buffer::zeros(stream, GROUPS * GROUP_THREADS)?;
    let board = Board { counter: counter.view_mut(), words: words.view_mut() };
    kernel(stream.groups(groups), faulty.into(), board)?;
    words.to_vec(stream)
}

/// The word in which a kernel announces `value`.
fn announced(value: usize) -> u64 {
    2 * value as u64 + 1
}

#[track_caller]
fn assert_fault<T>(outcome: Result<T>, phrases: &[&str]) {
    let error = outcome.err().expect("the fault goes unseen");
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

/// The right kernel leaves `right(i)` in word i, for as many words as there are groups.
#[track_caller]
fn assert_board_caught(kernel: BoardKernel, phrases: &[&str], right: fn(usize) -> u64) {
    for stream in streams() {
        assert_fault(fill_board(stream, GROUPS, kernel, true), phrases);
        let words = fill_board(stream, GROUPS, kernel, false).unwrap();
        assert_eq!(words[..GROUPS], Vec::from_iter((0..GROUPS).map(right)));
    }
}

/// The right kernel makes each thread wait for the same lane of the wave before.
#[track_caller]
fn assert_lanes_caught(groups: usize, kernel: BoardKernel, phrases: &[&str]) {
    for (stream, wave_width) in streams().into_iter().zip([32, 64]) {
        assert_fault(fill_board(stream, groups, kernel, true), phrases);
        let right = (0..GROUPS * GROUP_THREADS).map(|place| announced(place / wave_width + 1));
        assert_eq!(fill_board(stream, groups, kernel, false).unwrap(), Vec::from_iter(right));
    }
}

/// The fault is only in the variant for arrays that are long enough to be specialised on.
#[track_caller]
fn assert_variant_caught(kernel: CopyKernel, phrases: &[&str], right: fn(u32) -> u32) {
    for stream in streams() {
        let longest_general = stream.tuning().most_general_elements as u32;
        let [short, long] = [longest_general, longest_general + 1]
            .map(|len| Buffer::upload(stream, &Vec::from_iter(0..len)).unwrap());
        assert_fault(copy(stream, kernel, &long, true), phrases);
        for (from, faulty) in [(&short, true), (&short, false), (&long, false)] {
            assert_eq!(copy(stream, kernel, from, faulty).unwrap(), per_thread(right));
        }
    }
}

fn chain(place: usize) -> u64 {
    announced(place + 1)
}

#[test]
fn a_missing_barrier_is_a_race_that_names_the_kernel_and_the_storage() {
    let phrases = ["reverse failed on sim", "races", "`staged` (simulator/faults.hip:9)"];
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
fn groups_overlap_and_threads_run_in_a_shuffled_order_that_repeats() {
    for stream in streams() {
        let [turns, again] = [(); 2].map(|()| {
            let mut next = Buffer::upload(stream, &[0]).unwrap();
            let mut out = Buffer::new(stream, GROUPS * GROUP as usize).unwrap();
            // SAFETY: `out` has a word per thread.
            unsafe { take_turns(stream.groups(GROUPS), &mut next, &mut out) }.unwrap();
            out.to_vec(stream).unwrap()
        });
        assert_eq!(turns, again);
        assert!(!turns[..32].iter().step_by(2).is_sorted());
        assert!(!turns.iter().step_by(GROUP as usize).is_sorted());
        let length = |own: &[u32]| own.iter().max().unwrap() - own.iter().min().unwrap() + 1;
        assert!(turns.chunks(GROUP_THREADS).any(|own| length(own) > GROUP), "no groups overlap");
    }
}

#[test]
fn a_wait_in_the_order_of_group_indices_never_ends() {
    let phrases = [
        "chain_groups failed",
        "endless wait",
        "of 40 groups have not started",
        "thread 0 repeats the pause at primitives/waiting.h:",
    ];
    assert_board_caught(kernel!(chain_groups), &phrases, chain);
}

#[test]
fn a_wait_for_a_later_ticket_never_ends() {
    assert_board_caught(kernel!(chain_pairs), &["endless wait"], |place| chain(place % 2));
}

#[test]
fn a_wait_for_a_word_that_nobody_publishes_never_ends() {
    assert_board_caught(kernel!(chain_with_gap), &["chain_with_gap", "endless wait"], chain);
}

#[test]
fn a_wait_without_a_pause_does_not_hang() {
    assert_board_caught(kernel!(chain_without_pause), &["endless loop", "`pause()`"], chain);
}

#[test]
fn a_long_wait_is_not_an_endless_one() {
    const WORDS: usize = 5000;
    // SAFETY: the board has more than that many words.
    let kernel: BoardKernel = |launch, _, board| unsafe { wait_long(launch, WORDS, board) };
    for stream in streams() {
        assert_eq!(fill_board(stream, 2, kernel, false).unwrap()[0], announced(WORDS));
    }
}

#[test]
fn a_lane_may_wait_for_another_wave_but_holds_up_its_own() {
    let phrases = ["endless wait", "keeps thread 0 of its own wave from the publish at"];
    assert_lanes_caught(GROUPS, kernel!(chain_threads), &phrases);
}

#[test]
fn persistent_groups_may_wait_in_whole_waves_but_not_for_their_own_lanes() {
    let kernel: BoardKernel = kernel!(chain_waves, GROUPS);
    let phrases = ["the peek at simulator/faults.hip:", "waits for another lane of its own wave"];
    for groups in [1, 3, 7] {
        assert_lanes_caught(groups, kernel, &phrases);
    }
}

#[test]
fn persistent_groups_share_the_tickets() {
    let kernel: BoardKernel = kernel!(count_tickets, 200);
    for stream in streams() {
        assert_fault(fill_board(stream, 3, kernel, true), &["races with another group's"]);
        let counts = fill_board(stream, 3, kernel, false).unwrap();
        assert_eq!(counts.iter().sum::<u64>(), 200);
        assert!(counts[..3].iter().all(|&count| count > 0), "{:?}", &counts[..3]);
    }
}

#[test]
fn a_published_word_orders_no_other_memory() {
    let phrases = ["8-byte read races with another group's write", "of an array of 40960 bytes"];
    assert_board_caught(kernel!(chain_beside_flags), &phrases, chain);
}

#[test]
fn a_published_word_must_be_peeked_at() {
    assert_board_caught(kernel!(chain_by_plain_reads), &["races with another group's"], chain);
}

#[test]
fn groups_may_share_a_word_but_not_a_byte() {
    let right = |word| if word < GROUPS / 8 { 0x0101_0101_0101_0101 } else { 0 };
    assert_board_caught(
        kernel!(write_group_bytes),
        &["1-byte write races with another group's write"],
        right,
    );
}

#[test]
fn a_barrier_does_not_hide_the_reads_of_other_groups() {
    let kernel: BoardKernel = kernel!(read_in_groups, GROUPS);
    assert_board_caught(kernel, &["write races with another group's read"], |word| {
        (word > 0).into()
    });
}

#[test]
fn the_threads_of_a_group_race_in_global_memory_too() {
    let (lanes, waves) = (["another lane's write", "array of 512"], ["races with another wave's"]);
    assert_caught(kernel!(swap_global_lanes), &lanes, |thread| (thread ^ 1) + 1);
    assert_caught(kernel!(swap_global_waves), &waves, |thread| (thread ^ 64) + 1);
}

#[test]
fn each_atomic_is_for_one_kind_of_memory() {
    let phrases =
        ["at simulator/faults.hip:", "is for shared memory, but is used on global memory"];
    assert_caught(kernel!(count_in_global), &phrases, |word| if word < GROUP / 2 { 2 } else { 0 });
    let phrases = ["is for global memory, but is used on shared memory"];
    assert_caught(kernel!(count_in_shared), &phrases, |_| GROUP);
}

#[test]
fn a_fault_in_the_narrow_variant_alone_is_caught() {
    let kernel: CopyKernel = kernel!(copying copy_scaled, 25);
    assert_variant_caught(kernel, &["copy_scaled", "read out of bounds"], |thread| thread);
}

#[test]
fn a_fault_in_a_specialised_variant_alone_is_caught() {
    let kernel: CopyKernel = kernel!(copying rotate_by, 1);
    assert_variant_caught(kernel, &["rotate_by", "shared `staged`"], |thread| (thread + 1) % GROUP);
}

#[test]
fn the_simulators_are_not_among_the_usable_devices() {
    assert!(streams().iter().all(|stream| !Device::all().contains(&stream.device())));
}
