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
