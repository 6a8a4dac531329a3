// Splitting a matrix into *panels*, ranges of columns whose part of x fits the cache. Each is
// a CSR matrix, made by marking and gathering. The first two kernels tell whether that would pay.
#include "primitives/marks.h"

// Sets the word of each sector of x that `entries` entries from `first` on read.
KERNEL touch_sectors(u32 const* indices, i64 first, i64 entries, u32 sector_cols, u64* touched) {
  Tile tile = tile_of(entries);
  pipeline(
      tile.count, [&](u32 i) { return indices[first + tile.first + i]; },
      [&](u32, u32 col) { atomic_max(&touched[col / sector_cols], 1); });
}

KERNEL mark_touched(u64 const* touched, i64 sectors, NewMarks marks) {
  marks.mark(sectors, [&](i64 sector) { return touched[sector] != 0; });
}

KERNEL mark_panel(Pattern csr, u32 first_col, u32 cols, NewMarks inside) {
  inside.mark(
      csr.entries, [&](i64 e) { return csr.indices[e]; },
      [&](i64, u32 col) { return col - first_col < cols; });
}
