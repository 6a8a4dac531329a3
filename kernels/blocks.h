// The shape of a GEBSR block, and how groups share the blocks' elements.
#pragma once
#include "pattern.h"

struct Block {
  Divisor rows, cols;
  u32 is_col_major;

  METHOD i64 size() const { return i64(rows.value) * cols.value; }

  // The position of element (i, j) of block b among the values.
  METHOD i64 element(i64 b, u32 i, u32 j) const {
    return b * size() + (is_col_major ? i64(j) * rows.value + i : i64(i) * cols.value + j);
  }
};

// What one group takes: the same rectangle of each of some consecutive blocks.
struct Patch {
  u32 tile;
  Tile blocks;
  u32 first_row, first_col;
};

// Small blocks are taken whole. Large ones are cut into equal rectangles, the last of which may
// overhang. One row of a rectangle is a *strip*, of at most 32 elements.
struct Tiling {
  static constexpr u32 STRIPS = 512;  // per group, at most

  Block block;
  Divisor rows, cols, size;  // of the rectangle
  u32 tile_blocks, patches_down, patches_across;

  METHOD bool takes_whole_blocks() const { return patches_down == 1 && patches_across == 1; }

  METHOD Patch patch(i64 block_count) const {
    u32 across = group_index() % patches_across, rest = group_index() / patches_across;
    u32 down = rest % patches_down, tile = rest / patches_down;
    return {tile, tile_of(block_count, tile, tile_blocks), down * rows, across * cols};
  }

  METHOD bool is_inside_block(Patch patch, u32 i, u32 j) const {
    return takes_whole_blocks() ||
           (patch.first_row + i < block.rows && patch.first_col + j < block.cols);
  }
};
