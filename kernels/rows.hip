// Between a pattern's offsets and the row of each entry.
#include "primitives/histogram.h"
#include "primitives/rows.h"

// The row of every `step`-th entry, and past the end that of the last. The pattern is not empty.
KERNEL find_tile_rows(Pattern pattern, u32 step, i64 count, u32* tile_rows) {
  Tile own = tile_of(count, group_index(), GROUP_THREADS);
  for_each(own.count, [&](u32 i) {
    tile_rows[own.first + i] = pattern.row_of(least((own.first + i) * step, pattern.entries - 1));
  });
}

KERNEL expand_rows(Pattern pattern, u32 const* tile_rows, u32* entry_rows) {
  SHARED(EntryRows<TILE>, rows);
  Tile tile = tile_of(pattern.entries);
  rows.find(RowCursor(pattern.offsets, tile_rows, group_index()), tile);
  for_each(tile.count, [&](u32 i) { entry_rows[tile.first + i] = rows[i]; });
}

// The rows + 1 offsets of entries whose rows ascend. Threads search by row, not by entry, so that
// a long run of empty rows is not one thread's work.
KERNEL offsets_of_rows(u32 const* entry_rows, i64 entries, u32 rows, Offsets offsets) {
  constexpr u32 RUN = GROUP == 1 ? TILE : 4;
  Tile tile = tile_of(i64(rows) + 1, group_index(), 4 * GROUP_THREADS);
  i64 entry = 0;
  for (u32 i = thread() * RUN; i < least(thread() * RUN + RUN, tile.count); i++) {
    auto is_before = [&](i64 e) { return entry_rows[e] < tile.first + i; };
    entry = i % RUN == 0 ? bisect(entry, entries, is_before) : gallop(entry, entries, is_before);
    offsets.set(tile.first + i, entry);
  }
}

KERNEL count_row_lengths(Pattern pattern, SelectPass pass) {
  pass.run(
      pattern.rows, [&](i64 row) { return pattern.row(row).length; },
      [](u32 length) { return length; });
}
