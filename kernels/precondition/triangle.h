// One strict triangle of a square pattern. Substitution gives each row a *turn*: from the top in
// the lower triangle, and from the bottom in the upper one. A row *needs* those that its entries'
// columns name, whose turns are all earlier.
#pragma once
#include "primitives/pattern.h"

struct Triangle {
  Pattern pattern;
  u32 const* splits;  // by row: twice its entries left of the diagonal, plus 1 if that is stored
  bool is_upper;

  // Also gives the row of a turn.
  METHOD u32 turn_of(u32 row) const { return is_upper ? pattern.rows - 1 - row : row; }

  METHOD u32 left_of_diagonal(u32 row) const { return splits[row] / 2; }

  // The row's entries in the triangle.
  METHOD Row part(u32 row) const {
    Row whole = pattern.row(row);
    return is_upper ? whole.from((splits[row] + 1) / 2) : whole.before(left_of_diagonal(row));
  }

  // Where a part has its k-th entry, in the order of the turns that they need.
  METHOD u32 place(Row part, u32 k) const { return is_upper ? part.length - 1 - k : k; }

  METHOD u32 needed(Row part, u32 k) const { return part.indices[place(part, k)]; }
};
