// Products of a dense matrix with the ELL part of HYB, and with a stencil. A team takes each row.
#define REGISTERS (VALUE_IS_COMPLEX ? 80 : 64)
#include "dense_rows.h"
#include "ell.h"

constexpr u32 GROUP_ROWS = 32;

template <u32 RUN>
FN void multiply_rows(Teams<RUN> teams, Ell ell, Value const* values, Operands dense,
                      Update update) {
  Tile own = tile_of(ell.rows, group_index(), GROUP_ROWS);
  for (u32 i = teams.index; i < own.count; i += teams.count) {
    u32 row = own.first + i;
    for (u32 col = teams.member * RUN; col < dense.cols; col += teams.size * RUN) {
      auto sum = teams.template combine<true>(dense, col, 0, 1, ell.width, [&](u32 slot) {
        return Entry{ell.col(row, slot), values[ell.at(row, slot)]};
      });
      teams.apply(update, sum, dense.y + i64(row) * dense.cols + col);
    }
  }
}

KERNEL ell_spmm(Ell ell, Value const* values, Operands dense, Update update) {
  with_teams(dense.cols, [&](auto teams) { multiply_rows(teams, ell, values, dense, update); });
}
