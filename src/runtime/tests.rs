//! The runtime's own promises, on the mock GPU and on the device that `GPUSPARSE_DEVICE` names.

use std::cell::Cell;
use std::sync::Arc;

use super::mock::Mock;
use super::{Buffer, Device, Replay, Stream, Variable};
use crate::error::Result;
use crate::kernels::primitives::waiting::COUNTER_WORDS;
use crate::kernels::tests::runtime::{self as kernel, GROUP_THREADS};

fn streams() -> Result<[Stream; 2]> {
    Ok([Device::current()?.stream()?, Mock::create().device.stream()?])
}

fn add(stream: Stream, terms: &Buffer<u32>, sums: &mut Buffer<u32>) -> Result<()> {
    // SAFETY: the tests give arrays of one length.
    unsafe { kernel::add_to(stream.groups(1), terms, terms.len(), sums) }
}

#[test]
fn groups_wait_for_earlier_tickets() -> Result<()> {
    const GROUPS: usize = 5000;
    for stream in streams()? {
        let mut words = Buffer::zeros(stream, GROUPS + COUNTER_WORDS)?;
        let mut sums = Buffer::new(stream, GROUPS)?;
        // SAFETY: each group has a word and a sum.
        unsafe { kernel::chain_sums(stream.groups(GROUPS), GROUPS, &mut words, &mut sums) }?;
        let expected: Vec<u64> = (0..GROUPS as u64).map(|n| n * (n + 1) / 2).collect();
        assert_eq!(sums.to_vec(stream)?, expected);
    }
    Ok(())
}

#[test]
fn atomics_of_32_bits_lose_no_update() -> Result<()> {
    let (groups, times) = (256, 50);
    for stream in streams()? {
        let (mut count, mut bits) = (Variable::zero(stream)?, Variable::zero(stream)?);
        // SAFETY: both are single words.
        unsafe { kernel::count_atomically(stream.groups(groups), times, &mut count, &mut bits) }?;
        assert_eq!(count.get(stream)? as usize, groups * GROUP_THREADS * times);
        assert_eq!(bits.get(stream)?, u32::MAX);
    }
    Ok(())
}

#[test]
fn kernels_and_copies_take_parts_of_buffers() -> Result<()> {
    for stream in streams()? {
        let terms = Buffer::upload(stream, &[1, 2, 3, 4, 5, 6, 7, 8])?;
        let mut sums = Buffer::zeros(stream, 10)?;
        // SAFETY: both parts have four elements.
        unsafe {
            kernel::add_to(stream.groups(1), terms.view().part(4..8), 4, sums.view_mut().part(4..8))
        }?;
        sums.view_mut().part(1..3).copy_from(stream, terms.view().part(2..4))?;
        sums.view_mut().part(5..6).zero(stream)?;
        assert_eq!(sums.to_vec(stream)?, [0, 3, 4, 0, 5, 0, 7, 8, 0, 0]);
    }
    Ok(())
}

#[test]
#[should_panic(expected = "PACKED_BYTES")]
fn a_kernel_takes_no_part_that_its_wide_loads_would_miss() {
    let stream = Device::cpu().stream().unwrap();
    let (terms, mut sums) = (Buffer::zeros(stream, 8).unwrap(), Buffer::zeros(stream, 8).unwrap());
    // SAFETY: both have at least four elements.
    let _ = unsafe { kernel::add_to(stream.groups(1), terms.view().part(1..5), 4, &mut sums) };
}

#[test]
fn the_second_stream_waits_only_where_it_shares_a_buffer() -> Result<()> {
    for first in streams()? {
        let second = first.second()?;
        assert_eq!(first.queue.handle != second.queue.handle, first.device.is_gpu());
        let ones = Buffer::upload(first, &[1; 4])?;
        let (mut twos, mut sums) = (ones.duplicate(first)?, Buffer::zeros(second, 4)?);
        add(first, &ones, &mut twos)?;
        add(second, &twos, &mut sums)?;
        add(first, &ones, &mut twos)?;
        assert_eq!([twos.to_vec(first)?, sums.to_vec(first)?], [[3; 4], [2; 4]]);
    }
    Ok(())
}

struct Counting {
    sums: Arc<Buffer<u32>>,
    rounds: Variable<u32>,
    done: Variable<u32>,
}

/// Adds 2 to each sum through a temporary, and is done after `last` rounds.
fn counting(
    stream: Stream,
    last: usize,
    calls: &Cell<usize>,
    waits: bool,
) -> Result<Replay<Counting, impl Fn(&mut Counting) -> Result<()>>> {
    let ones = Buffer::upload(stream, &[1; 4])?;
    let (rounds, done) = (Variable::zero(stream)?, Variable::zero(stream)?);
    let state = Counting { sums: Buffer::zeros(stream, 4)?.into(), rounds, done };
    let round = move |state: &mut Counting| {
        calls.set(calls.get() + 1);
        let mut twos = ones.duplicate(stream)?;
        add(stream, &ones, &mut twos)?;
        Buffer::change(&mut state.sums, stream, true, |sums| add(stream, &twos, sums))?;
        // SAFETY: both are single words.
        unsafe { kernel::count_round(stream.groups(1), last, &mut state.rounds, &mut state.done) }?;
        if waits { stream.synchronize() } else { Ok(()) }
    };
    // SAFETY: each round is the same, and its last kernel has one group.
    Ok(unsafe { Replay::new(state, round, |state| &state.done) })
}

#[test]
fn a_gpu_replays_from_the_third_round_on_and_skips_kernels_once_done() -> Result<()> {
    for stream in streams()? {
        let calls = Cell::new(0);
        let mut replay = counting(stream, 6, &calls, false)?;
        for _ in 0..10 {
            replay.run(stream)?;
            // This must not get the memory of the recorded temporary.
            Buffer::upload(stream, &[99_u32; 4])?;
        }
        let (plain, rounds) = if stream.device.is_gpu() { (2, 6) } else { (10, 10) };
        assert_eq!((calls.get(), replay.get(stream, |state| &state.rounds)?), (plain, rounds));
        assert_eq!(replay.state().sums.to_vec(stream)?, [2 * rounds; 4]);
    }
    Ok(())
}

#[test]
fn a_replay_never_writes_into_a_clone() -> Result<()> {
    for stream in streams()? {
        let calls = Cell::new(0);
        let mut replay = counting(stream, 100, &calls, false)?;
        (0..4).try_for_each(|_| replay.run(stream))?;
        let clone = replay.state().sums.clone();
        (0..4).try_for_each(|_| replay.run(stream))?;
        assert_eq!([clone.to_vec(stream)?, replay.state().sums.to_vec(stream)?], [[8; 4], [16; 4]]);
    }
    Ok(())
}

#[test]
fn a_round_that_waits_is_never_replayed() -> Result<()> {
    for stream in streams()? {
        let calls = Cell::new(0);
        let mut replay = counting(stream, 100, &calls, true)?;
        (0..5).try_for_each(|_| replay.run(stream))?;
        assert_eq!((calls.get(), replay.state().sums.to_vec(stream)?), (5, vec![10; 4]));
    }
    Ok(())
}
