// What every build by the host's compiler shares. A program is compiled after standard.h, and
// before a list of `host_kernel<name>` for each of its kernels.
#pragma once

#define FN [[maybe_unused, gnu::always_inline]] inline
#define METHOD [[gnu::always_inline]] inline
#define UNLIKELY [[unlikely]]
#define UNROLL
#define UNROLL_BY(n)

// Exempts a function from the simulator's checks.
#if WAVE_WIDTH > 1
#define UNCHECKED __attribute__((no_sanitize("thread")))
#else
#define UNCHECKED
#endif

using Lanes = std::conditional_t<WAVE == 32, u32, u64>;

FN u32 count_ones(u64 bits) { return std::popcount(bits); }
FN u32 lowest_one(u64 bits) { return std::countr_zero(bits); }
FN u32 highest_one(u32 bits) { return 31 - std::countl_zero(bits); }

// Not fused: without the instruction, that is a slow library call.
template <class Real>
FN Real multiply_add(Real a, Real b, Real c) {
  return a * b + c;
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

// Called once per thread of a group, with a pointer to each argument.
struct HostKernel {
  void (*run)(void const* const* arguments, u64 group);
  u16 const* argument_bytes;  // of each, then 0: the mock GPU copies them as a driver does
};

FN void enter_group(u32 group);

template <auto kernel, class = decltype(kernel)>
struct Thunk;

template <auto kernel, class... Parameter>
struct Thunk<kernel, void (*)(Parameter...)> {
  template <class T>
  UNCHECKED static T copy_of(void const* argument) {
    T copy;
    memcpy(&copy, argument, sizeof(T));
    return copy;
  }

  UNCHECKED static void run(void const* const* arguments, u64 group) {
    enter_group(group);
    [&]<size_t... I>(std::index_sequence<I...>) UNCHECKED {
      kernel(copy_of<Parameter>(arguments[I])...);
    }(std::index_sequence_for<Parameter...>());
  }

  static constexpr u16 argument_bytes[] = {sizeof(Parameter)..., 0};
  static constexpr HostKernel value = {run, argument_bytes};
};

template <auto kernel>
constexpr HostKernel host_kernel = Thunk<kernel>::value;
