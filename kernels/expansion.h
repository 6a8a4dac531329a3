// Where the elements of blocks go in CSR. Every row of a block row has the same length there, and
// only the last block row and the last block column can overhang the matrix.
#pragma once
#include "blocks.h"

struct Expansion {
  Pattern blocks;
  Offsets clipped_starts;  // of the block rows in CSR; null if no block overhangs
  i64 entries;
  u32 rows, cols;

  METHOD u32 row_length(Block block, u32 block_row) const {
    Row own = blocks.row(block_row);
    u32 overhang = blocks.cols * block.cols - cols;
    bool is_clipped = overhang && own.length && own.indices[own.length - 1] == blocks.cols - 1;
    return own.length * block.cols - (is_clipped ? overhang : 0);
  }

  METHOD i64 start(Block block, u32 block_row) const {
    return clipped_starts.words ? clipped_starts[block_row]
                                : blocks.offsets[block_row] * block.size();
  }
};
