// The rows of a tile's entries. Work is split by entries, so a tile may hold part of one row, or
// span any number of empty ones. `tile_rows[t]` is the row of tile t's first entry.
#pragma once
#include "primitives/pattern.h"

// Follows one thread forwards through a tile.
struct RowCursor {
  Offsets offsets;
  u32 row, last_row;
  Offset start, end;

  METHOD RowCursor(Offsets offsets, u32 const* tile_rows, u32 tile)
      : offsets(offsets), row(tile_rows[tile]), last_row(tile_rows[tile + 1]), start(0), end(0) {}

  // For an entry that other threads' entries separate from this thread's last one.
  METHOD void jump_to(Offset entry) {
    if (entry < end) return;
    auto ends_before = [&](u32 i) { return offsets[i + 1] <= entry; };
    row = IS_SERIAL ? gallop(row, last_row, ends_before) : bisect(row, last_row, ends_before);
    start = offsets[row], end = offsets[row + 1];
  }

  // For an entry soon after this thread's last one, if it had one.
  METHOD void move_to(Offset entry) { end == 0 ? jump_to(entry) : step_to(entry); }

  // For an entry soon after the last one.
  METHOD void step_to(Offset entry) {
    if (entry < end) return;
    start = end, end = offsets[++row + 1];
    if (entry < end) return;
    row = gallop(row + 1, last_row, [&](u32 i) { return offsets[i + 1] <= entry; });
    start = offsets[row], end = offsets[row + 1];
  }
};

// An index into shared memory at which runs of neighbours start in different banks.
FN u32 staggered(u32 i) { return IS_SERIAL ? i : i + i / 32; }

// The row of each entry of a tile, for any thread to look up.
template <u32 SIZE>
struct EntryRowsOf {
  u32 rows[SIZE + SIZE / 32];

  // Each thread takes a run of neighbours, so it searches once and then steps. Ends with a barrier.
  METHOD void find(RowCursor cursor, Tile tile) {
    constexpr u32 RUN = SIZE / GROUP;
    // A search of many rows would wait for memory at each of its first steps.
    cursor.offsets.fetch_ahead(cursor.row, cursor.last_row);
    u32 first = thread() * RUN, end = least(first + RUN, tile.count);
    if (first < end) cursor.jump_to(Offset(tile.first) + first);
    UNROLL_BY(1) for (u32 i = first; i < end; i++) {
      cursor.step_to(Offset(tile.first) + i);
      rows[staggered(i)] = cursor.row;
    }
    barrier();
  }

  METHOD u32 operator[](u32 i) const { return rows[staggered(i)]; }
};

using EntryRows = EntryRowsOf<TILE>;

// Calls `store(entry, load(entry, row))` for each entry of this group's tile of `pattern`, whose
// indices are not read.
template <u32 BATCH = 4, class Load, class Store>
FN void for_each_entry(Pattern pattern, u32 const* tile_rows, Load load, Store store) {
  SHARED(EntryRows, rows);
  Tile tile = tile_of(pattern.entries);
  Offset first = tile.first;
  rows.find(RowCursor(pattern.offsets, tile_rows, group_index()), tile);
  pipeline<BATCH>(
      tile.count, [&](u32 i) { return load(first + Offset(i), rows[i]); },
      [&](u32 i, auto held) { store(first + Offset(i), held); });
}
