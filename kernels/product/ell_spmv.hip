// Products of a vector with the ELL part of HYB, and with a stencil. Neighbouring threads take
// neighbouring rows, or slices of rows (see slices.hip), so every read of the matrix is coalesced.
//
// A thread does little besides waiting for memory, so there should be as many as will fit.
#define REGISTERS (VALUE_IS_COMPLEX ? FIVE_EIGHTHS : ALL_THREADS)
#include "product/ell_row.h"
#include "product/operands.h"

// With fewer, a GPU cannot start groups as fast as they finish narrow rows.
EXPORTED constexpr u32 GROUP_ROWS = 2 * GROUP_THREADS;

// A lone thread reads in the order of memory by taking a slot of all its `rows` at a time.
template <bool IS_STENCIL>
FN void sum_alone(Ell ell, Stored const* values, Operands dense, Tile rows, u32 slice, u32 slices,
                  Value* sums) {
  for (u32 i = 0; i < rows.count; i++) sums[i] = {};
  for (u32 slot = slice; slot < ell.width; slot += slices) {
    Stored const* a = values + ell.at(rows.first, slot);
    if constexpr (IS_STENCIL) {
      // A slot that is no entry holds 0, which does harm only by making NaN.
      i64 shift = rows.first + ell.diagonals[slot],
          end = least<i64>(rows.count, dense.x_rows - shift);
      for (i64 i = most<i64>(0, -shift); i < end; i++)
        sums[i] = multiply_add(loaded(a[i]), dense.x[shift + i], sums[i]);
    } else {
      for (u32 i = 0; i < rows.count; i++) {
        u32 col = ell.col<false>(rows.first + i, slot);
        if (col != PADDING) sums[i] = multiply_add(loaded(a[i]), dense.x[col], sums[i]);
      }
    }
  }
}

template <bool IS_STENCIL>
FN void multiply_rows(Ell ell, Stored const* values, Operands dense, Update update) {
  Tile own = tile_of(ell.rows, group_index(), GROUP_ROWS);
  u32 first = own.first;
  if constexpr (IS_SERIAL) {
    Value sums[GROUP_ROWS];
    sum_alone<IS_STENCIL>(ell, values, dense, own, 0, 1, sums);
    for (u32 i = 0; i < own.count; i++) {
      if (IS_STENCIL && is_nan(sums[i]))
        sums[i] = row_product<true>(ell, values, dense.x, first + i, 0, 1);
      dense.finish(update, sums[i], dense.y + first + i);
    }
  } else {
    for_each(own.count, [&](u32 i) {
      dense.finish(update, row_product<IS_STENCIL>(ell, values, dense.x, first + i, 0, 1),
                   dense.y + first + i);
    });
  }
}

KERNEL ell_spmv(Ell ell, Stored const* values, u32 slices, Operands dense, Update update) {
  if (slices == 1) return multiply_rows<false>(ell, values, dense, update);
  Tile own = tile_of(i64(slices) * ell.rows, group_index(), GROUP_ROWS);
  if constexpr (IS_SERIAL) {
    for (u32 t = own.first, end = t + own.count; t < end;) {
      Tile rows = {t % ell.rows, least(end - t, ell.rows - t % ell.rows)};
      sum_alone<false>(ell, values, dense, rows, t / ell.rows, slices, dense.y + t);
      t += rows.count;
    }
    return;
  }
  for_each(own.count, [&](u32 i) {
    u32 t = own.first + i;
    dense.y[t] = row_product<false>(ell, values, dense.x, t % ell.rows, t / ell.rows, slices);
  });
}

KERNEL stencil_spmv(Ell ell, Stored const* values, Operands dense, Update update) {
  multiply_rows<true>(ell, values, dense, update);
}
