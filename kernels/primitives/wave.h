// Collectives of one wave. Every lane must call them. Sums add in a fixed order.
#pragma once
#include "primitives/basics.h"

template <class T>
FN T shuffle(T value, u32 from_lane) {
  u32 words[sizeof(T) / 4];
  memcpy(words, &value, sizeof(T));
  UNROLL for (u32& word : words) word = shuffle_word(word, from_lane);
  memcpy(&value, words, sizeof(T));
  return value;
}

// The values of each aligned team of so many `lanes`, a power of two, joined in all of its lanes.
template <class T, class Join>
FN T team_reduce(T value, u32 lanes, Join join) {
  for (u32 distance = 1; distance < lanes; distance *= 2) {
    value = join(value, shuffle(value, lane() ^ distance));
  }
  return value;
}

template <class T>
FN T team_sum(T value, u32 lanes = WAVE) {
  return team_reduce(value, lanes, [](T a, T b) { return a + b; });
}

#ifndef HAS_WAVE_OR
FN Lanes wave_or(Lanes bits) {
  return team_reduce(bits, WAVE, [](Lanes a, Lanes b) { return a | b; });
}
#endif

// The sum over this lane and those below it.
template <class T>
FN T wave_running_sum(T value) {
  UNROLL for (u32 distance = 1; distance < WAVE; distance *= 2) {
    T below = shuffle(value, (lane() - distance) % WAVE);
    if (lane() >= distance) value += below;
  }
  return value;
}

// The lanes whose `key` equals this lane's. Keys are below 2^BITS.
template <u32 BITS>
FN Lanes lanes_with_same(u32 key) {
  Lanes same = low_bits<Lanes>(WAVE);
  UNROLL for (u32 bit = 0; bit < (IS_SERIAL ? 0 : BITS); bit++) {
    i32 all_if_set = i32(key << (31 - bit)) >> 31;
    same &= ~(vote(all_if_set < 0) ^ Lanes(all_if_set));
  }
  return same;
}
