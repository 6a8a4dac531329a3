// The Frobenius norm of each block.
#define REGISTERS ROOMY
#include "primitives/magnitude.h"
#include "primitives/sums.h"

// A group takes `group_blocks` blocks, so that each gets a team that suits its size.
KERNEL block_norms(Value const* values, i64 blocks, u32 size, u32 group_blocks, double* norms) {
  Tile own = tile_of(blocks, group_index(), group_blocks);
  add_up_any(own.count, [&](u32 i) {
    Value const* block = values + (own.first + i) * size;
    return sum_of(
        size, [=](u32 k) { return square_of(block[k]); },
        [=](Squares all) { norms[own.first + i] = all.root(); });
  });
}
