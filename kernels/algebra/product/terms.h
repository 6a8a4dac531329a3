// The terms of one row of C = A * B, for one wave.
//
// Each entry of A's row names a row of B, here called a *list*, and each entry of a list gives one
// *term*. The lists are laid end to end and dealt to the lanes, so short and long ones keep the
// wave equally busy, and neighbouring lanes read neighbouring entries.
#pragma once
#include "primitives/pattern.h"

// A wave's *task* is one row, or one of the parts into which a large row's columns are split.
struct Tasks {
  Offsets firsts;   // by row
  u32 const* rows;  // by task
  i64 count;
};

// Tasks differ much in length, and a group holds its place until the last has ended.
EXPORTED constexpr u32 GROUP_TASKS = 2;

// Calls `body(task, row, part)` for each task of this wave.
template <class Body>
FN void for_each_task(Tasks tasks, Body body) {
  Tile own = tile_of(tasks.count, group_index(), GROUP_TASKS);
  UNROLL_BY(1) for (u32 i = wave(); i < own.count; i += WAVES) {
    u32 row = tasks.rows[own.first + i];
    body(own.first + i, row, u32(own.first + i - tasks.firsts[row]));
    wave_barrier();
  }
}

// Each lane brings a run of items, and the wave takes them all, WAVE at a time.
struct Deal {
  u32 count, start, total, runs_begun = 0;

  METHOD explicit Deal(u32 count) : count(count), start(wave_running_sum(count) - count) {
    total = shuffle(start + count, WAVE - 1);
  }

  // Of the items from `first` on, bit k is set if item k is the first of a run.
  METHOD Lanes heads(u32 first) const {
    return wave_or(count > 0 && start - first < WAVE ? Lanes(1) << (start - first) : 0);
  }

  // The run of this lane's item, counting those that are not empty. The turns must come in order.
  METHOD u32 take_turn(Lanes heads) {
    u32 own = runs_begun + count_ones(heads & low_bits<Lanes>(lane() + 1)) - 1;
    runs_begun += count_ones(heads);
    return own;
  }
};

// The indices from `low` to `high`.
struct Window {
  u32 low, high;
  bool holds_all;  // no list has any other, so none is searched
};

template <class Factor>
struct List {
  Offset shift;  // from the number of a term to its entry of B
  Factor factor;
};

template <class Factor>
using Lists = Array<List<Factor>, WAVE>;

// The terms that a wave has in flight: HELD turns, of which the first `count` terms exist.
template <class Item, u32 HELD>
struct Terms {
  Item items[HELD];
  Lanes heads[HELD];
  u32 count;

  METHOD bool has_turn(u32 k) const { return k * WAVE < count; }
  METHOD bool has(u32 k) const { return k * WAVE + lane() < count; }
};

// Calls `use(terms)` on the terms of `row` inside the window, in the order of the row, for as long
// as it returns true. An item is `load(entry of B, factor_of(entry of A))`. Returns the first index
// of this lane's lists that is past the window, or PADDING.
template <u32 HELD, class Factor, class FactorOf, class Load, class Use>
FN u32 for_each_term(Row row, Pattern b, Window window, Lists<Factor>& lists, FactorOf factor_of,
                     Load load, Use use) {
  u32 beyond = PADDING;
  UNROLL_BY(1) for (u32 first_list = 0; first_list < row.length; first_list += WAVE) {
    u32 own = least(first_list + lane(), row.length - 1);
    Row list = b.row(row.indices[own]);
    Factor factor = factor_of(row.start + own);
    u32 begin = 0, end = own == first_list + lane() ? list.length : 0;
    if (!window.holds_all && end > 0) {
      begin = list.find(window.low);
      // The indices ascend strictly, so the window holds no more of them than it is wide.
      end = bisect(begin, begin + least(end - begin, window.high - window.low + 1),
                   [&](u32 k) { return list.indices[k] <= window.high; });
      if (end < list.length) beyond = least(beyond, list.indices[end]);
    }

    Deal deal(end - begin);
    u32 place = ones_below(vote(deal.count > 0), lane());
    wave_barrier();
    if (deal.count > 0) lists[place] = {Offset(list.start + begin) - Offset(deal.start), factor};
    wave_barrier();
    UNROLL_BY(1) for (u32 first = 0; first < deal.total; first += HELD * WAVE) {
      Terms<decltype(load(0, factor)), HELD> terms = {{}, {}, deal.total - first};
      UNROLL for (u32 k = 0; k < HELD; k++) {
        if (!terms.has_turn(k)) break;
        terms.heads[k] = deal.heads(first + k * WAVE);
        List<Factor> from = lists[deal.take_turn(terms.heads[k])];
        if (terms.has(k))
          terms.items[k] = load(from.shift + Offset(first + k * WAVE + lane()), from.factor);
      }
      if (!use(terms)) return beyond;
    }
  }
  return beyond;
}
