// Copies the parts of rows, and sorts each by its new columns, which all differ.
//
// It is a merge sort in which each entry finds its own place, by counting the smaller columns in
// the runs that are merged. `sort_in_tiles` sorts what a tile has of each row. `merge_tiles` then
// joins the runs of the rows that cross tiles, two at a time. They move between two arrays, and
// each row starts in the one that makes it end in the result.
#define REGISTERS (IS_NARROW ? THREE_EIGHTHS : UNBOUNDED)
#include "algebra/row_parts.h"
#include "algebra/sort_runs.h"

struct Side {
  u32* indices;
  Value* values;
};

struct Sides {
  Side result, spare;

  // Where a row is while it has so many merges to go.
  METHOD Side before(u32 merges) const { return merges % 2 ? spare : result; }
};

// How often the entries from `start` to `end` are merged across tiles.
FN u32 merges_of(Offset start, Offset end) {
  u32 borders = (end - 1) / TILE - start / TILE;
  return borders == 0 ? 0 : highest_one(borders) + 1;
}

// `most_merges` starts at 0.
HOT_KERNEL sort_in_tiles(Parts parts, Sides sides, u64* most_merges) {
  SHARED(EntryRows, rows);
  SHARED(Cols, cols);
  SHARED(Origins, origins);
  Offsets offsets = parts.result.offsets;
  Tile tile = tile_of(parts.result.entries);
  Offset first = tile.first;
  rows.find(RowCursor(offsets, parts.tile_rows, group_index()), tile);

  pipeline(
      tile.count, [&](u32 i) { return parts.col(parts.source(first + i, rows[i])); },
      [&](u32 i, u32 col) { cols[i] = col; });
  barrier();
  auto run_at = [&](u32 i) {
    u32 start = most<Offset>(offsets[rows[i]] - first, 0);
    return Run{start, u32(least<Offset>(offsets[rows[i] + 1] - first, tile.count) - start)};
  };
  if constexpr (IS_SERIAL) {
    for (u32 i = 0; i < tile.count; i += run_at(i).length) sort_alone(run_at(i), cols, origins);
  } else {
    sort_together(tile.count, run_at, cols, origins);
  }

  u32 merges = 0;
  pipeline<4>(
      tile.count, [&](u32 i) { return parts.values[parts.source(first + origins[i], rows[i])]; },
      [&](u32 i, Value value) {
        u32 own_merges = merges_of(offsets[rows[i]], offsets[rows[i] + 1]);
        Side to = sides.before(own_merges);
        to.indices[first + i] = cols[i], to.values[first + i] = value;
        merges = most(merges, own_merges);
      });
  report_largest(merges, most_merges);
}

// Merge number `done`, counted from 0. Only a tile's first and last row can cross its borders.
HOT_KERNEL merge_tiles(Pattern result, u32 const* tile_rows, u32 done, Sides sides) {
  Tile tile = tile_of(result.entries);
  u32 last_row = tile_rows[group_index() + 1];
  for (u32 row = tile_rows[group_index()];; row = last_row) {
    i64 start = result.offsets[row], end = result.offsets[row + 1];
    i64 first = most(start, tile.first), count = least(end, tile.first + tile.count) - first;
    if (u32 merges = merges_of(start, end); count > 0 && done < merges) {
      Side from = sides.before(merges - done), to = sides.before(merges - done - 1);
      // Runs are counted from the tile in which the row starts.
      auto start_of = [&](i64 run) {
        return least(most((start / TILE + (run << done)) * TILE, start), end);
      };
      u32 own_run = (first / TILE - start / TILE) >> done;
      i64 other = start_of(own_run ^ 1), shift = start_of(own_run & ~1u) - start_of(own_run);
      u32 others = start_of((own_run ^ 1) + 1) - other;
      // The tile's own columns ascend, so all of them lie between its first and its last.
      u32 const* cols = from.indices + other;
      u32 low = count_smaller(cols, others, from.indices[first]);
      u32 high =
          gallop(low, others, [&](u32 k) { return cols[k] < from.indices[first + count - 1]; });
      pipeline<4>(
          count, [&](u32 i) { return Entry{from.indices[first + i], from.values[first + i]}; },
          [&](u32 i, Entry own) {
            // A lone thread meets the columns in order.
            while (IS_SERIAL && low < high && cols[low] < own.col) low++;
            i64 place = first + i + shift + low +
                        (IS_SERIAL ? 0 : count_smaller(cols + low, high - low, own.col));
            to.indices[place] = own.col, to.values[place] = own.value;
          });
    }
    if (row == last_row) return;
  }
}
