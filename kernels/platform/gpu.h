// hipRTC and NVRTC.
#pragma once

#if defined(REGISTERS) && !defined(__HIPCC_RTC__)
#ifndef SHARED_KIB
#define SHARED_KIB 1
#endif
// A multiprocessor has 64 Ki registers, and room for this many threads and KiB of shared memory.
constexpr bool IS_TURING = __CUDA_ARCH__ == 750,
               IS_SMALL = __CUDA_ARCH__ % 100 || __CUDA_ARCH__ >= 1100;
constexpr u32 RESIDENT_THREADS = IS_TURING ? 1024 : IS_SMALL ? 1536 : 2048;
constexpr u32 RESIDENT_KIB = IS_TURING ? 64 : IS_SMALL ? 100 : 164;
constexpr u32 groups_within(u32 registers) {
  u32 groups =
      (65536 / registers < RESIDENT_THREADS ? 65536 / registers : RESIDENT_THREADS) / GROUP;
  return groups < RESIDENT_KIB / SHARED_KIB ? groups : RESIDENT_KIB / SHARED_KIB;
}
#define BOUNDS GROUP, groups_within(REGISTERS)
#else
#define BOUNDS GROUP
#endif

#define ENTRY extern "C" __global__ __launch_bounds__(BOUNDS) void
#define FN __device__ inline __attribute__((always_inline))
#define METHOD FN
#define KERNEL FN void
#define SHARED(Type, name) __shared__ Type name
#define UNLIKELY
#define PRAGMA(text) _Pragma(#text)
#define UNROLL PRAGMA(unroll)
#define UNROLL_BY(n) PRAGMA(unroll n)
#define VECTOR_ALIGNED(bytes) alignas(bytes)

FN u32 thread() {
  __builtin_assume(threadIdx.x < GROUP);
  return threadIdx.x;
}
FN void barrier() { __syncthreads(); }

FN u32 shared_add(u32* to, u32 value) { return atomicAdd(to, value); }
FN void shared_or(u32* to, u32 value) { atomicOr(to, value); }
FN u32 atomic_add(u32* to, u32 value) { return atomicAdd(to, value); }
FN u64 atomic_add(u64* to, u64 value) { return atomicAdd(to, value); }
FN void atomic_or(u32* to, u32 value) { atomicOr(to, value); }
FN void atomic_max(u64* to, u64 value) { atomicMax(to, value); }

FN u32 count_ones(u32 bits) { return __popc(bits); }
FN u32 count_ones(u64 bits) { return __popcll(bits); }
FN u32 lowest_one(u32 bits) { return __ffs(bits) - 1; }
FN u32 lowest_one(u64 bits) { return __ffsll(bits) - 1; }
FN u32 highest_one(u32 bits) { return 31 - __clz(bits); }
FN float multiply_add(float a, float b, float c) { return fmaf(a, b, c); }
FN double multiply_add(double a, double b, double c) { return fma(a, b, c); }

#if WAVE_WIDTH == 64
using Lanes = u64;
#else
using Lanes = u32;
#endif

#ifdef __HIPCC_RTC__

// One side of a grid holds fewer than 2^32 threads, so a large grid has several rows.
constexpr bool HAS_SPARE_GROUPS = true;
FN u32 group_index() { return blockIdx.y * gridDim.x + blockIdx.x; }

FN void publish(u64* to, u64 word) {
  __hip_atomic_store(to, word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
FN u64 peek(u64 const* from) {
  return __hip_atomic_load(from, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
FN void pause() { __builtin_amdgcn_s_sleep(1); }
FN void post(i64* to, i64 word) {
  __hip_atomic_store(to, word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
}

FN Lanes vote(bool yes) { return __ballot(yes); }
FN u32 shuffle_word(u32 word, u32 from_lane) { return __shfl(word, from_lane); }
FN void wave_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
  __builtin_amdgcn_wave_barrier();
}

template <class T>
FN T load_once(T const* from) {
  return *from;
}
FN void prefetch(void const*) {}
FN void prefetch_far(void const*) {}
FN u32 opaque(u32 value) { return value; }
template <class T>
FN T* as_base(T* pointer) {
  return pointer;
}

#else

constexpr bool HAS_SPARE_GROUPS = false;
FN u32 group_index() { return blockIdx.x; }

FN void publish(u64* to, u64 word) {
  asm volatile("st.relaxed.gpu.u64 [%0], %1;" : : "l"(to), "l"(word) : "memory");
}
FN u64 peek(u64 const* from) {
  u64 word;
  asm volatile("ld.relaxed.gpu.u64 %0, [%1];" : "=l"(word) : "l"(from) : "memory");
  return word;
}
FN void pause() {}
FN void post(i64* to, i64 word) {
  asm volatile("st.relaxed.sys.u64 [%0], %1;" : : "l"(to), "l"(word) : "memory");
}

FN Lanes vote(bool yes) { return __ballot_sync(~0u, yes); }
FN u32 shuffle_word(u32 word, u32 from_lane) { return __shfl_sync(~0u, word, from_lane); }
FN void wave_barrier() { __syncwarp(); }

#if __CUDA_ARCH__ >= 800
#define HAS_WAVE_OR
FN Lanes wave_or(Lanes bits) { return __reduce_or_sync(~0u, bits); }
#endif

// A load of data that will not be needed again, and so is the first to leave the caches.
template <class T>
FN T load_once(T const* from) {
  T value;
  if constexpr (sizeof(T) == 16) {
    *reinterpret_cast<uint4*>(&value) = __ldcs(reinterpret_cast<uint4 const*>(from));
  } else if constexpr (sizeof(T) == 8) {
    *reinterpret_cast<u64*>(&value) = __ldcs(reinterpret_cast<u64 const*>(from));
  } else if constexpr (sizeof(T) == 2) {
    value = __ldcs(from);
  } else {
    *reinterpret_cast<u32*>(&value) = __ldcs(reinterpret_cast<u32 const*>(from));
  }
  return value;
}

FN void prefetch(void const* from) { asm volatile("prefetch.global.L1 [%0];" : : "l"(from)); }
// Only into the cache that all groups share.
FN void prefetch_far(void const* from) { asm volatile("prefetch.global.L2 [%0];" : : "l"(from)); }

// The value, with nothing known about it. The compiler would otherwise rework a chain of additions.
FN u32 opaque(u32 value) {
  asm("" : "+r"(value));
  return value;
}

// A pointer into global memory that will be indexed often. The compiler would otherwise add its
// offset anew, in 64 bits, at every access.
template <class T>
FN T* as_base(T* pointer) {
  asm("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

#endif

// The build script gives each kernel an ENTRY, which takes this first, and calls the kernel if it
// `runs`.
struct Grid {
  u32 const* skip;  // null, or a replay's flag that says that its work is done
  u64 groups;

  METHOD bool runs() const {
    return (!HAS_SPARE_GROUPS || group_index() < groups) && !(skip && *skip);
  }
};
