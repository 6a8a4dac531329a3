// Writes every element of the blocks as a CSR entry.
//
// A group reads consecutive blocks. Those of one block row are a *piece*, and threads go through a
// piece row by row, so that they write long runs while their reads stay in the group's own lines.
#include "expansion.h"
#include "primitives/rows.h"
#include "value.h"

struct VECTOR_ALIGNED(16) Piece {
  i64 first_entry;
  u32 row_length;
  u16 first_block, blocks;  // within the patch
};

struct PlacedValue {
  Offset entry;  // negative outside the matrix
  u32 col;
  Value value;
};

FN void write_row_offsets(u32 index, Expansion csr, Block block, Offsets offsets) {
  Tile tile = tile_of(i64(csr.rows) + 1, index);
  for_each(tile.count, [&](u32 i) {
    u32 row = tile.first + i, block_row = block.rows.quotient(row);
    offsets.set(row, row == csr.rows
                         ? csr.entries
                         : csr.start(block, block_row) +
                               i64(block.rows.remainder(row)) * csr.row_length(block, block_row));
  });
}

// n / d for small numbers, without the long sequence of an integer division.
FN u32 small_quotient(u32 n, u32 d) { return GROUP == 1 ? n / d : u32((n + 0.5f) / d); }

// The first `patches` groups write entries, and the others the row offsets.
KERNEL expand_blocks(Expansion csr, Value const* block_values, u32 const* tile_rows, Tiling given,
                     u32 patches, Offsets offsets, u32* indices, Value* values) {
  Tiling tiling = known(given);
  Block block = tiling.block;
  if (group_index() >= patches) {
    return write_row_offsets(group_index() - patches, csr, block, offsets);
  }

  using Pieces = Array<Piece, Tiling::STRIPS>;
  SHARED(Pieces, piece_of);
  Patch patch = tiling.patch(csr.blocks.entries);
  Offset first_block = patch.blocks.first;
  Value const* from = block_values + block.element(first_block, patch.first_row, patch.first_col);
  if (tiling.takes_whole_blocks()) prefetch_all(from, patch.blocks.count * tiling.size);
  RowCursor cursor(csr.blocks.offsets, tile_rows, patch.tile);
  for_each_with_row(cursor, patch.blocks, [&](u32 b, RowCursor at) {
    Offset start = most(at.start, first_block);
    Offset end = least<Offset>(at.end, first_block + patch.blocks.count);
    u32 row_length = csr.row_length(block, at.row);
    i64 first_entry = csr.start(block, at.row) + i64(patch.first_row) * row_length +
                      i64(start - at.start) * block.cols + patch.first_col;
    piece_of[b] = {first_entry, row_length, u16(start - first_block), u16(end - start)};
  });
  barrier();

  pipeline<4>(
      patch.blocks.count * tiling.size,
      [&](u32 t) {
        Piece piece = piece_of[tiling.size.quotient(t)];
        u32 strip = tiling.cols.quotient(t) - piece.first_block * tiling.rows;
        u32 i = small_quotient(strip, piece.blocks), j = tiling.cols.remainder(t);
        u32 in_piece = strip - i * piece.blocks, b = piece.first_block + in_piece;
        u32 col = csr.blocks.indices[first_block + b] * block.cols + patch.first_col + j;
        // Rows below the matrix would start after its last entry.
        i64 entry = piece.first_entry + i64(i) * piece.row_length + (in_piece * block.cols + j);
        bool is_inside = tiling.is_inside_block(patch, i, j) && entry < csr.entries;
        return PlacedValue{is_inside ? Offset(entry) : -1, col,
                           is_inside ? from[block.element(b, i, j)] : Value{}};
      },
      [&](u32, PlacedValue placed) {
        if (placed.entry < 0 || placed.col >= csr.cols) return;
        indices[placed.entry] = placed.col, values[placed.entry] = placed.value;
      });
}
