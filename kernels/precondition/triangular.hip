// Substitution in one launch. Waves take the slices in order, load their entries, and then wait for
// the results that those need. So a level costs one round trip to the cache.
#define GROUP_THREADS 256
#define REGISTERS (VALUE_BYTES < 16 ? FIVE_EIGHTHS : ROOMIEST)
#include "precondition/awaited.h"
#include "precondition/slices.h"

// The levels that are in flight. A slice takes as long to load as several levels take to finish.
constexpr u32 LEVELS_AHEAD = 16;

// The values are negated, so that a row only adds. `inverses` is by row, and `scales` by position.
// Both are null for a unit diagonal.
KERNEL fill_values(Triangle triangle, Slices slices, Value const* values, Value const* inverses,
                   Value* slots, Value* scales) {
  fill_slots(triangle, slices, slots, Value{},
             [&](Row part, u32 place) { return -values[part.start + place]; });
  if (!inverses) return;
  for_each_slice(slices.count, [&](u32 slice) {
    Head head = slices.head(slice);
    if (head.team().reports()) scales[head.position()] = inverses[slices.rows[head.position()]];
  });
}

struct System {
  u32 const* needs;     // by slot
  Value const* values;  // by slot
  u32 const* unknowns;  // by position
  Value const* scales;  // by position; may be null
  u32 rows;

  METHOD Value scale(u32 position) const { return scales ? scales[position] : from_real(1); }
};

// So many `columns` of row-major b and x, from `first` on. A null b stands for x.
struct Sides {
  Value const* b;
  Value* x;
  Divisor columns;
  u32 first, stride;

  METHOD i64 element(u32 unknown, u32 column) const {
    return i64(unknown) * stride + first + column;
  }
  METHOD Value given(i64 element) const { return (b ? b : x)[element]; }
};

// The entries that a lane holds.
struct Round {
  Array<u32, HELD> needs;
  Array<Value, HELD> values;

  // From slot `done` on, of the `count` that a slice has from `start` on.
  METHOD void load(System system, Head head, Offset start, u32 done, u32 count) {
    UNROLL for (u32 k = 0; k < HELD; k++) {
      u32 slot = done + k * head.lanes() + lane();
      bool is_held = head.has_lane() && slot < count;
      needs[k] = is_held ? load_once(system.needs + start + slot) : PADDING;
      values[k] = is_held ? load_once(system.values + start + slot) : Value{};
    }
  }

  METHOD Value add_to(Value sum, u64 const* results) const {
    Array<Value, HELD> known = await_values(results, needs);
    UNROLL for (u32 k = 0; k < HELD; k++) sum = multiply_add(values[k], known[k], sum);
    return sum;
  }
};

FN void solve_slice(Slices slices, u32 slice, System system, Sides sides, u32 column,
                    u64* results) {
  Head head = slices.head(slice);
  Offset start = slices.starts[slice];
  u32 count = slices.starts[slice + 1] - start, step = HELD * head.lanes();
  bool leads = head.team().reports();
  u32 unknown = leads ? system.unknowns[head.position()] : 0;
  Value scale = leads ? system.scale(head.position()) : Value{};
  Round round;
  round.load(system, head, start, 0, count);
  Value sum = leads ? sides.given(sides.element(unknown, column)) : Value{};

  if (head.gate != PADDING) {
    while (vote(peek(results + u64(head.gate) * VALUE_WORDS) == 0)) pause();
  }
  sum = round.add_to(sum, results);
  if (count > step) {
    Total total = widened(sum);
    UNROLL_BY(1) for (u32 done = step; done < count; done += step) {
      round.load(system, head, start, done, count);
      total = total + widened(round.add_to(Value{}, results));
    }
    sum = rounded(total);
  }
  Value result = scaled(scale, team_sum(sum, head.team().size));
  if (!leads) return;
  publish_value(results, head.position(), result);
  sides.x[sides.element(unknown, column)] = result;
}

// For the CPU, where the results are in x itself. `element_of` finds an unknown there.
template <class ElementOf>
FN void solve_row(Slices slices, u32 position, System system, Sides sides, ElementOf element_of) {
  // A long sum in single precision would lose its small terms.
  constexpr u32 RUN = 64;
  Offset slot = slices.starts[position], end = slices.starts[position + 1];
  auto add_until = [&](Value sum, Offset stop) {
    for (; slot < stop; slot++) {
      sum = multiply_add(system.values[slot], sides.x[element_of(system.needs[slot])], sum);
    }
    return sum;
  };
  i64 own = element_of(system.unknowns[position]);
  Value sum = sides.given(own);
  if (end - slot > RUN) {
    Total total = widened(sum);
    while (slot < end) total = total + widened(add_until(Value{}, least(slot + RUN, end)));
    sum = rounded(total);
  }
  sum = add_until(sum, end);
  sides.x[own] = system.scales ? scaled(system.scales[position], sum) : sum;
}

// `words` has a value's zeros for each position of each column, and then the counter's. The columns
// of a slice have neighbouring tickets, so they wait side by side and share its entries in the
// cache.
KERNEL solve(Slices slices, System system, Sides sides, u64* words) {
  if constexpr (IS_SERIAL) {
    for (u32 position = 0; group_index() == 0 && position < system.rows; position++) {
      if (sides.stride == 1) {
        solve_row(slices, position, system, sides, [](u32 unknown) { return unknown; });
        continue;
      }
      for (u32 column = 0; column < sides.columns; column++) {
        solve_row(slices, position, system, sides, [&](u32 i) { return sides.element(i, column); });
      }
    }
    return;
  }
  u64 column_words = u64(system.rows) * VALUE_WORDS;
  for_each_ticket(words + column_words * sides.columns, slices.tickets() * sides.columns,
                  slices.groups_for(LEVELS_AHEAD * sides.columns), [&](u32 ticket) {
                    u32 slice = sides.columns.quotient(ticket) * WAVES + wave();
                    u32 column = sides.columns.remainder(ticket);
                    if (slice >= slices.count) return;
                    solve_slice(slices, slice, system, sides, column,
                                words + column_words * column);
                  });
}
