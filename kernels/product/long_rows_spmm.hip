// Y = alpha * A * X + beta * Y for CSR whose rows are all long, as a layer of pruned weights has.
//
// A wave takes a whole row. The waves of a group then pass the same rows of X at about the same
// time, and all but the first find them in the nearest cache.
#define REGISTERS \
  (!IS_SPECIALISED || VALUE_IS_COMPLEX || VALUE_BYTES == 4 ? ROOMIEST : THREE_EIGHTHS)
#include "primitives/stored.h"
#include "product/dense_rows.h"

// The entries that a wave loads at once.
constexpr u32 STAGED = 64, HELD = STAGED / WAVE;
// A team reads whole lines of the cache, 16 bytes to a lane, and so many rows of X at once.
constexpr u32 BATCH = 8, LANE_RUN = (IS_SERIAL ? 32 : 16) / sizeof(Value);
// The rows of a group, whatever the width of its waves.
EXPORTED constexpr u32 GROUP_ROWS = 4;

struct VECTOR_ALIGNED(sizeof(Value) == 4 ? 8 : 16) StagedEntry : Entry {};
using Staged = Array<StagedEntry, STAGED>;

template <u32 RUN>
FN void multiply_row(Teams<RUN, BATCH> teams, Row row, Stored const* values, Operands dense,
                     Update update, Value* y, Staged& staged) {
  u32 count = WAVE / teams.size, index = lane() / teams.size;
  Entry next[HELD] = {};
  auto load_from = [&](u32 first) {
    UNROLL for (u32 k = 0, i = first + lane(); k < HELD; k++, i += WAVE) {
      if (i < row.length) next[k] = {load_once(row.indices + i), loaded(load_once(values + i))};
    }
  };
  for (u32 first_col = 0; first_col < dense.cols; first_col += teams.size * RUN) {
    u32 col = first_col + teams.member * RUN;
    typename Teams<RUN, BATCH>::Run sum = {};
    load_from(0);
    UNROLL_BY(1) for (u32 first = 0; first < row.length; first += STAGED) {
      wave_barrier();
      UNROLL for (u32 k = 0; k < HELD; k++) staged[k * WAVE + lane()] = {next[k]};
      wave_barrier();
      load_from(first + STAGED);
      u32 terms = col < dense.cols ? least(STAGED, row.length - first) : 0;
      auto part = teams.template combine<false>(dense, col, index, count, terms,
                                                [&](u32 k) -> Entry { return staged[k]; });
      UNROLL for (u32 j = 0; j < RUN; j++) sum[j] = sum[j] + part[j];
    }
    for (u32 distance = teams.size; distance < WAVE; distance *= 2) {
      UNROLL for (u32 j = 0; j < RUN; j++) sum[j] = sum[j] + shuffle(sum[j], lane() ^ distance);
    }
    if (index == 0 && col < dense.cols) teams.apply(update, sum, y + col);
  }
}

HOT_KERNEL long_rows_spmm(Pattern csr, Stored const* values, Operands all, Update update) {
  using PerWave = Array<Staged, WAVES>;
  SHARED(PerWave, staged);
  OwnColumns columns = own_columns(all);
  Operands dense = columns.dense;
  Tile own = tile_of(csr.rows, columns.group, GROUP_ROWS);
  with_teams<LANE_RUN, BATCH>(dense, [&](auto teams) {
    for (u32 i = own.first + wave(); i < own.first + own.count; i += WAVES) {
      Row row = csr.row(i);
      multiply_row(teams, row, values + row.start, dense, update, dense.y + i64(i) * dense.y_stride,
                   staged[wave()]);
    }
  });
}
