// Sums each run of duplicates. The sort is stable and one thread adds a whole run, so the order of
// the additions is that of the input.
#include "arithmetic.h"
#include "primitives/marks.h"

// Each triplet has `width` values: one, or a block's. Sorted triplet e has those of triplet
// `origins[e]`, or with null origins, its own. Groups split the length * width values.
KERNEL sum_runs(Marks firsts, i64 length, i64 width, Offsets origins, Value const* values,
                Value* sums) {
  Tile tile = tile_of(length * width);
  auto triplet_of = [&](u32 i) { return width == 1 ? tile.first + i : (tile.first + i) / width; };
  auto value_of = [&](i64 e, i64 k) {
    return values[(origins.words ? origins[e] : e) * width + k];
  };
  pipeline(
      tile.count,
      [&](u32 i) { return value_of(triplet_of(i), tile.first + i - triplet_of(i) * width); },
      [&](u32 i, Value sum) {
        i64 first = triplet_of(i), k = tile.first + i - first * width;
        if (!firsts.has(first)) return;
        for (i64 e = first + 1; e < length && !firsts.has(e); e++) sum = sum + value_of(e, k);
        sums[firsts.rank(first) * width + k] = sum;
      });
}
