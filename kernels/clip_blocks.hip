// Counts the elements of each block row that are inside the matrix.
#include "expansion.h"
#include "primitives/prefix.h"

KERNEL count_clipped(Expansion csr, Block block, PrefixPass pass) {
  pass.run(csr.blocks.rows, [&](u32 block_row) {
    u32 rows = least<u32>(block.rows, csr.rows - block_row * block.rows);
    return i64(rows) * csr.row_length(block, block_row);
  });
}
