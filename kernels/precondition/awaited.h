// Values that groups wait for. Each word holds the complement of 8 bytes of one, so that it is 0
// until it is published.
#pragma once
#include "primitives/arithmetic.h"
#include "primitives/waiting.h"

EXPORTED constexpr u32 VALUE_WORDS = (sizeof(Value) + 7) / 8;

FN void publish_value(u64* words, u32 index, Value value) {
  u64 bits[VALUE_WORDS] = {};
  memcpy(bits, &value, sizeof(Value));
  // Bits that are all ones would never arrive. They are a NaN, and stay one without the lowest.
  UNROLL for (u32 w = 0; w < VALUE_WORDS; w++) {
    publish(words + u64(index) * VALUE_WORDS + w, most<u64>(~bits[w], 1));
  }
}

// The values at some indices, and 0 for PADDING. Every lane must call this. All words are asked for
// before the first is looked at, so that the wave is through one round trip after the last arrives.
template <u32 N>
FN Array<Value, N> await_values(u64 const* words, Array<u32, N> const& indices) {
  u64 seen[N][VALUE_WORDS];
  auto for_each_word = [&](auto body) {
    UNROLL for (u32 k = 0; k < N; k++) {
      UNROLL for (u32 w = 0; w < VALUE_WORDS; w++) body(seen[k][w], indices[k], w);
    }
  };
  for_each_word([](u64& word, u32 index, u32) { word = index == PADDING ? ~u64(0) : 0; });
  for (;; pause()) {
    for_each_word([&](u64& word, u32 index, u32 w) {
      if (word == 0) word = peek(words + u64(index) * VALUE_WORDS + w);
    });
    bool waits = false;
    for_each_word([&](u64& word, u32, u32) { waits |= word == 0; });
    if (!vote(waits)) break;
  }
  for_each_word([](u64& word, u32, u32) { word = ~word; });
  Array<Value, N> values;
  UNROLL for (u32 k = 0; k < N; k++) memcpy(&values[k], seen[k], sizeof(Value));
  return values;
}
