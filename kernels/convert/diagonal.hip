// The main diagonal of a matrix, with 0 where nothing is stored.
#include "convert/blocks.h"
#include "convert/ell.h"
#include "convert/holes.h"
#include "primitives/value.h"

// For GEBSR, and for CSR as 1x1 blocks.
KERNEL block_diagonal(Pattern blocks, Value const* values, Block block, u32 length,
                      Value* diagonal) {
  Tile own = tile_of(length, group_index(), GROUP_THREADS);
  for_each(own.count, [&](u32 k) {
    u32 i = own.first + k, block_col = block.cols.quotient(i);
    Row row = blocks.row(block.rows.quotient(i));
    u32 place = row.find(block_col);
    i64 element =
        block.element(row.start + place, block.rows.remainder(i), block.cols.remainder(i));
    Value value = row.holds(place, block_col) ? values[element] : Value{};
    diagonal[i] = block.has_holes && is_hole(value) ? Value{} : value;
  });
}

// Overwrites the elements that ELL or a stencil holds, and leaves the others.
KERNEL ell_diagonal(Ell ell, Value const* values, u32 length, Value* diagonal) {
  Tile own = tile_of(length, group_index(), GROUP_THREADS);
  for_each(own.count, [&](u32 k) {
    u32 i = own.first + k;
    // Padding follows a row's entries, and compares as the largest column.
    u32 slot = bisect(0u, ell.width, [&](u32 p) {
      return ell.cols ? ell.col<false>(i, p) < i : ell.diagonals[p] < 0;
    });
    if (slot < ell.width && ell.col(i, slot) == i) {
      diagonal[i] = values[ell.at(i, slot)];
    }
  });
}
