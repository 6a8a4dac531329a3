// What a target provides. Only this folder names a vendor, a compiler or the simulator.
//
// The host defines WAVE_WIDTH and GROUP_THREADS. Each target then provides:
//
//   KERNEL, FN, METHOD      how kernels, functions and member functions are declared
//   SHARED(Type, name)      storage that a group shares; it starts with no defined contents
//   UNROLL, UNROLL_BY(n)    hints for the next loop
//   UNLIKELY                a hint for a branch
//   VECTOR_ALIGNED(bytes)   the alignment that lets a GPU move a struct in one access
//   thread, group_index
//   barrier                 every thread of the group must reach it
//   wave_barrier, vote, shuffle_word    every lane of the wave must reach them
//   shared_add, shared_or               atomic, on integers in shared memory
//   atomic_add, atomic_or, atomic_max   atomic, on integers in global memory
//   publish, peek, pause    a word that other groups read while the kernel runs: see waiting.h
//   post                    a word that the host reads while the kernel runs
//   count_ones, lowest_one, highest_one, multiply_add, load_once, as_base, opaque
//   prefetch, prefetch_far
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;

constexpr u32 WAVE = WAVE_WIDTH;
// On the CPU, one thread does a whole group's work.
constexpr bool IS_SERIAL = WAVE == 1;
constexpr u32 GROUP = IS_SERIAL ? 1 : GROUP_THREADS;
constexpr u32 WAVES = GROUP / WAVE;

// Marks a constant that Rust gets too.
#define EXPORTED [[maybe_unused]]

// A kernel that a GPU compiles again for large arrays: with its `Known` argument as a constant, and
// with 32-bit offsets where every argument allows them.
#define HOT_KERNEL KERNEL
#ifdef KNOWN_WORDS
[[maybe_unused]] constexpr bool IS_SPECIALISED = true;
#else
[[maybe_unused]] constexpr bool IS_SPECIALISED = false;
#endif
#ifdef NARROW_OFFSETS
[[maybe_unused]] constexpr bool IS_NARROW = true;
#else
[[maybe_unused]] constexpr bool IS_NARROW = false;
#endif

// A program may define REGISTERS as one of these budgets for each thread. NVIDIA's compiler would
// otherwise pick one of its own, and spill to meet it. Fewer registers let more threads wait for
// memory at once, so each name gives the share of a multiprocessor's 2048 threads that fit. It may
// also define SHARED_KIB, which lifts the budget where shared memory admits fewer groups.
enum Budget : u32 {
  ALL_THREADS = 32,
  THREE_QUARTERS = 40,
  FIVE_EIGHTHS = 48,
  NINE_SIXTEENTHS = 56,
  HALF_THE_THREADS = 64,
  THREE_EIGHTHS = 80,
  // For 64-bit offsets, run-time block shapes and 16-byte values, which only have to avoid spills.
  ROOMY = 96,
  ROOMIEST = 128,
  UNBOUNDED = 248,
};

#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
#include "platform/gpu.h"
#else
#include "platform/host.h"
#if WAVE_WIDTH > 1
#include "platform/simulator.h"
#else
#include "platform/cpu.h"
#endif
#endif

FN u32 lane() { return thread() % WAVE; }
FN u32 wave() { return thread() / WAVE; }
