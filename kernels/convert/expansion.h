// Where the elements of blocks go in CSR. Every row of a block row has the same length there, and
// only the last block row and the last block column can overhang the matrix.
#pragma once
#include "convert/blocks.h"
#include "primitives/marks.h"

struct Expansion {
  Pattern blocks;
  Marks clipped;  // the block rows that have the last block column; null if that does not overhang
  i64 entries;
  u32 rows, cols;

  METHOD u32 overhang(Block block) const { return blocks.cols * block.cols - cols; }

  METHOD u32 row_length(Block block, u32 block_row) const {
    bool is_clipped = clipped.words && clipped.has(block_row);
    return blocks.row(block_row).length * block.cols - (is_clipped ? overhang(block) : 0);
  }

  METHOD i64 start(Block block, u32 block_row) const {
    i64 cut_off = clipped.words ? i64(clipped.rank(block_row)) * overhang(block) * block.rows : 0;
    return blocks.offsets[block_row] * block.size() - cut_off;
  }
};
