// Products of a dense matrix with the ELL part of HYB, and with a stencil. A team takes each row,
// or each slice of one: see slices.hip.
//
// Each thread holds four runs of X, and the budget is the smallest at which those do not spill.
#define REGISTERS (VALUE_IS_COMPLEX ? THREE_EIGHTHS : HALF_THE_THREADS)
#include "convert/ell.h"
#include "primitives/stored.h"
#include "product/dense_rows.h"

EXPORTED constexpr u32 GROUP_ROWS = 64;

KERNEL ell_spmm(Ell ell, Stored const* values, u32 slices, Operands all, Update update) {
  OwnColumns columns = own_columns(all);
  Operands dense = columns.dense;
  Tile own = tile_of(i64(slices) * ell.rows, columns.group, GROUP_ROWS);
  with_teams(dense, [&](auto teams) {
    constexpr u32 RUN = sizeof(typename decltype(teams)::Run) / sizeof(Value);
    for (u32 t = own.first + teams.index; t < own.first + own.count; t += teams.count) {
      u32 slice = slices == 1 ? 0 : t / ell.rows, row = t - slice * ell.rows;
      for (u32 col = teams.member * RUN; col < dense.cols; col += teams.size * RUN) {
        auto sum = teams.template combine<true>(
            dense, col, slice, slices, ell.width,
            [&](u32 slot) { return Entry{ell.col(row, slot), loaded(values[ell.at(row, slot)])}; });
        teams.apply(update, sum, dense.y + i64(t) * dense.y_stride + col);
      }
    }
  });
}
