// Turns the counts of tiles into their starts, with no group waiting for another. Each group takes
// a stretch of the counts, and adds up the sums of the stretches before it for itself.
#define GROUP_THREADS 256
#include "primitives/counts.h"

KERNEL sum_stretches(i64 const* counts, u32 tiles, u32 stretch_tiles, GroupCounts stretch_sums) {
  Tile stretch = tile_of(tiles, group_index(), stretch_tiles);
  i64 sum = sum_over(stretch.count, [&](u32 i) { return counts[stretch.first + i]; });
  if (thread() == 0) stretch_sums.set(sum);
}

// `starts` gets tiles + 1 elements.
KERNEL scan_tiles(i64 const* counts, u32 tiles, u32 stretch_tiles, i64 const* stretch_sums,
                  i64* starts) {
  Tile stretch = tile_of(tiles, group_index(), stretch_tiles);
  i64 before = group_index() ? sum_over(group_index(), [&](u32 i) { return stretch_sums[i]; }) : 0;
  i64 end = scan_over(
      stretch.count, before, [&](u32 i) { return counts[stretch.first + i]; },
      [&](u32 i, i64 start) { starts[stretch.first + i] = start; });
  if (thread() == 0 && stretch.first + stretch.count == tiles) starts[tiles] = end;
}
