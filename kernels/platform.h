// The only headers that know the target are this one and those in platform/.
//
// The host defines WAVE_WIDTH and GROUP_THREADS. A program may define REGISTERS, a thread's budget
// on NVIDIA, whose compiler otherwise picks one of its own and spills to meet it. Each target then
// provides:
//
//   KERNEL, FN, METHOD      how kernels, functions and member functions are declared
//   SHARED(Type, name)      storage that a group shares; it starts with no defined contents
//   UNROLL, UNROLL_BY(n)    hints for the next loop
//   VECTOR_ALIGNED(bytes)   the alignment that lets a GPU move a struct in one access
//   thread, group_index
//   barrier                 every thread of the group must reach it
//   wave_barrier, vote, shuffle_word    every lane of the wave must reach them
//   atomic_add, atomic_or, atomic_max   on integers in shared or global memory
//   count_ones, lowest_one, highest_one, multiply_add, load_once, prefetch, as_base
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;

constexpr u32 WAVE = WAVE_WIDTH;
constexpr u32 GROUP = WAVE == 1 ? 1 : GROUP_THREADS;
constexpr u32 WAVES = GROUP / WAVE;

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
