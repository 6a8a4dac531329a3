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

// The steps of the search double, but those of 32 and more are a little short. Its probes would
// otherwise all meet in one bank.
constexpr u32 STEPS = 9, LEAST_STEPS = 5;
constexpr u32 step_of(u32 level) { return level < 5 ? 1 << level : 31 << (level - 5); }
// The places that the steps below `level` tell apart.
constexpr u32 reach_of(u32 level) { return level <= 5 ? 1 << level : step_of(level) + 1; }
static_assert(TASK_ENTRIES == reach_of(STEPS));

// Each wave has TASK_ENTRIES of them, from `first()` on.
struct Sums {
  Value values[WAVES * TASK_ENTRIES];
  u32 cols[WAVES * TASK_ENTRIES];  // then PADDING, as far as a search can get

  METHOD u32 first() const { return wave() * TASK_ENTRIES; }

  // Every term's column is among the wave's first `count`.
  template <u32 TURNS>
  METHOD void find(Terms<Entry, TURNS> const& terms, u32 count, u32 (&places)[TURNS]) const {
    // The searches go in step, so that their loads overlap. Counting in bytes spares each step the
    // arithmetic of an address.
    u32 bytes[TURNS];
    UNROLL for (u32 k = 0; k < TURNS; k++) bytes[k] = opaque(4 * first());
    UNROLL for (u32 level = STEPS; level-- > 0;) {
      if (level >= LEAST_STEPS && count <= reach_of(level)) continue;
      UNROLL for (u32 k = 0; k < TURNS; k++) {
        auto found = reinterpret_cast<u32 const*>(reinterpret_cast<u8 const*>(cols) + bytes[k]);
        if (found[step_of(level)] <= terms.items[k].col)
          bytes[k] = opaque(bytes[k] + 4 * step_of(level));
      }
    }
    UNROLL for (u32 k = 0; k < TURNS; k++) places[k] = bytes[k] / 4;
  }

  template <u32 TURNS>
  METHOD void add(Terms<Entry, TURNS> const& terms, Lists<Value> const& lists,
                  u32 const (&places)[TURNS]) {
    UNROLL for (u32 k = 0; k < TURNS; k++) {
      Turn turn = terms.turns[k];
      Value factor = lists[turn.run].factor, &sum = values[places[k]];
      u32 own = terms.has(k) ? turn.run : PADDING;
      UNROLL_BY(1) for (u32 list = turn.first_run; list != turn.end_run; list++) {
        if (list == own) sum = multiply_add(factor, terms.items[k].value, sum);
        wave_barrier();
      }
    }
  }
};

// A lone thread has the room to look places up in a table, for all but the widest windows.
struct SerialSearch {
  static constexpr u32 TABLE_COLS = IS_SERIAL ? 1 << 16 : 1;
  u32 const* cols;
  u32 count, low;
  bool has_table;
  u16 places[TABLE_COLS];

  METHOD SerialSearch(u32 const* cols, u32 count) : cols(cols), count(count) {
    if constexpr (!IS_SERIAL) return;
    low = cols[0], has_table = cols[count - 1] - low < TABLE_COLS;
    for (u32 k = 0; has_table && k < count; k++) places[cols[k] - low] = k;
  }

  METHOD u32 find(u32 col) const {
    if (has_table) return places[col - low];
    u32 place = 0;
    for (u32 left = count; left > 1; left -= left / 2)
      place += cols[place + left / 2] <= col ? left / 2 : 0;
    return place;
  }
};

HOT_KERNEL add_products(Pattern a, Value const* a_values, Pattern b, Value const* b_values,
                        Pattern c, Tasks tasks, Value* values) {
  using ListsOfWaves = Array<Lists<Value>, WAVES>;
  SHARED(ListsOfWaves, lists);
  SHARED(Sums, sums);
  for_each_task(tasks, [&](i64, u32 row, u32 part) {
    Row result = c.row(row);
    u32 parts = (result.length + TASK_ENTRIES - 1) / TASK_ENTRIES;
    Tile own = parts == 1 ? Tile{0, result.length}
                          : tile_of(result.length, part, (result.length + parts - 1) / parts);
    u32 const* cols = result.indices + own.first;
    Window window = {cols[0], cols[own.count - 1], parts == 1};
    u32 first = sums.first(),
        padded = least(most(2 * own.count, reach_of(LEAST_STEPS)), TASK_ENTRIES);
    UNROLL_BY(4) for (u32 i = lane(); i < padded; i += WAVE) {
      sums.cols[first + i] = i < own.count ? cols[i] : PADDING, sums.values[first + i] = {};
    }

    bool has_gaps = window.high - window.low >= own.count;
    [[maybe_unused]] SerialSearch search(sums.cols, own.count);
    for_each_term(
        a.row(row), b, window, lists[wave()], [&](Offset e) { return a_values[e]; },
        [&](Offset e) { return Entry{b.indices[e], b_values[e]}; },
        [&](auto const& terms) {
          u32 places[sizeof(terms.items) / sizeof(Entry)];
          if (!has_gaps) {
            UNROLL for (u32 k = 0; k < terms.TURNS; k++) places[k] =
                first + terms.items[k].col - window.low;
          } else if constexpr (IS_SERIAL) {
            places[0] = search.find(terms.items[0].col);
          } else {
            sums.find(terms, own.count, places);
          }
          sums.add(terms, lists[wave()], places);
        });
    Value* to = as_base(values + (result.start + own.first));
    UNROLL_BY(4) for (u32 i = lane(); i < own.count; i += WAVE) to[i] = sums.values[first + i];
  });
}
