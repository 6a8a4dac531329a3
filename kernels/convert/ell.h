// Values stored slot by slot: slot p of row i is at p * rows + i. HYB stores a column for each. A
// *stencil* stores none: slot p lies on one diagonal, and a bit per row tells if it is an entry.
#pragma once
#include "primitives/pattern.h"

struct Ell {
  u32 const* cols;       // null for a stencil
  i32 const* diagonals;  // column minus row, ascending; at most 32
  u32 const* present;
  u32 width, rows;

  template <bool IS_STENCIL>
  METHOD u32 col(u32 row, u32 slot) const {
    if (IS_STENCIL) return present[row] >> slot & 1 ? row + diagonals[slot] : PADDING;
    return load_once(cols + at(row, slot));
  }

  METHOD u32 col(u32 row, u32 slot) const {
    return cols ? col<false>(row, slot) : col<true>(row, slot);
  }

  METHOD i64 at(u32 row, u32 slot) const { return i64(slot) * rows + row; }
};
