// What follows from a pattern's offsets alone: the row of each entry, and the rows' lengths.
#include "primitives/histogram.h"
#include "primitives/prefix.h"
#include "primitives/rows.h"

// The row of every `step`-th entry, and past the end that of the last. The pattern is not empty.
KERNEL find_tile_rows(Pattern pattern, u32 step, i64 count, u32* tile_rows) {
  Tile own = tile_of(count, group_index(), GROUP_THREADS);
  for_each(own.count, [&](u32 i) {
    tile_rows[own.first + i] = pattern.row_of(least((own.first + i) * step, pattern.entries - 1));
  });
}

KERNEL expand_rows(Pattern pattern, u32 const* tile_rows, u32* entry_rows) {
  SHARED(EntryRows, rows);
  Tile tile = tile_of(pattern.entries);
  rows.find(RowCursor(pattern.offsets, tile_rows, group_index()), tile);
  for_each(tile.count, [&](u32 i) { entry_rows[tile.first + i] = rows[i]; });
}

// The rows + 1 offsets of entries whose rows ascend. Each of the entries + 1 positions is the start
// of the rows since that of the entry before it.
KERNEL offsets_of_rows(u32 const* entry_rows, i64 entries, u32 rows, Offsets offsets) {
  constexpr u32 HELD = WAVE == 1 ? 1 : TILE / GROUP;
  struct Gap {
    u32 first, end;
  };
  for (u32 done = 0; done < TILE; done += HELD * GROUP) {
    i64 own = i64(group_index()) * TILE + done + thread();
    Gap gaps[HELD] = {};
    UNROLL for (u32 k = 0; k < HELD; k++) {
      i64 e = own + k * GROUP;
      if (e <= entries)
        gaps[k] = {e > 0 ? entry_rows[e - 1] : ~0u, e < entries ? entry_rows[e] : rows};
    }
    UNROLL for (u32 k = 0; k < HELD; k++) {
      u32 first = gaps[k].first + 1, count = gaps[k].end - gaps[k].first;
      if (count > 0) offsets.set(first, own + k * GROUP);
      // A run of empty rows takes the whole wave.
      for (Lanes waiting = vote(count > 1); waiting; waiting &= waiting - 1) {
        u32 owner = lowest_one(waiting), start = shuffle(first, owner),
            end = start + shuffle(count, owner);
        i64 e = own - lane() + owner + k * GROUP;
        UNROLL_BY(1) for (u32 row = start + 1 + lane(); row < end; row += WAVE) offsets.set(row, e);
      }
    }
  }
}

// The same, where so many rows are empty that the work must be split by rows.
KERNEL search_offsets(u32 const* entry_rows, i64 entries, u32 rows, Offsets offsets) {
  Tile tile = tile_of(i64(rows) + 1);
  i64 entry = 0;
  for_each(tile.count, [&](u32 i) {
    entry = gallop(entry, entries, [&](i64 e) { return entry_rows[e] < tile.first + i; });
    offsets.set(tile.first + i, entry);
  });
}

KERNEL count_row_lengths(Pattern pattern, SelectPass pass) {
  pass.run(
      pattern.rows, [&](i64 row) { return pattern.row(row).length; },
      [](u32 length) { return length; });
}

// How far each row is longer than `width`.
KERNEL count_tails(Pattern pattern, i64 width, PrefixPass pass) {
  pass.run(pattern.rows, [&](u32 row) { return most<i64>(0, pattern.row(row).length - width); });
}
