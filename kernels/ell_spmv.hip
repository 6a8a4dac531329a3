// Products of a vector with the ELL part of HYB, and with a stencil. Neighbouring threads take
// neighbouring rows, so every read of the matrix is coalesced.
#define REGISTERS (VALUE_IS_COMPLEX ? 48 : 32)
#include "ell_row.h"
#include "primitives/sums.h"
#include "product.h"

// With fewer, a GPU cannot start groups as fast as they finish narrow rows.
constexpr u32 GROUP_ROWS = 2 * GROUP_THREADS;

// Too few rows cannot fill a GPU, so `slices` threads share each row, and leave their sums in
// `shares`, by slice and then by row. With one slice, the sums go to y.
KERNEL ell_spmv(Ell ell, Value const* values, u32 slices, Operands dense, Update update,
                Value* shares) {
  Tile own = tile_of(i64(slices) * ell.rows, group_index(), GROUP_ROWS);
  for_each(own.count, [&](u32 i) {
    u32 t = own.first + i;
    if (slices == 1) {
      update.apply(row_product<false>(ell, values, dense.x, t, 0, 1), dense.y + t);
    } else {
      shares[t] = row_product<false>(ell, values, dense.x, t % ell.rows, t / ell.rows, slices);
    }
  });
}

// Adds the later slices to the first few, which are `kept` of the `count` shares.
KERNEL fold_slices(Value* shares, u32 count, u32 kept) {
  Tile own = tile_of(kept, group_index(), GROUP_THREADS);
  for_each(own.count, [&](u32 i) {
    Value sum = {};
    UNROLL_BY(8) for (u32 k = own.first + i; k < count; k += kept) sum = sum + shares[k];
    shares[own.first + i] = sum;
  });
}

KERNEL add_slices(Value const* shares, u32 slices, Operands dense, Update update) {
  Tile own = tile_of(dense.y_rows, group_index(), GROUP_THREADS);
  add_up(own.count, [&](u32 i) {
    u32 row = own.first + i;
    return sum_of(
        slices, [=](u32 slice) { return shares[slice * dense.y_rows + row]; },
        [=](Value sum) { update.apply(sum, dense.y + row); });
  });
}

KERNEL stencil_spmv(Ell ell, Value const* values, Operands dense, Update update) {
  Tile own = tile_of(ell.rows, group_index(), GROUP_ROWS);
  for_each(own.count, [&](u32 i) {
    u32 row = own.first + i;
    update.apply(row_product<true>(ell, values, dense.x, row, 0, 1), dense.y + row);
  });
}
