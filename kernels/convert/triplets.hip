// Finds the duplicates among triplets that are sorted by row and column.
#include "primitives/marks.h"

KERNEL mark_distinct(u32 const* rows, u32 const* cols, i64 length, NewMarks firsts) {
  firsts.mark(length, [&](i64 e) {
    i64 before = most<i64>(e - 1, 0);
    return bool((e == 0) | (rows[e] != rows[before]) | (cols[e] != cols[before]));
  });
}

// The payload that makes a sort record where each triplet came from.
KERNEL count_up(i64 length, NewOffsets positions) {
  Tile tile = tile_of(length);
  for_each(tile.count, [&](u32 i) { positions.set(tile.first + i, tile.first + i); });
}
