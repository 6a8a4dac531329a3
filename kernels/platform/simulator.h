// The simulator: each thread is a fiber, and src/runtime/backends/simulator/hooks.rs does the rest.
// The compiler's sanitizers report every access to it.
#pragma once

// Flattened, since the sanitizer does not see a struct that is copied into or out of a call.
#define KERNEL [[gnu::flatten, gnu::noinline]] void
#define VECTOR_ALIGNED(bytes) alignas(bytes)

struct SourceLine {
  char const* file;
  u32 line;
};

struct SharedSite {
  char const* name;
  SourceLine declared;
  u64 bytes;
};

extern "C" {
[[gnu::const]] u32 gpusparse_thread();
[[gnu::const]] u32 gpusparse_group_index();
void* gpusparse_shared(SharedSite const* site);
void gpusparse_barrier(SourceLine caller);
void gpusparse_wave_barrier(SourceLine caller);
u64 gpusparse_vote(SourceLine caller, bool yes);
u32 gpusparse_shuffle(SourceLine caller, u32 word, u32 from_lane);
void gpusparse_atomic(SourceLine caller, void* address, u64 bytes);
void gpusparse_shared_atomic(SourceLine caller, void* address, u64 bytes);
void gpusparse_publish(SourceLine caller, u64* to, u64 word);
u64 gpusparse_peek(SourceLine caller, u64 const* from);
void gpusparse_pause(SourceLine caller);
}

// The site's address names the storage, so each instantiation has its own, as on a GPU.
#define SHARED(Type, name)                                                     \
  static SharedSite name##_site = {#name, {__FILE__, __LINE__}, sizeof(Type)}; \
  Type& name = *static_cast<Type*>(gpusparse_shared(&name##_site))

// The sanitizer sees an assignment, but not a call of the library.
template <u64 N>
struct Bytes {
  u8 of[N];
};
#define memcpy(to, from, bytes) (*(Bytes<bytes>*)(to) = *(Bytes<bytes> const*)(from))

FN void enter_group(u32) {}
FN u32 thread() { return gpusparse_thread(); }
FN u32 group_index() { return gpusparse_group_index(); }

#define CALLER SourceLine caller = {__builtin_FILE(), __builtin_LINE()}

FN void barrier(CALLER) { gpusparse_barrier(caller); }
FN void wave_barrier(CALLER) { gpusparse_wave_barrier(caller); }
FN Lanes vote(bool yes, CALLER) { return gpusparse_vote(caller, yes); }
FN u32 shuffle_word(u32 word, u32 from_lane, CALLER) {
  return gpusparse_shuffle(caller, word, from_lane);
}

// One fiber runs at a time, so a plain update is atomic. `check` is the hook for the kind of memory
// that the update is meant for.
template <auto check = gpusparse_atomic, class T, class Update>
[[gnu::noinline]] UNCHECKED T atomic_update(T* to, Update update, CALLER) {
  check(caller, to, sizeof(T));
  T old = *to;
  *to = update(old);
  return old;
}

FN u32 shared_add(u32* to, u32 value, CALLER) {
  return atomic_update<gpusparse_shared_atomic>(to, [=](u32 old) { return old + value; }, caller);
}
FN void shared_or(u32* to, u32 value, CALLER) {
  atomic_update<gpusparse_shared_atomic>(to, [=](u32 old) { return old | value; }, caller);
}

template <class T>
FN T atomic_add(T* to, std::type_identity_t<T> value, CALLER) {
  return atomic_update(to, [=](T old) { return old + value; }, caller);
}
FN void atomic_or(u32* to, u32 value, CALLER) {
  atomic_update(to, [=](u32 old) { return old | value; }, caller);
}
FN void atomic_max(u64* to, u64 value, CALLER) {
  atomic_update(to, [=](u64 old) { return old < value ? value : old; }, caller);
}

FN void publish(u64* to, u64 word, CALLER) { gpusparse_publish(caller, to, word); }
FN u64 peek(u64 const* from, CALLER) { return gpusparse_peek(caller, from); }
FN void pause(CALLER) { gpusparse_pause(caller); }
FN void post(i64* to, i64 word) { *to = word; }
