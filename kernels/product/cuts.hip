// Places the cuts of a product, once per pattern.
#include "product/cuts.h"

// A span gets at most step + slack blocks. `split_rows` becomes 1 if any cut splits a row.
KERNEL place_cuts(Pattern pattern, u32 patches_across, u32 step, u32 slack, i64 count, Cut* cuts,
                  u64* split_rows) {
  auto start_of = [&](u32 row) { return i64(pattern.offsets[row]) * patches_across; };
  Tile own = tile_of(count, group_index(), GROUP_THREADS);
  bool splits_any = false;
  for_each(own.count, [&](u32 i) {
    i64 passed = least((own.first + i) * step, pattern.entries * patches_across + pattern.rows);
    u32 row = bisect(0u, pattern.rows, [&](u32 r) { return start_of(r + 1) + r < passed; });
    i64 block = passed - row, start = start_of(row);
    bool splits = block - start > slack;
    bool is_first = splits && block - start <= i64(slack) + step;
    u32 row_cuts = is_first ? (start_of(row + 1) - block) / step + 1 : 0;
    cuts[own.first + i] = {splits ? block : start, row, row_cuts << 1 | splits};
    splits_any |= splits;
  });
  if (group_sum(u32(splits_any)) > 0 && thread() == 0) atomic_max(split_rows, 1);
}
