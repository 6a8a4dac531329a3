// The one way in which groups wait for each other.
//
// A group takes a *ticket*, and waits only for the work of earlier tickets. Those belong to groups
// that have started, so they will finish in any order of running. `group_index` promises no such
// thing. What is waited for is one word, which is its own flag, so no fence is needed. The lanes of
// one wave never wait for each other, and whatever the input, every awaited word gets published.
#pragma once
#include "primitives/group.h"

// The group's next ticket, in all threads. The counter starts at 0.
FN u32 take_ticket(u32* counter) {
  SHARED(u32, ticket);
  barrier();
  if (thread() == 0) ticket = atomic_add(counter, 1u);
  barrier();
  return ticket;
}

// A value below 2^63, in a word that starts as 0.
FN void announce(u64* word, u64 value) { publish(word, value << 1 | 1); }

FN u64 await(u64 const* word) {
  u64 seen = peek(word);
  for (; seen == 0; seen = peek(word)) pause();
  return seen >> 1;
}

// One array of zeros serves a launch: its awaited words, and then these. The last is the counter of
// tickets, which so has a cache line that nobody waits on.
EXPORTED constexpr u32 COUNTER_WORDS = 16;

// Calls `body(ticket)` once for each of so many `tickets`, in all threads of some group. No more
// than `most_groups` take part, since groups that wait far ahead slow those that can work. On the
// CPU one group takes all in order, and so never waits.
template <class Body>
FN void for_each_ticket(u64* counter_words, u32 tickets, u32 most_groups, Body body) {
  if (group_index() >= (IS_SERIAL ? 1 : most_groups)) return;
  for (u32 taken = 0;; taken++) {
    u32 ticket = IS_SERIAL ? taken : take_ticket((u32*)(counter_words + COUNTER_WORDS - 1));
    if (ticket >= tickets) return;
    body(ticket);
  }
}
