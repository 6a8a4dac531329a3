// Kernels for the simulator's own tests. Each is right unless `faulty`. Most run on one group, and
// write one word per thread.
#include "primitives/pattern.h"
#include "primitives/waiting.h"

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

KERNEL swap_global_lanes(u32 faulty, u32* out) {
  out[thread() ^ 1] = thread();
  faulty ? void(vote(true)) : wave_barrier();
  out[thread()] += 1;
}

KERNEL swap_global_waves(u32 faulty, u32* out) {
  out[thread() ^ 64] = thread();
  faulty ? wave_barrier() : barrier();
  out[thread()] += 1;
}

KERNEL count_in_global(u32 faulty, u32* out) {
  out[thread()] = 0;
  barrier();
  faulty ? shared_add(out + thread() / 2, 1u) : atomic_add(out + thread() / 2, 1u);
}

KERNEL count_in_shared(u32 faulty, u32* out) {
  SHARED(u32, count);
  if (thread() == 0) count = 0;
  barrier();
  faulty ? atomic_add(&count, 1u) : shared_add(&count, 1u);
  barrier();
  out[thread()] = count;
}

// The next ones read `from`, which has one word per thread.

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

// Scales a position up and down again, which overflows only where an `Offset` has 32 bits.
HOT_KERNEL copy_scaled(u32 faulty, Known<u32> given_shift, u32 const* from, u32* out) {
  Offset position = thread();
  u32 shift = known(given_shift);
  out[thread()] = from[faulty ? position << shift >> shift : i64(position) << shift >> shift];
}

// A short cut for a known count, which forgets the barrier.
HOT_KERNEL rotate_by(u32 faulty, Known<u32> given_count, u32 const* from, u32* out) {
  SHARED(PerThread, staged);
  staged[thread()] = from[thread()];
  faulty&& KNOWN<u32> == 1 ? wave_barrier() : barrier();
  out[thread()] = staged[(thread() + known(given_count)) % GROUP];
}

// Gives each thread of each group its place in the order of running, half before a barrier.
KERNEL take_turns(u64* next, u32* out) {
  for (u32 half = 0; half < 2; half++, barrier()) {
    if (thread() % 2 == half) out[group_index() * GROUP + thread()] = atomic_add(next, u64(1));
  }
}

// The rest run on many groups. The `counter` and the `words`, one for each thread of each group,
// start as 0. Each kernel leaves results in some of the words.

struct Board {
  u32* counter;
  u64* words;
};

// Announces 1 more than the word so many places earlier does.
FN void extend_chain(Board board, u32 place, u32 distance = 1) {
  announce(board.words + place, place < distance ? 1 : await(board.words + place - distance) + 1);
}

KERNEL chain_groups(u32 faulty, Board board) {
  u32 place = faulty ? group_index() : take_ticket(board.counter);
  if (thread() == 0) extend_chain(board, place);
}

// Each pair of tickets is a chain. The wrong way round, that works while both are in flight.
KERNEL chain_pairs(u32 faulty, Board board) {
  u32 ticket = take_ticket(board.counter), place = ticket ^ faulty;
  if (thread() == 0) extend_chain({board.counter, board.words + place / 2 * 2}, place % 2);
}

KERNEL chain_with_gap(u32 faulty, Board board) {
  u32 ticket = take_ticket(board.counter);
  if (thread() == 0 && !(faulty && ticket == 5)) extend_chain(board, ticket);
  barrier();
}

// Each thread waits for the same lane of the wave before, or for the lane before.
KERNEL chain_threads(u32 faulty, Board board) {
  extend_chain(board, take_ticket(board.counter) * GROUP + thread(), faulty ? 1 : WAVE);
}

// The same for `tickets` in all, which the groups take in a loop, with waves that wait as one.
KERNEL chain_waves(u32 faulty, u32 tickets, Board board) {
  u32 distance = faulty ? 1 : WAVE;
  for (u32 ticket; (ticket = take_ticket(board.counter)) < tickets;) {
    u32 place = ticket * GROUP + thread();
    for (bool waits = true; vote(waits); pause()) {
      if (!waits) continue;
      u64 seen = place < distance ? 1 : peek(board.words + place - distance);
      waits = seen == 0;
      if (!waits) announce(board.words + place, (seen >> 1) + 1);
    }
  }
}

// Waits for its own word, and does not even pause.
KERNEL chain_without_pause(u32 faulty, Board board) {
  u32 ticket = take_ticket(board.counter);
  if (thread() != 0) return;
  while (faulty && ticket > 0 && peek(board.words + ticket) == 0) continue;
  extend_chain(board, ticket);
}

// The first ticket takes many turns, and the second a turn for each word that the first has left.
// Neither is stuck.
KERNEL wait_long(u32 words, Board board) {
  u32 ticket = take_ticket(board.counter);
  if (ticket == 0) {
    for (u32 round = 0; round < words; round++) barrier();
    for_each(words, [&](u32 i) { announce(board.words + 1 + i, 1); });
  } else if (ticket == 1 && thread() == 0) {
    u64 sum = 0;
    for (u32 i = 0; i < words; i++, pause()) sum += await(board.words + 1 + i);
    announce(board.words, sum);
  }
}

// Each group needs a count of its own.
KERNEL count_tickets(u32 faulty, u32 tickets, Board board) {
  while (take_ticket(board.counter) < tickets) {
    if (thread() == 0) board.words[faulty ? 0 : group_index()]++;
  }
}

// A value must travel in the word that announces it.
KERNEL chain_beside_flags(u32 faulty, Board board) {
  u32 ticket = take_ticket(board.counter);
  if (thread() != 0) return;
  u64* values = board.words + GROUP;
  u64 before = ticket > 0 ? await(board.words + ticket - 1) : 0;
  if (faulty && ticket > 0) before = values[ticket - 1];
  values[ticket] = before + 1;
  announce(board.words + ticket, before + 1);
}

KERNEL chain_by_plain_reads(u32 faulty, Board board) {
  u32 ticket = take_ticket(board.counter);
  if (thread() != 0) return;
  while (faulty && ticket > 0 && board.words[ticket - 1] == 0) pause();
  extend_chain(board, ticket);
}

// Groups may share a word, but not a byte, even if they write the same value.
KERNEL write_group_bytes(u32 faulty, Board board) {
  if (thread() == 0) reinterpret_cast<u8*>(board.words)[group_index() >> faulty] = 1;
}

// All may read the first word in any way, unless one of them writes it.
KERNEL read_in_groups(u32 faulty, u32 groups, Board board) {
  u32 ticket = take_ticket(board.counter);
  u64 first = board.words[0] + peek(board.words);
  barrier();
  if (thread() == 0) board.words[faulty && ticket == groups - 1 ? 0 : ticket + 1] = first + 1;
}
