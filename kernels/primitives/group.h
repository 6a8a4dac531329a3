// Loops and collectives of one group. Every thread must call a collective. Sums add in a fixed
// order.
#pragma once
#include "primitives/wave.h"

// Calls `body(i)` for each i below `count`, with neighbouring lanes on neighbouring i.
template <class Body>
FN void for_each(u32 count, Body body) {
  UNROLL_BY(1) for (u32 i = thread(); i < count; i += GROUP) body(i);
}

// The same for at most MOST * GROUP, unrolled: `body(k, i)` also learns that i is this thread's
// k-th, and so can keep what belongs to it in registers.
template <u32 MOST, class Body>
FN void for_each_across(u32 count, Body body) {
  UNROLL for (u32 k = 0, i = thread(); k < MOST; k++, i += GROUP) {
    if (i < count) body(k, i);
  }
}

// Calls `store(i, load(i))` for each i below `count`. A thread issues BATCH loads before its first
// store, which is what fills the memory bus.
template <u32 BATCH = 8, class Load, class Store>
FN void pipeline(u32 count, Load load, Store store) {
  constexpr u32 HELD = in_flight(BATCH);
  UNROLL_BY(1) for (u32 first = thread(); first < count; first += HELD * GROUP) {
    decltype(load(0)) held[HELD] = {};
    UNROLL for (u32 k = 0; k < HELD; k++) {
      if (first + k * GROUP < count) held[k] = load(first + k * GROUP);
    }
    UNROLL for (u32 k = 0; k < HELD; k++) {
      if (first + k * GROUP < count) store(first + k * GROUP, held[k]);
    }
  }
}

// Neighbouring lanes that share one job. A spare team repeats the last job, to keep its wave whole.
struct Team {
  u32 size, member;
  bool is_spare;

  METHOD bool reports() const { return member == 0 && !is_spare; }
};

// Calls `body(i, team)` for each i below `count`, in whole waves. Each job gets the largest team,
// of at most `most_lanes`, that leaves none waiting for its turn.
template <class Body>
FN void for_each_in_teams(u32 count, u32 most_lanes, Body body) {
  if (most_lanes == 1) return for_each(count, [&](u32 i) { body(i, Team{1, 0, false}); });
  u32 bits = 0;
  while (2u << bits <= least(WAVE, most_lanes) && count << (bits + 1) <= GROUP) bits++;
  UNROLL_BY(1) for (u32 first = wave() * WAVE >> bits; first < count; first += GROUP >> bits) {
    u32 own = first + (lane() >> bits), size = 1 << bits;
    body(least(own, count - 1), Team{size, thread() & (size - 1), own >= count});
  }
}

template <class T>
struct Scanned {
  T before, total;
};

// The sum over the threads below this one, and over all.
template <class T>
FN Scanned<T> group_scan(T value) {
  using PerWave = Array<T, WAVES>;
  SHARED(PerWave, wave_totals);
  T running = wave_running_sum(value);
  if (lane() == WAVE - 1) wave_totals[wave()] = running;
  barrier();
  Scanned<T> sums = {running - value, 0};
  UNROLL for (u32 other = 0; other < WAVES; other++) {
    if (other < wave()) sums.before += wave_totals[other];
    sums.total += wave_totals[other];
  }
  barrier();
  return sums;
}

// The group's values, joined in all of its threads.
template <class T, class Join>
FN T group_reduce(T value, Join join) {
  using PerWave = Array<T, WAVES>;
  SHARED(PerWave, wave_totals);
  value = team_reduce(value, WAVE, join);
  if (lane() == 0) wave_totals[wave()] = value;
  barrier();
  T total = wave_totals[0];
  UNROLL for (u32 other = 1; other < WAVES; other++) total = join(total, wave_totals[other]);
  barrier();
  return total;
}

template <class T>
FN T group_sum(T value) {
  return group_reduce(value, [](T a, T b) { return a + b; });
}

// Raises a word in global memory to the largest `value` of the group. Kernels report the first of
// several faults by the complement of its position.
FN void report_largest(u64 value, u64* largest) {
  value = group_reduce(value, [](u64 a, u64 b) { return most(a, b); });
  if (thread() == 0 && value > 0) atomic_max(largest, value);
}

// The sum of `term(i)` for each i below `count`, in all threads.
template <u32 BATCH = 8, class Term>
FN auto sum_over(u32 count, Term term) {
  decltype(term(0)) sum = {};
  pipeline<BATCH>(count, term, [&](u32, auto value) { sum = sum + value; });
  return group_sum(sum);
}

// Calls `store(i, start + the sum of term(j) for j < i)` for each i below `count`, after its last
// call of `term(i)`. Returns `start` plus the whole sum.
template <class Term, class Store>
FN i64 scan_over(u32 count, i64 start, Term term, Store store) {
  constexpr u32 RUN = 4;
  for (u32 base = 0; base < count; base += RUN * GROUP) {
    u32 first = base + thread() * RUN;
    i64 terms[RUN], own = 0;
    UNROLL for (u32 k = 0; k < RUN; k++) own += terms[k] = first + k < count ? term(first + k) : 0;
    Scanned<i64> sums = group_scan(own);
    i64 running = start + sums.before;
    UNROLL for (u32 k = 0; k < RUN; k++) {
      if (first + k < count) store(first + k, running);
      running += terms[k];
    }
    start += sums.total;
  }
  return start;
}
