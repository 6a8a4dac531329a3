// How a product splits a pattern among groups. CSR is the case of 1x1 blocks.
//
// Rows and blocks are counted together, and cut at equal steps of that count, so that neither a
// long row nor a run of empty ones is one group's work. A cut near the start of a row moves there.
// Any other splits its row: the group before the cut leaves its sums as *carries*.
#pragma once
#include "blocks.h"

struct VECTOR_ALIGNED(16) Cut {
  i64 block;
  u32 row;
  u32 split;  // `splits_row` in the lowest bit, and `row_cuts` above it

  METHOD u32 splits_row() const { return split & 1; }
  // In the first cut that splits a row, how many do; else 0.
  METHOD u32 row_cuts() const { return split >> 1; }
};

struct ProductTiling {
  Block block;
  Divisor rows;  // of each block that one group takes
  u32 patches_down;
  u32 strip_lanes;  // that share one row of one block
};

// A constant, so that CSR pays nothing for blocks even where a program is not specialised.
FN ProductTiling csr_tiling() {
  Divisor one = {1, 1, 0};
  return {{one, one, 0}, one, 1, 1};
}

// The blocks between two cuts, with at most TILE strips. A *line* is the part of one matrix row
// that lies in them.
struct Span {
  ProductTiling tiling;
  u32 index, first_row_in_block;
  Cut from, to;

  METHOD Span(ProductTiling tiling, Cut const* cuts)
      : tiling(tiling),
        index(group_index() / tiling.patches_down),
        first_row_in_block(group_index() % tiling.patches_down * tiling.rows),
        from(cuts[index]),
        to(cuts[index + 1]) {}

  METHOD u32 blocks() const { return to.block - from.block; }
  METHOD u32 lines() const { return (to.row - from.row + to.splits_row()) * tiling.rows; }

  struct Line {
    u32 block_row, i;         // row i of the group's rows of each block
    u32 first_block, blocks;  // counted from the span's first
  };

  METHOD Line line(Offsets offsets, u32 k) const {
    u32 block_row = from.row + tiling.rows.quotient(k);
    Offset start = most<Offset>(offsets[block_row], from.block);
    Offset end = least<Offset>(offsets[block_row + 1], to.block);
    return {block_row, tiling.rows.remainder(k), u32(start - from.block), u32(end - start)};
  }

  // The last patch of a tall block may overhang it.
  METHOD u32 row_in_block(u32 i) const {
    if (tiling.patches_down == 1) return i;
    return least<u32>(first_row_in_block + i, tiling.block.rows - 1);
  }
};
