// The values of the rows of C = A * B that are not small, once their columns are known.
//
// A wave keeps the columns of its task and their sums in shared memory, and each term finds its
// place by a search. The terms of one list have different columns, so they need no atomics. The
// lists take turns in the order of A's row, which gives the same bits on every run.
#define GROUP_THREADS 64
#define REGISTERS (IS_NARROW && VALUE_BYTES < 16 ? HALF_THE_THREADS : ROOMIEST)
#include "algebra/product/survey.h"
#include "algebra/product/terms.h"
#include "primitives/arithmetic.h"

constexpr u32 HELD = in_flight(4);

struct Term {
  u32 col;
  Value factor, value;
};

struct Sums {
  u32 cols[TASK_ENTRIES];
  Value values[TASK_ENTRIES];
  Lists<Value> lists;

  // Every term's column is among the first `count`.
  METHOD void find(Terms<Term, HELD> const& terms, u32 count, u32 (&places)[HELD]) const {
    if constexpr (IS_SERIAL) {
      // A lone thread meets a list's columns one after the other.
      u32 from = terms.heads[0] ? 0 : places[0] + 1;
      places[0] = gallop(from, count, [&](u32 k) { return cols[k] < terms.items[0].col; });
      return;
    }
    // The searches go in step, so that their loads overlap.
    UNROLL for (u32 k = 0; k < HELD; k++) places[k] = 0;
    UNROLL_BY(1) for (; count > 1; count -= count / 2) {
      UNROLL for (u32 k = 0; k < HELD; k++) {
        u32 probe = places[k] + count / 2;
        places[k] = cols[probe] <= terms.items[k].col ? probe : places[k];
      }
    }
  }

  METHOD void add(Terms<Term, HELD> const& terms, u32 const (&places)[HELD]) {
    UNROLL for (u32 k = 0; k < HELD; k++) {
      if (!terms.has_turn(k)) break;
      Lanes later_lists = terms.heads[k] & ~Lanes(1);
      u32 own = terms.has(k) ? count_ones(later_lists & low_bits<Lanes>(lane() + 1)) : PADDING;
      Value& sum = values[places[k]];
      UNROLL_BY(1) for (u32 list = 0; list <= count_ones(later_lists); list++) {
        if (list == own) sum = multiply_add(terms.items[k].factor, terms.items[k].value, sum);
        wave_barrier();
      }
    }
  }
};

HOT_KERNEL add_products(Pattern a, Value const* a_values, Pattern b, Value const* b_values,
                        Pattern c, Tasks tasks, Value* values) {
  using PerWave = Array<Sums, WAVES>;
  SHARED(PerWave, all_sums);
  Sums& sums = all_sums[wave()];
  for_each_task(tasks, [&](i64, u32 row, u32 part) {
    Row result = c.row(row);
    u32 parts = (result.length + TASK_ENTRIES - 1) / TASK_ENTRIES;
    Tile own = parts == 1 ? Tile{0, result.length}
                          : tile_of(result.length, part, (result.length + parts - 1) / parts);
    u32 const* cols = result.indices + own.first;
    UNROLL_BY(4)
    for (u32 i = lane(); i < own.count; i += WAVE) sums.cols[i] = cols[i], sums.values[i] = {};
    Window window = parts == 1 ? Window{0, 0, true} : Window{cols[0], cols[own.count - 1], false};

    u32 places[HELD] = {};
    for_each_term<HELD>(
        a.row(row), b, window, sums.lists, [&](Offset e) { return a_values[e]; },
        [&](Offset e, Value factor) { return Term{b.indices[e], factor, b_values[e]}; },
        [&](Terms<Term, HELD> const& terms) {
          sums.find(terms, own.count, places);
          sums.add(terms, places);
          return true;
        });
    UNROLL_BY(4)
    for (u32 i = lane(); i < own.count; i += WAVE)
      values[result.start + own.first + i] = sums.values[i];
  });
}
