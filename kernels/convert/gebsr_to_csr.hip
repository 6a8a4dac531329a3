// Writes every element of the blocks as a CSR entry.
//
// A group reads consecutive blocks. Those of one block row are a *piece*, and threads go through a
// piece row by row, so that they write long runs while their reads stay in the group's own lines.
//
// The budget is the smallest at which eight loads in flight do not spill.
#define REGISTERS (VALUE_BYTES == 16 ? THREE_EIGHTHS : NINE_SIXTEENTHS)
#include "convert/expansion.h"
#include "primitives/value.h"

// The strips of a patch, in the order of the output.
struct Strips {
  struct VECTOR_ALIGNED(2 * sizeof(Offset)) Target {
    Offset first_entry;  // negative for a row outside the matrix
    u32 first_col;
  };
  Target targets[PATCH_STRIPS];
  u16 sources[PATCH_STRIPS];  // block * rows + row
};

FN void write_row_offsets(u32 index, Expansion csr, Block block, NewOffsets offsets) {
  Tile tile = tile_of(i64(csr.rows) + 1, index);
  for_each(tile.count, [&](u32 i) {
    u32 row = tile.first + i, block_row = block.rows.quotient(row);
    offsets.set(row, row == csr.rows
                         ? csr.entries
                         : csr.start(block, block_row) +
                               i64(block.rows.remainder(row)) * csr.row_length(block, block_row));
  });
}

FN void order_strips(Expansion csr, RowCursor cursor, Tiling tiling, Patch patch, Strips& strips) {
  Block block = tiling.block;
  Offset first_block = patch.blocks.first, entry = 0;
  u32 place = 0;
  tiling.for_each_strip(patch, cursor, [&](u32 b, u32 i, RowCursor at, bool is_new_row) {
    if (is_new_row) {
      u32 start = most<Offset>(at.start - first_block, 0);
      u32 end = least<Offset>(at.end - first_block, patch.blocks.count);
      place = start * tiling.rows + i * (end - start) + (b - start);
      u32 row = patch.first_row + i;
      bool exists = at.row * block.rows + row < csr.rows && tiling.is_inside_block(patch, i, 0);
      u32 in_row = u32(first_block + b - at.start) * block.cols + patch.first_col;
      entry = exists ? csr.start(block, at.row) + i64(row) * csr.row_length(block, at.row) + in_row
                     : -1;
    } else if (entry >= 0) {
      entry += block.cols;
    }
    strips.targets[place] = {entry,
                             csr.blocks.indices[first_block + b] * block.cols + patch.first_col};
    strips.sources[place++] = b * tiling.rows + i;
  });
}

// The first `patches` groups write entries, and the others the row offsets.
HOT_KERNEL expand_blocks(Expansion csr, Value const* block_values, u32 const* tile_rows,
                         Known<Tiling> given, u32 patches, NewOffsets offsets, u32* indices,
                         Value* values) {
  Tiling tiling = known(given);
  Block block = tiling.block;
  if (group_index() >= patches) {
    return write_row_offsets(group_index() - patches, csr, block, offsets);
  }

  SHARED(Strips, strips);
  Patch patch = tiling.patch(csr.blocks.entries);
  u32 count = patch.blocks.count * tiling.size;
  Value const* from =
      as_base(block_values + block.element(patch.blocks.first, patch.first_row, patch.first_col));
  order_strips(csr, RowCursor(csr.blocks.offsets, tile_rows, patch.tile), tiling, patch, strips);
  barrier();

  pipeline(
      count,
      [&](u32 t) {
        u32 strip = strips.sources[tiling.cols.quotient(t)], j = tiling.cols.remainder(t);
        if (tiling.takes_whole_blocks() && !block.is_col_major)
          return from[strip * tiling.cols + j];
        u32 b = tiling.rows.quotient(strip), i = tiling.rows.remainder(strip);
        return tiling.is_inside_block(patch, i, j) ? from[block.element(b, i, j)] : Value{};
      },
      [&](u32 t, Value value) {
        auto [first_entry, first_col] = strips.targets[tiling.cols.quotient(t)];
        u32 j = tiling.cols.remainder(t);
        if (first_entry < 0 || first_col + j >= csr.cols || !tiling.is_inside_block(patch, 0, j))
          return;
        indices[first_entry + j] = first_col + j, values[first_entry + j] = value;
      });
}
