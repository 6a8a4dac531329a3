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

FN u32 shared_add(u32* to, u32 value) { return (*to += value) - value; }
FN void shared_or(u32* to, u32 value) { *to |= value; }

template <class T>
FN std::atomic<T>& as_atomic(T const* word) {
  return *reinterpret_cast<std::atomic<T>*>(const_cast<T*>(word));
}

template <class T>
FN T atomic_add(T* to, std::type_identity_t<T> value) {
  return as_atomic(to).fetch_add(value, std::memory_order_relaxed);
}
FN void atomic_or(u32* to, u32 value) { as_atomic(to).fetch_or(value, std::memory_order_relaxed); }
FN void atomic_max(u64* to, u64 value) {
  auto& held = as_atomic(to);
  for (u64 old = held; old < value && !held.compare_exchange_weak(old, value);) continue;
}

FN void publish(u64* to, u64 word) { as_atomic(to).store(word, std::memory_order_relaxed); }
FN u64 peek(u64 const* from) { return as_atomic(from).load(std::memory_order_relaxed); }
FN void pause() {}
FN void post(i64* to, i64 word) { as_atomic(to).store(word, std::memory_order_relaxed); }
