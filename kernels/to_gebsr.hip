// Fills blocks with a CSR matrix's values, once block_pattern.hip has found them.
//
// Groups split the output, so each element is written once, in order, with no memset. A strip's
// entries are neighbours in one CSR row: one search finds the first, and a bit per column tells
// which are there. Each element then counts the bits below its own to find its value.
#include "blocks.h"
#include "primitives/rows.h"
#include "value.h"

struct VECTOR_ALIGNED(2 * sizeof(Offset)) Strip {
  Offset first_entry;
  u32 present;
};

// The block row has `stored` columns in its blocks, `left` of them before the strip. The row holds
// no others, which narrows the search by however full it is: a full row needs none.
FN Strip find_strip(Row row, u32 first_col, u32 width, u32 left, u32 stored) {
  u32 missing = stored - row.length;
  if (missing == 0) return {Offset(row.start + left), ~0u};
  u32 place = bisect(left - least(left, missing), least(left, row.length),
                     [&](u32 k) { return row.indices[k] < first_col; });
  return {Offset(row.start + place), row.present<u32>(place, first_col, width)};
}

KERNEL fill_blocks(Pattern csr, Value const* values, Pattern blocks, u32 const* tile_rows,
                   Tiling given, Value* block_values) {
  using Strips = Array<Strip, Tiling::STRIPS>;
  SHARED(EntryRows<Tiling::STRIPS>, block_rows);
  SHARED(Strips, strips);
  Tiling tiling = known(given);
  Block block = tiling.block;
  Patch patch = tiling.patch(blocks.entries);
  block_rows.find(RowCursor(blocks.offsets, tile_rows, patch.tile), patch.blocks);

  for_each(patch.blocks.count * tiling.rows, [&](u32 s) {
    u32 b = tiling.rows.quotient(s), i = tiling.rows.remainder(s);
    u32 row = block_rows[b] * block.rows + patch.first_row + i;
    Strip strip = {};
    if (row < csr.rows && tiling.is_inside_block(patch, i, 0)) {
      Row block_row = blocks.row(block_rows[b]);
      u32 place = Offset(patch.blocks.first) + b - block_row.start;
      strip = find_strip(csr.row(row), block_row.indices[place] * block.cols + patch.first_col,
                         tiling.cols, place * block.cols + patch.first_col,
                         block_row.length * block.cols);
    }
    strips[s] = strip;
  });
  barrier();

  // Element t of the patch, in the order of the output.
  struct Element {
    u32 b, i, j;
  };
  auto element = [&](u32 t) -> Element {
    u32 b = tiling.size.quotient(t), k = tiling.size.remainder(t);
    if (block.is_col_major) return {b, tiling.rows.remainder(k), tiling.rows.quotient(k)};
    return {b, tiling.cols.quotient(k), tiling.cols.remainder(k)};
  };
  Value* to = block_values + block.element(patch.blocks.first, patch.first_row, patch.first_col);
  pipeline(
      patch.blocks.count * tiling.size,
      [&](u32 t) {
        auto [b, i, j] = element(t);
        Strip strip = strips[block.is_col_major ? b * tiling.rows + i : tiling.cols.quotient(t)];
        bool is_stored = strip.present >> j & 1 && tiling.is_inside_block(patch, i, j);
        return is_stored ? values[strip.first_entry + ones_below(strip.present, j)] : Value{};
      },
      [&](u32 t, Value value) {
        auto [b, i, j] = element(t);
        if (tiling.takes_whole_blocks()) {
          to[t] = value;
        } else if (tiling.is_inside_block(patch, i, j)) {
          to[block.element(b, i, j)] = value;
        }
      });
}
