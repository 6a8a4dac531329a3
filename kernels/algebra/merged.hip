// Which entries of the merged sequence are B's, and which are *twins* of the entry of A before
// them.
//
// Work is split by merge-path: a thread finds its start by two searches, for the row and within it,
// and then merges a few entries.
#define REGISTERS (IS_NARROW ? ALL_THREADS : ROOMY)
#include "algebra/merged.h"

// A place in the sequence: its row, and how many entries of that row are behind it in A and in B.
struct Place {
  u32 row, in_a, in_b;
};

// The row is from `low` to `high`, and the entries of B before the place from `fewest` to `most_b`.
FN Place locate(Merged both, i64 position, u32 low, u32 high, i64 fewest, i64 most_b) {
  u32 row = bisect(low, high, [&](u32 r) { return both.start(r + 1) <= position; });
  Row a = both.a.row(row), b = both.b.row(row);
  u32 passed = position - a.start - b.start;
  u32 first = most<i64>(passed - least(passed, a.length), fewest - b.start);
  u32 last = least<i64>(least(passed, b.length), most_b - b.start);
  u32 in_b = bisect(first, last, [&](u32 k) { return b.indices[k] < a.indices[passed - k - 1]; });
  return {row, passed - in_b, in_b};
}

// For each of `count` tiles, its first row and the entries of B before it. The matrices have a row.
KERNEL locate_tiles(Merged both, i64 count, u32* tile_rows, i64* b_starts) {
  Tile own = tile_of(count, group_index(), GROUP_THREADS);
  for_each(own.count, [&](u32 i) {
    i64 tile = own.first + i;
    Place at =
        locate(both, least(tile * TILE, both.length()), 0, both.a.rows - 1, 0, both.b.entries);
    tile_rows[tile] = at.row, b_starts[tile] = both.b.offsets[at.row] + at.in_b;
  });
}

// `kept` marks the twins for an intersection, and all the others for a union.
HOT_KERNEL mark_merged(Merged both, u32 const* tile_rows, i64 const* b_starts, bool intersects,
                       MarkWord* from_b, NewMarks kept) {
  // A thread takes one byte of marks, or on the CPU, where nothing runs beside it, all of them.
  constexpr u32 RUN = IS_SERIAL ? TILE : 8;
  SHARED(TileBits, b_bits);
  SHARED(TileBits, kept_bits);
  Tile tile = tile_of(both.length());
  u32 index = group_index(), last_row = tile_rows[index + 1];
  if constexpr (!IS_SERIAL) {
    // The searches would wait for memory at each of their first steps.
    i64 b_first = b_starts[index], ahead = 8 * thread(), b_count = b_starts[index + 1] - b_first;
    if (ahead < b_count) prefetch(both.b.indices + (b_first + ahead));
    if (ahead < tile.count - b_count) prefetch(both.a.indices + (tile.first - b_first + ahead));
    both.a.offsets.fetch_ahead(tile_rows[index], last_row);
    both.b.offsets.fetch_ahead(tile_rows[index], last_row);
  }
  for_each(TILE / RUN, [&](u32 run) {
    u32 first = run * RUN, row = 0, a_col = PADDING, b_col = PADDING, last_a_col = PADDING;
    Offset in_a = 0, in_b = 0, a_end = 0, b_end = 0;
    auto a_head = [&] { return in_a < a_end ? both.a.indices[in_a] : PADDING; };
    auto b_head = [&] { return in_b < b_end ? both.b.indices[in_b] : PADDING; };
    auto enter = [&](u32 new_row) {
      row = new_row, a_end = both.a.offsets[row + 1], b_end = both.b.offsets[row + 1];
      a_col = a_head(), b_col = b_head();
    };
    if (first < tile.count) {
      Place at = locate(both, tile.first + first, tile_rows[index], last_row, b_starts[index],
                        b_starts[index + 1]);
      in_a = both.a.offsets[at.row] + at.in_a, in_b = both.b.offsets[at.row] + at.in_b;
      if (at.in_a > 0) last_a_col = both.a.indices[in_a - 1];
      enter(at.row);
    }
    for (u32 byte = first / 8; byte < (first + RUN) / 8; byte++) {
      u32 is_b = 0, is_kept = 0;
      UNROLL_BY(1) for (u32 k = 0; k < 8 && 8 * byte + k < tile.count; k++) {
        if (a_col == PADDING && b_col == PADDING) {
          enter(gallop(row + 1, last_row,
                       [&](u32 r) { return both.start(r + 1) <= i64(in_a) + in_b; }));
          last_a_col = PADDING;
        }
        bool takes_b = b_col < a_col;
        is_b |= takes_b << k, is_kept |= ((takes_b && b_col == last_a_col) == intersects) << k;
        if (takes_b) {
          in_b++, b_col = b_head();
        } else {
          last_a_col = a_col, in_a++, a_col = a_head();
        }
      }
      reinterpret_cast<u8*>(&b_bits)[byte] = is_b,
      reinterpret_cast<u8*>(&kept_bits)[byte] = is_kept;
    }
  });
  NewMarks{from_b, {}}.store(b_bits);
  kept.store(kept_bits);
}
