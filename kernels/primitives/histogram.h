// Counting the digits of keys, for sorting and for selection.
#pragma once
#include "primitives/group.h"

struct Digit {
  u32 shift, mask;
  METHOD u32 of(u64 key) const { return key >> shift & mask; }
  METHOD u32 of(u32 key) const { return key >> shift & mask; }
};

// For shared memory. Each thread clears, and may read, the bins that `for_each` gives it.
template <u32 BINS>
struct Histogram {
  u32 counts[BINS];

  METHOD void clear() {
    for_each(BINS, [&](u32 bin) { counts[bin] = 0; });
  }

  // Counts each of the `items` in bin `bin_of(load(item))`, or nowhere if that is BINS. Starts and
  // ends with a barrier.
  template <u32 BATCH, class Load, class BinOf>
  METHOD void add(Tile items, Load load, BinOf bin_of) {
    barrier();
    pipeline<BATCH>(
        items.count, [&](u32 i) { return load(items.first + i); },
        [&](u32, auto item) {
          if (u32 bin = bin_of(item); bin < BINS) shared_add(&counts[bin], 1u);
        });
    barrier();
  }
};

EXPORTED constexpr u32 SELECT_BITS = 11, SELECT_STRETCH = 16 * TILE;

// One step of finding the k-th smallest key, from the top digit down: counts the next digit of the
// keys that start as the answer does.
struct SelectPass {
  static constexpr u32 BINS = 1 << SELECT_BITS;

  u64* counts;  // BINS, zeroed
  u64 known_bits, known_mask;
  Digit digit;

  template <class Load, class KeyOf>
  METHOD void run(i64 length, Load load, KeyOf key_of) const {
    auto bin_of = [&](auto item) {
      u64 key = key_of(item);
      return (key & known_mask) == known_bits ? digit.of(key) : +BINS;
    };
    SHARED(Histogram<BINS>, seen);
    seen.clear();
    seen.add<8>(tile_of(length, group_index(), SELECT_STRETCH), load, bin_of);
    for_each(BINS, [&](u32 bin) {
      if (seen.counts[bin]) atomic_add(&counts[bin], u64(seen.counts[bin]));
    });
  }
};
