// Diagonal matrices, and between CSR and dense matrices.
#include "primitives/marks.h"
#include "primitives/value.h"

// The pattern of `entries` entries that lie one after the other on a diagonal, from (top, left) on.
KERNEL diagonal_pattern(u32 rows, u32 top, u32 left, u32 entries, NewOffsets offsets,
                        u32* indices) {
  Tile tile = tile_of(i64(rows) + 1);
  for_each(tile.count, [&](u32 k) {
    u32 i = tile.first + k;
    offsets.set(i, least(i - least(i, top), entries));
    if (i < entries) indices[i] = left + i;
  });
}

// The first `element_tiles` groups move the marked elements, and the others rank offsets.
KERNEL gather_elements(Value const* dense, u32 rows, Divisor cols, Marks kept, u32 element_tiles,
                       NewOffsets offsets, u32* indices, Value* values) {
  if (group_index() >= element_tiles) {
    Tile own = tile_of(i64(rows) + 1, group_index() - element_tiles);
    return for_each(own.count, [&](u32 i) {
      offsets.set(own.first + i, kept.rank((own.first + i) * cols.value));
    });
  }
  kept.with_marked(element_tiles, [&](i64 first, Tile run, auto const& sources) {
    u32 to_row_end = cols.value - first % cols.value;
    pipeline<4>(
        run.count, [&](u32 t) { return dense[first + sources[t]]; },
        [&](u32 t, Value value) {
          u32 i = sources[t];
          indices[run.first + t] =
              i < to_row_end ? cols - to_row_end + i : cols.remainder(i - to_row_end);
          values[run.first + t] = value;
        });
  });
}

// A group makes so many neighbouring elements of a dense matrix in shared memory, and so writes
// each once.
EXPORTED constexpr u32 STRETCH = 2 * TILE;

// For each of `count` stretches, the entries before it. The matrix has an element.
KERNEL locate_stretches(Pattern csr, i64 count, i64* starts) {
  Tile own = tile_of(count, group_index(), GROUP_THREADS);
  for_each(own.count, [&](u32 i) {
    i64 element = (own.first + i) * STRETCH, row = element / csr.cols;
    starts[own.first + i] =
        row < csr.rows ? csr.offsets[row] + csr.row(row).find(element % csr.cols) : csr.entries;
  });
}

KERNEL scatter_entries(Pattern csr, Value const* values, i64 const* starts, Value* dense) {
  using Elements = Array<Value, STRETCH>;
  SHARED(Elements, elements);
  Tile own = tile_of(i64(csr.rows) * csr.cols, group_index(), STRETCH);
  i64 start = starts[group_index()];
  u32 top = own.first / csr.cols, bottom = (own.first + own.count - 1) / csr.cols;
  for_each(own.count, [&](u32 i) { elements[i] = {}; });
  barrier();
  pipeline<4>(
      starts[group_index() + 1] - start,
      [&](u32 t) { return Entry{csr.indices[start + t], values[start + t]}; },
      [&](u32 t, Entry entry) {
        u32 row = bisect(top, bottom, [&](u32 r) { return csr.offsets[r + 1] <= start + t; });
        elements[i64(row) * csr.cols + entry.col - own.first] = entry.value;
      });
  barrier();
  UNROLL_BY(4) for (u32 i = thread(); i < own.count; i += GROUP) dense[own.first + i] = elements[i];
}
