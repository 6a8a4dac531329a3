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
  for_each_entry<1>(
      pattern, tile_rows, [](Offset, u32 row) { return row; },
      [&](Offset entry, u32 row) { entry_rows[entry] = row; });
}

// Writing the offsets of entries whose rows ascend. Each of the entries + 1 positions is the start
// of the rows since that of the entry before it: its *gap*. Where a gap covers an aligned stretch
// of rows, it leaves that to a thread that finds it by a search, so no gap is long work.
EXPORTED constexpr u32 GAP_STRETCH = 256;

struct Gap {
  u32 first, count;
  i64 position;
};

// Writes the gaps of the lanes that `have` one, each with the whole wave.
FN void fill_gaps(bool have, Gap own, NewOffsets offsets, bool skips_stretches) {
  for (Lanes waiting = vote(have); waiting; waiting &= waiting - 1) {
    Gap gap = shuffle(own, lowest_one(waiting));
    u32 head = least(-gap.first % GAP_STRETCH, gap.count);
    u32 skipped = skips_stretches ? (gap.count - head) / GAP_STRETCH * GAP_STRETCH : 0;
    UNROLL_BY(1) for (u32 k = lane(); k < gap.count - skipped; k += WAVE) {
      offsets.set(gap.first + k + (k < head ? 0 : skipped), gap.position);
    }
  }
}

// The first `row_groups` groups take a stretch per thread, and the others a tile of positions.
KERNEL offsets_of_rows(u32 const* entry_rows, i64 entries, u32 rows, u32 row_groups,
                       NewOffsets offsets) {
  auto row_at = [&](i64 e) { return e < entries ? entry_rows[e] : rows; };
  if (group_index() < row_groups) {
    return for_each(GROUP_THREADS, [&](u32 i) {
      u32 first = (group_index() * GROUP_THREADS + i) * GAP_STRETCH;
      i64 e = bisect<i64>(0, entries, [&](i64 e) { return entry_rows[e] < first; });
      fill_gaps(row_at(e) >= first + GAP_STRETCH - 1, {first, GAP_STRETCH, e}, offsets, false);
    });
  }
  constexpr u32 HELD = in_flight(TILE / GROUP);
  for (u32 done = 0; done < TILE; done += HELD * GROUP) {
    i64 own = i64(group_index() - row_groups) * TILE + done + thread();
    u32 before[HELD] = {}, at[HELD] = {};
    UNROLL for (u32 k = 0; k < HELD; k++) {
      i64 e = own + k * GROUP;
      if (e <= entries) before[k] = e > 0 ? entry_rows[e - 1] : ~0u, at[k] = row_at(e);
    }
    UNROLL for (u32 k = 0; k < HELD; k++) {
      Gap gap = {before[k] + 1, at[k] - before[k], own + k * GROUP};
      if (gap.count == 1) offsets.set(gap.first, gap.position);
      fill_gaps(gap.count > 1, gap, offsets, true);
    }
  }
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
