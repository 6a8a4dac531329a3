// The inverse of a diagonal.
#include "precondition/pivots.h"
#include "primitives/group.h"

// `bad` starts at 0, and becomes the complement of the first row whose pivot is bad.
KERNEL invert_pivots(Value const* pivots, u32 rows, Value* inverses, u64* bad) {
  Tile tile = tile_of(rows);
  u64 first_bad = 0;
  pipeline<4>(
      tile.count, [&](u32 i) { return pivots[tile.first + i]; },
      [&](u32 i, Value pivot) {
        inverses[tile.first + i] = inverse_of(pivot);
        if (is_bad_pivot(pivot)) first_bad = most(first_bad, ~u64(tile.first + i));
      });
  report_largest(first_bad, bad);
}
