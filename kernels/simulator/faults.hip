// Kernels for the simulator's own tests. Each is right unless `faulty`, and writes one word per
// thread.
#include "primitives/group.h"

using PerThread = Array<u32, GROUP>;

KERNEL reverse(u32 faulty, u32* out) {
  SHARED(PerThread, staged);
  staged[thread()] = 0;
  barrier();
  staged[thread()] = thread();
  if (!faulty) barrier();
  out[thread()] = staged[GROUP - 1 - thread()];
}

// A vote makes lanes meet, but orders no memory.
KERNEL swap_lanes(u32 faulty, u32* out) {
  SHARED(PerThread, staged);
  staged[thread()] = thread();
  faulty ? void(vote(true)) : wave_barrier();
  out[thread()] = staged[thread() ^ 1];
}

KERNEL swap_waves(u32 faulty, u32* out) {
  SHARED(PerThread, staged);
  staged[thread()] = 0;
  barrier();
  staged[thread()] = thread();
  faulty ? wave_barrier() : barrier();
  out[thread()] = staged[thread() ^ 64];
}

KERNEL overwrite(u32 faulty, u32* out) {
  SHARED(u32, word);
  if (thread() == 0) word = 7;
  barrier();
  out[thread()] = word;
  if (!faulty) barrier();
  if (thread() == 0) word = 8;
}

KERNEL write_bytes(u32 faulty, u32* out) {
  SHARED(PerThread, words);
  reinterpret_cast<u8*>(&words)[thread() >> faulty] = 1;
  barrier();
  out[thread()] = words[0];
}

KERNEL count_threads(u32 faulty, u32* out) {
  SHARED(u32, count);
  if (thread() == 0) count = 0;
  barrier();
  faulty ? count++ : shared_add(&count, 1u);
  barrier();
  out[thread()] = count;
}

KERNEL sum_waves(u32 faulty, u32* out) {
  using PerWave = Array<u32, WAVES>;
  SHARED(PerWave, totals);
  u32 width = faulty ? 32 : WAVE, own = team_sum(1u), total = 0;
  if (thread() % width == 0) totals[thread() / width] = own;
  barrier();
  for (u32 other = 0; other < WAVES; other++) total += totals[other];
  out[thread()] = total;
}

KERNEL read_unwritten(u32 faulty, u32* out) {
  SHARED(PerThread, staged);
  if (thread() >= faulty) staged[thread()] = 7;
  barrier();
  out[thread()] = staged[0];
}

KERNEL read_past_shared(u32 faulty, u32* out) {
  SHARED(PerThread, staged);
  staged[thread()] = 7;
  barrier();
  out[thread()] = (&staged[0])[thread() + faulty];
}

KERNEL skip_barrier(u32 faulty, u32* out) {
  out[thread()] = 7;
  if (faulty && wave() == 1) return;
  barrier();
}

// Whole waves may leave before a shuffle, but single lanes may not.
KERNEL skip_shuffle(u32 faulty, u32* out) {
  out[thread()] = 7;
  if (faulty ? lane() == 1 : wave() == 1) return;
  out[thread()] = shuffle(7u, 0);
}

// The others read `from`, which has one word per thread.

KERNEL copy_word(u32 faulty, u32 const* from, u32* out) { out[thread()] = from[thread() + faulty]; }

KERNEL copy_bytes(u32 faulty, u32 const* from, u32* out) {
  memcpy(out + thread(), from + thread() + faulty, sizeof(u32));
}

KERNEL copy_struct(u32 faulty, u32 const* from, u32* out) {
  using Run = Array<u32, 32>;
  if (thread() % 32) return;
  *reinterpret_cast<Run*>(out + thread()) = *reinterpret_cast<Run const*>(from + thread() + faulty);
}

KERNEL copy_packed(u32 faulty, u32 const* from, u32* out) {
  u32 first = thread() < 4 ? faulty : thread() / 4 * 4;
  Packed<u32> run = *reinterpret_cast<Packed<u32> const*>(from + first);
  out[thread()] = run[thread() % 4];
}

// Gives each thread of each group its place in the order of running.
KERNEL take_turns(u64* next, u32* out) {
  out[group_index() * GROUP + thread()] = atomic_add(next, u64(1));
}
