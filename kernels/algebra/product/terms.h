// The terms of one row of C = A * B, for one wave.
//
// Each entry of A's row names a row of B, here called a *list*, and each entry of a list gives one
// *term*. The lists are laid end to end and dealt to the lanes, so short and long ones keep the
// wave equally busy, and neighbouring lanes read neighbouring entries.
#pragma once
#include "primitives/deal.h"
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

// The indices from `low` to `high`.
struct Window {
  u32 low, high;
  bool holds_all;  // no list has any other, so none is searched
};

// The entries of a list.
struct Extent {
  Offset begin, end;

  // Keeps those inside the window, and returns the first index past it, or PADDING.
  METHOD u32 clip(u32 const* indices, Window window) {
    if (begin == end) return PADDING;
    // The two searches go in step, so that their loads overlap.
    Offset low = begin, high = begin, list_end = end;
    UNROLL_BY(1) for (u32 count = end - begin; count > 1; count -= count / 2) {
      Offset half = count / 2;
      low += indices[low + half] < window.low ? half : 0;
      high += indices[high + half] <= window.high ? half : 0;
    }
    begin = low + (indices[low] < window.low), end = high + (indices[high] <= window.high);
    return end < list_end ? indices[end] : PADDING;
  }
};

template <class Factor>
struct List {
  Factor factor;
  Offset shift;  // from the number of a term to its entry of B
};

template <class Factor>
using Lists = Array<List<Factor>, WAVE>;

// The terms that a wave has in flight, from so many turns of a `Deal` whose runs are lists.
template <class Item, u32 COUNT>
struct Terms {
  static constexpr u32 TURNS = COUNT;
  Item items[TURNS];
  Turn turns[TURNS];
  bool has_last;  // else this lane's last item repeats another's

  METHOD bool has(u32 k) const { return k + 1 < TURNS || has_last; }
};

// Calls `use` on the next TURNS turns, or on as many as are left.
template <u32 TURNS, class Factor, class Load, class Use>
FN void take_turns(Deal& deal, Lists<Factor> const& lists, Load load, Use use) {
  if constexpr (TURNS > 1) {
    if (deal.total - deal.dealt <= (TURNS - 1) * WAVE)
      return take_turns<TURNS - 1>(deal, lists, load, use);
  }
  Terms<decltype(load(0)), TURNS> terms;
  UNROLL for (u32 k = 0; k < TURNS; k++) {
    u32 term = deal.dealt + lane();
    if (k + 1 == TURNS) terms.has_last = term < deal.total, term = least(term, deal.total - 1);
    terms.turns[k] = deal.take_turn();
    terms.items[k] = load(lists[terms.turns[k].run].shift + Offset(term));
  }
  use(terms);
}

// Calls `use(terms)` on the terms of `row` inside the window, in the order of the row. An item is
// `load(entry of B)`, and its list has `factor_of(entry of A)`. Returns the first index of this
// lane's lists that is past the window, or PADDING.
template <class Factor, class FactorOf, class Load, class Use>
FN u32 for_each_term(Row row, Pattern b, Window window, Lists<Factor>& lists, FactorOf factor_of,
                     Load load, Use use) {
  auto name_at = [&](u32 k) { return k < row.length ? row.indices[k] : PADDING; };
  auto extent_of = [&](u32 name) {
    return name != PADDING ? Extent{b.offsets[name], b.offsets[name + 1]} : Extent{};
  };
  // A term is three loads away from the row. The first two are made for later lists, ahead of time.
  u32 beyond = PADDING, later_name = name_at(WAVE + lane());
  Extent next = extent_of(name_at(lane()));
  UNROLL_BY(1) for (u32 k = lane(); k - lane() < row.length; k += WAVE) {
    Extent own = next;
    Factor factor = factor_of(row.start + least(k, row.length - 1));
    next = extent_of(later_name), later_name = name_at(k + 2 * WAVE);
    if (!window.holds_all) beyond = least(beyond, own.clip(b.indices, window));

    if constexpr (IS_SERIAL) {
      lists[0].factor = factor;
      for (Offset e = own.begin; e < own.end; e++)
        use(Terms<decltype(load(0)), 1>{{load(e)}, {{0, 0, 1}}, true});
      continue;
    }
    if (own.end > own.begin) prefetch(b.indices + own.begin);
    Deal deal(own.end - own.begin);
    u32 run = ones_below(vote(own.end > own.begin), lane());
    wave_barrier();
    if (own.end > own.begin) lists[run] = {factor, own.begin - Offset(deal.start)};
    wave_barrier();
    UNROLL_BY(1) while (deal.dealt < deal.total) take_turns<4>(deal, lists, load, use);
  }
  return beyond;
}
