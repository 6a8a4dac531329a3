// Turns the counts of tiles into their starts, in one launch in which no group waits for another:
// each group sums every count before its span for itself. There is one count per 1024 entries and
// the host caps the groups, so those repeated reads stay small beside the pass that counted.
#define GROUP_THREADS 256
#include "primitives/group.h"

// `starts` gets tiles + 1 elements, and the last also goes to the host.
KERNEL scan_tiles(i64 const* counts, u32 tiles, u32 span_tiles, i64* starts, i64* total) {
  Tile span = tile_of(tiles, group_index(), span_tiles);
  auto const* pairs = reinterpret_cast<Packed<i64> const*>(counts);
  i64 before = sum_over(span.first / 2, [&](u32 i) {
    Packed<i64> pair = pairs[i];
    return pair[0] + pair[1];
  });
  i64 end = scan_over(
      span.count, before, [&](u32 i) { return counts[span.first + i]; },
      [&](u32 i, i64 start) { starts[span.first + i] = start; });
  if (thread() == 0 && span.first + span.count == tiles) *total = starts[tiles] = end;
}
