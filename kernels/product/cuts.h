// How a product splits a pattern among groups: by merge-path. CSR is the case of 1x1 blocks.
//
// Rows and blocks are counted together, and cut at equal steps of that count, so that neither a
// long row nor a run of empty ones is one group's work. A cut near the start of a row moves there.
// Any other splits its row, and each group that has a part of that row leaves its sums as
// *carries*. A very wide block counts as several, one for each of its patches.
#pragma once
#include "convert/blocks.h"

struct VECTOR_ALIGNED(16) Cut {
  i64 block;
  u32 row;
  u32 split;  // `splits_row` in the lowest bit, and `row_cuts` above it

  METHOD u32 splits_row() const { return split & 1; }
  // In the first cut that splits a row, how many do; else 0.
  METHOD u32 row_cuts() const { return split >> 1; }
};

// A span of several blocks has at most this many elements. More would leave too few groups to share
// out evenly.
EXPORTED constexpr u32 SPAN_ELEMENTS = 8 * TILE;

struct ProductTiling {
  Block block;
  Divisor rows;  // of each block that one group takes
  u32 cols;      // likewise
  u32 patches_down, patches_across;
  u32 strip_lanes;  // that share one strip
  u32 is_no_step;   // the operands have no `z`
};

// A constant, so that CSR pays nothing for blocks even where a program is not specialised.
FN ProductTiling csr_tiling() {
  Divisor one = {1, 1, 0};
  return {{one, one, 0, 0}, one, 1, 1, 1, 1, 0};
}

// A *span* is the blocks between two cuts, with at most TILE strips. A *line* is the part of one
// matrix row that lies in them.
struct Span {
  ProductTiling tiling;
  u32 index, first_row_in_block;
  Cut from, to;

  METHOD Span(ProductTiling tiling, Cut const* cuts, u32 group = group_index())
      : tiling(tiling),
        index(group / tiling.patches_down),
        first_row_in_block(group % tiling.patches_down * tiling.rows),
        from(cuts[index]),
        to(cuts[index + 1]) {}

  METHOD u32 blocks() const { return to.block - from.block; }
  METHOD u32 lines() const { return (to.row - from.row + to.splits_row()) * tiling.rows; }

  // A span that has only a patch of a wide block has no other block.
  METHOD bool has_whole_strips() const { return tiling.patches_across == 1; }
  METHOD i64 first_block() const {
    return has_whole_strips() ? from.block : from.block / tiling.patches_across;
  }
  METHOD u32 first_col_in_block() const {
    return has_whole_strips() ? 0 : from.block % tiling.patches_across * tiling.cols;
  }
  METHOD u32 strip_cols() const {
    return has_whole_strips() ? tiling.block.cols
                              : least(tiling.cols, tiling.block.cols - first_col_in_block());
  }
  METHOD i64 first_element() const {
    return tiling.block.element(first_block(), 0, first_col_in_block());
  }

  struct Line {
    u32 block_row, i;         // row i of the group's rows of each block
    u32 first_block, blocks;  // counted from the span's first
  };

  METHOD Line line(Offsets offsets, u32 k) const {
    u32 block_row = from.row + tiling.rows.quotient(k);
    Offset start = most<Offset>(offsets[block_row] * Offset(tiling.patches_across), from.block);
    Offset end = least<Offset>(offsets[block_row + 1] * Offset(tiling.patches_across), to.block);
    return {block_row, tiling.rows.remainder(k), u32(start - from.block), u32(end - start)};
  }

  // The last patch of a tall block may overhang it.
  METHOD u32 row_in_block(u32 i) const {
    if (tiling.patches_down == 1) return i;
    return least<u32>(first_row_in_block + i, tiling.block.rows - 1);
  }
};
