// Small helpers for one thread.
#pragma once
#include "platform/platform.h"

// The entries that one group takes, in most kernels.
EXPORTED constexpr u32 TILE = 1024;

// How many loads a thread should issue before it uses the first. A CPU runs ahead by itself.
constexpr u32 in_flight(u32 loads) { return IS_SERIAL ? 1 : loads; }

template <class T>
FN T least(T a, T b) {
  return a < b ? a : b;
}

template <class T>
FN T most(T a, T b) {
  return a < b ? b : a;
}

// The lowest `count` bits, for `count` from 1 to all of them.
template <class Bits>
FN Bits low_bits(u32 count) {
  return ~Bits(0) >> (8 * sizeof(Bits) - count);
}

// How many of `bits` are set below position `bit`.
template <class Bits>
FN u32 ones_below(Bits bits, u32 bit) {
  return count_ones(bits & ((Bits(1) << bit) - 1));
}

template <class T, u32 N>
struct Array {
  T of[N];
  METHOD T& operator[](u32 i) { return of[i]; }
  METHOD T const& operator[](u32 i) const { return of[i]; }
};

// Neighbouring elements that a GPU moves in one access. Every array starts 16-byte aligned.
template <class T, u32 N = 16 / sizeof(T)>
struct VECTOR_ALIGNED(N * sizeof(T)) Packed : Array<T, N> {};

// A column with its value.
template <class Value>
struct EntryOf {
  u32 col;
  Value value;
};

// The column of an ELL slot that holds no entry: -1, which compares above every other.
constexpr u32 PADDING = ~0u;

// Division by multiplication, exact for numerators below 2^31.
struct Divisor {
  u32 value, multiplier, shift;
  METHOD operator u32() const { return value; }
  METHOD u32 quotient(u32 n) const { return u64(n) * multiplier >> shift; }
  METHOD u32 round_down(u32 n) const { return quotient(n) * value; }
  METHOD u32 remainder(u32 n) const { return n - round_down(n); }
};

// An argument of a HOT_KERNEL. `known` gives its value, as a compile-time constant where the
// program is specialised. KNOWN is that constant or else all zeros, for choices of tuning.
template <class T>
struct Known {
  T given;
};

#ifdef KNOWN_WORDS
template <class T>
constexpr T KNOWN = {KNOWN_WORDS};
#else
template <class T>
constexpr T KNOWN = {};
#endif

template <class T>
FN T known(Known<T> argument) {
  if constexpr (IS_SPECIALISED) return KNOWN<T>;
  return argument.given;
}

// Unrolls a loop whose length comes from `known`. At run-time lengths that only slows the compiler.
#ifdef KNOWN_WORDS
#define UNROLL_KNOWN UNROLL_BY(8)
#else
#define UNROLL_KNOWN UNROLL_BY(1)
#endif

// The part of an array that a group takes.
struct Tile {
  i64 first;
  u32 count;
};

FN Tile tile_of(i64 length, u32 index = group_index(), u32 size = TILE) {
  i64 first = i64(index) * size;
  return {first, u32(least<i64>(size, most<i64>(0, length - first)))};
}
