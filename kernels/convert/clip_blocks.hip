// Counts the elements of blocks that are inside the matrix.
#include "convert/expansion.h"

KERNEL mark_clipped(Pattern blocks, NewMarks clipped) {
  clipped.mark(blocks.rows, [&](i64 block_row) {
    Row own = blocks.row(block_row);
    return own.length > 0 && own.indices[own.length - 1] == blocks.cols - 1;
  });
}

// For one group, and a matrix that has a row.
KERNEL count_inside(Expansion csr, Block block, i64* mailbox) {
  u32 last = csr.blocks.rows - 1;
  i64 in_last = i64(csr.rows - last * block.rows) * csr.row_length(block, last);
  if (thread() == 0) post(mailbox, csr.start(block, last) + in_last);
}
