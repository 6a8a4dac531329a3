// The CPU device: a group is one thread, so barriers and shuffles vanish.
#pragma once

#define KERNEL void
#define VECTOR_ALIGNED(bytes)
#define SHARED(Type, name) Type name

thread_local u32 running_group;

FN void enter_group(u32 group) { running_group = group; }
FN u32 thread() { return 0; }
FN u32 group_index() { return running_group; }

FN void barrier() {}
FN void wave_barrier() {}
FN Lanes vote(bool yes) { return yes; }
FN u32 shuffle_word(u32 word, u32) { return word; }

// Kernels use 32-bit atomics on shared memory only, and 64-bit ones on global memory only.
FN u32 atomic_add(u32* to, u32 value) { return (*to += value) - value; }
FN void atomic_or(u32* to, u32 value) { *to |= value; }
FN u64 atomic_add(u64* to, u64 value) {
  return reinterpret_cast<std::atomic<u64>*>(to)->fetch_add(value, std::memory_order_relaxed);
}
FN void atomic_max(u64* to, u64 value) {
  auto& held = *reinterpret_cast<std::atomic<u64>*>(to);
  for (u64 old = held; old < value && !held.compare_exchange_weak(old, value);) continue;
}
