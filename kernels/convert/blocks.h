// The shape of a GEBSR block, and how groups share the blocks' elements.
#pragma once
#include "primitives/rows.h"

struct Block {
  Divisor rows, cols;
  u32 is_col_major;
  u32 has_holes;  // see holes.h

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

// A thread takes one row of a run of at most so many blocks. An odd number spreads the threads over
// the banks of shared memory.
EXPORTED constexpr u32 RUN_BLOCKS = 7, PATCH_ROWS = 128;
constexpr u32 PATCH_STRIPS = RUN_BLOCKS * PATCH_ROWS;
static_assert(PATCH_ROWS == GROUP_THREADS);
// A strip's columns are the bits of one word.
EXPORTED constexpr u32 STRIP_COLS = 32;

// Small blocks are taken whole. Large ones are cut into equal rectangles, the last of which may
// overhang. One row of a rectangle is a *strip*.
struct Tiling {
  Block block;
  Divisor rows, cols, size;  // of the rectangle
  u32 run_blocks, tile_blocks, patches_down, patches_across;

  METHOD bool takes_whole_blocks() const { return patches_down == 1 && patches_across == 1; }

  // Whether each `pack` elements of a patch are aligned neighbours among the values.
  METHOD bool is_packed(u32 pack) const {
    if (takes_whole_blocks()) return tile_blocks * size % pack == 0;
    return (block.is_col_major ? rows | block.rows : cols | block.cols) % pack == 0;
  }

  METHOD Patch patch(i64 block_count) const {
    u32 across = group_index() % patches_across, rest = group_index() / patches_across;
    u32 down = rest % patches_down, tile = rest / patches_down;
    return {tile, tile_of(block_count, tile, tile_blocks), down * rows, across * cols};
  }

  // Each thread takes one row of a run of blocks, so that it searches for its block row only once.
  // Calls `body(b, i, cursor, is_new_row)` for row i of block b of the patch.
  template <class Body>
  METHOD void for_each_strip(Patch patch, RowCursor cursor, Body body) const {
    u32 run = IS_SERIAL ? tile_blocks : run_blocks;
    for_each(IS_SERIAL ? rows.value : GROUP, [&](u32 t) {
      u32 first = rows.quotient(t) * run, end = least(first + run, patch.blocks.count);
      if (first >= end) return;
      RowCursor at = cursor;
      at.jump_to(Offset(patch.blocks.first) + first);
      UNROLL_BY(1) for (u32 b = first; b < end; b++) {
        Offset own = Offset(patch.blocks.first) + b;
        bool is_new_row = b == first || own >= at.end;
        at.step_to(own);
        body(b, rows.remainder(t), at, is_new_row);
      }
    });
  }

  METHOD bool is_inside_block(Patch patch, u32 i, u32 j) const {
    return takes_whole_blocks() ||
           (patch.first_row + i < block.rows && patch.first_col + j < block.cols);
  }
};
