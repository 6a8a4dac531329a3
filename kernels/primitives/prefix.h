// Offsets from a count per row, in two passes with `scan_tiles` between them.
#pragma once
#include "primitives/counts.h"
#include "primitives/pattern.h"

// Both passes run on rows / TILE + 1 groups. The first has only `tile_counts`.
struct PrefixPass {
  GroupCounts tile_counts;
  i64 const* tile_starts;
  NewOffsets offsets;

  METHOD bool is_first() const { return !tile_starts; }

  template <class CountOf>
  METHOD void run(u32 rows, CountOf count_of) const {
    Tile tile = tile_of(rows);
    auto term = [&](u32 i) { return i64(count_of(u32(tile.first) + i)); };
    if (is_first()) {
      i64 sum = sum_over(tile.count, term);
      if (thread() == 0) tile_counts.set(sum);
    } else {
      auto store = [&](u32 i, i64 offset) { offsets.set(tile.first + i, offset); };
      i64 end = scan_over(tile.count, tile_starts[group_index()], term, store);
      if (thread() == 0 && tile.count < TILE) offsets.set(rows, end);
    }
  }
};
