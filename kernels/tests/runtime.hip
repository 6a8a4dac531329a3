// Kernels for the runtime's own tests, on every device.
#include "primitives/waiting.h"

// Each ticket adds its number to the sum that the ticket before it announces.
KERNEL chain_sums(u32 tickets, u64* words, u64* sums) {
  for_each_ticket(words + tickets, tickets, tickets, [&](u32 ticket) {
    if (thread() != 0) return;
    u64 sum = ticket + (ticket > 0 ? await(words + ticket - 1) : 0);
    announce(words + ticket, sum);
    sums[ticket] = sum;
  });
}

// Every thread counts itself `times` times, and each group sets one of 32 bits.
KERNEL count_atomically(u32 times, u32* count, u32* bits) {
  for_each(GROUP_THREADS * times, [&](u32) { atomic_add(count, 1u); });
  if (thread() == 0) atomic_or(bits, 1u << group_index() % 32);
}

KERNEL add_to(u32 const* terms, u32 length, u32* sums) {
  for_each(length, [&](u32 i) { sums[i] += terms[i]; });
}

// For one group.
KERNEL count_round(u32 last, u32* rounds, u32* done) {
  barrier();
  if (thread() == 0 && ++*rounds == last) *done = 1;
}
