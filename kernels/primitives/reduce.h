// Reducing a long array to one result. Each group leaves the total of its *stretch*, and one group
// joins those in a second launch, so the order is fixed.
#pragma once
#include "primitives/group.h"

// `Total{}` must be neutral, and `+` must join two.
template <class Total, class Load, class TermOf>
FN void reduce_stretch(i64 length, u32 stretch, Total* totals, Load load, TermOf term_of) {
  Tile own = tile_of(length, group_index(), stretch);
  Total total = {};
  pipeline(
      own.count, [&](u32 i) { return load(own.first + i); },
      [&](u32, auto held) { total = total + term_of(held); });
  total = group_sum(total);
  if (thread() == 0) totals[group_index()] = total;
}

template <class Total>
FN Total join_stretches(Total const* totals, u32 stretches) {
  return sum_over(stretches, [&](u32 i) { return totals[i]; });
}
