// Turns the counts of tiles into their starts, with no group waiting for another. Each group takes
// a span of the counts, and adds up the sums of the spans before it for itself.
#define GROUP_THREADS 256
#include "primitives/counts.h"

KERNEL sum_spans(i64 const* counts, u32 tiles, u32 span_tiles, GroupCounts span_sums) {
  Tile span = tile_of(tiles, group_index(), span_tiles);
  i64 sum = sum_over(span.count, [&](u32 i) { return counts[span.first + i]; });
  if (thread() == 0) span_sums.set(sum);
}

// `starts` gets tiles + 1 elements.
KERNEL scan_tiles(i64 const* counts, u32 tiles, u32 span_tiles, i64 const* span_sums, i64* starts) {
  Tile span = tile_of(tiles, group_index(), span_tiles);
  i64 before = group_index() ? sum_over(group_index(), [&](u32 i) { return span_sums[i]; }) : 0;
  i64 end = scan_over(
      span.count, before, [&](u32 i) { return counts[span.first + i]; },
      [&](u32 i, i64 start) { starts[span.first + i] = start; });
  if (thread() == 0 && span.first + span.count == tiles) starts[tiles] = end;
}
