// A reduction along each row, by a team that suits the mean row.
#pragma once
#include "primitives/pattern.h"
#include "primitives/sums.h"

struct RowTeams {
  Pattern pattern;
  u32 group_rows;

  // As `add_up_any`, with `sum_at(i)` for each row i. A group has at most GROUP_THREADS rows.
  template <class SumAt>
  METHOD void reduce(SumAt sum_at) const {
    Tile own = tile_of(pattern.rows, group_index(), group_rows);
    add_up_any(own.count, [&](u32 k) { return sum_at(u32(own.first + k)); });
  }

  // The same for rows that are known to be short. It needs no barrier.
  template <class SumAt>
  METHOD void reduce_short(SumAt sum_at) const {
    Tile own = tile_of(pattern.rows, group_index(), group_rows);
    add_up(own.count, [&](u32 k) { return sum_at(u32(own.first + k)); });
  }
};

// Makes a sum a maximum.
template <class Key>
struct Largest {
  Key key;
  METHOD Largest operator+(Largest other) const { return {most(key, other.key)}; }
};
