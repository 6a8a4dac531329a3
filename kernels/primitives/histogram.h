// Counting the digits of keys, for sorting and for selection.
#pragma once
#include "primitives/group.h"

struct Digit {
  u32 shift, mask;
  METHOD u32 of(u64 key) const { return key >> shift & mask; }
  METHOD u32 of(u32 key) const { return key >> shift & mask; }
};

// Calls `report(bin, n)` for each bin, where n of the span's items have `bin_of(load(item))` equal
// to it. An item whose bin is BINS counts nowhere.
template <u32 BINS, class Load, class BinOf, class Report>
FN void histogram(Tile span, Load load, BinOf bin_of, Report report) {
  using Counts = Array<u32, BINS>;
  SHARED(Counts, counts);
  for_each(BINS, [&](u32 bin) { counts[bin] = 0; });
  barrier();
  pipeline(
      span.count, [&](u32 i) { return load(span.first + i); },
      [&](u32, auto item) {
        if (u32 bin = bin_of(item); bin < BINS) atomic_add(&counts[bin], 1u);
      });
  barrier();
  for_each(BINS, [&](u32 bin) { report(bin, counts[bin]); });
}

// One step of finding the k-th smallest key, from the top digit down: counts the next digit of the
// keys that start as the answer does.
struct SelectPass {
  static constexpr u32 BINS = 1 << 11, SPAN = 16 * TILE;

  u64* counts;  // BINS, zeroed
  u64 known_bits, known_mask;
  Digit digit;

  template <class Load, class KeyOf>
  METHOD void run(i64 length, Load load, KeyOf key_of) const {
    auto bin_of = [&](auto item) {
      u64 key = key_of(item);
      return (key & known_mask) == known_bits ? digit.of(key) : +BINS;
    };
    histogram<BINS>(tile_of(length, group_index(), SPAN), load, bin_of, [&](u32 bin, u32 count) {
      if (count) atomic_add(&counts[bin], u64(count));
    });
  }
};
