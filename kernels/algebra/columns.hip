// Giving the columns of a matrix new numbers, from a list of the old ones.
#include "primitives/marks.h"

// `new_cols` starts as zeros, and gets one more than each old column's place in the list.
// `repeated` starts at 0, and becomes the complement of the smallest column that the list has
// twice.
KERNEL invert_list(Offsets list, u32 count, u32* new_cols, u64* repeated) {
  Tile tile = tile_of(count);
  u64 first_repeated = 0;
  pipeline(
      tile.count,
      [&](u32 i) { return atomic_add(new_cols + list[tile.first + i], u32(tile.first + i + 1)); },
      [&](u32 i, u32 earlier) {
        if (earlier) first_repeated = most(first_repeated, ~u64(list[tile.first + i]));
      });
  report_largest(first_repeated, repeated);
}

// For a matrix too wide for such a table: each index becomes its place in an ascending list, or
// PADDING.
KERNEL look_up_columns(Offsets list, u32 count, i64 entries, u32* indices) {
  Tile tile = tile_of(entries);
  for_each(tile.count, [&](u32 i) {
    u32 col = indices[tile.first + i],
        place = bisect(0u, count, [&](u32 k) { return list[k] < col; });
    indices[tile.first + i] = place < count && list[place] == col ? place : PADDING;
  });
}

KERNEL mark_kept(u32 const* indices, i64 entries, NewMarks kept) {
  kept.mark(
      entries, [&](i64 e) { return indices[e]; }, [](i64, u32 col) { return col != PADDING; });
}
