// The product of one row of ELL, or of a stencil, with a vector.
#pragma once
#include "primitives/stored.h"
#include "convert/ell.h"

// Of slots first, first + step, ...
template <bool IS_STENCIL>
FN Value row_product(Ell ell, Stored const* values, Value const* x, u32 row, u32 first, u32 step) {
  constexpr u32 HELD = in_flight(4);
  Value sum = {};
  UNROLL_BY(1) for (; first < ell.width; first += HELD * step) {
    u32 cols[HELD];
    Stored a[HELD];
    UNROLL for (u32 k = 0, slot = first; k < HELD; k++, slot += step) {
      cols[k] = slot < ell.width ? ell.col<IS_STENCIL>(row, slot) : PADDING;
      a[k] = slot < ell.width ? load_once(values + ell.at(row, slot)) : Stored{};
    }
    Value xs[HELD];
    UNROLL for (u32 k = 0; k < HELD; k++) xs[k] = cols[k] != PADDING ? x[cols[k]] : Value{};
    UNROLL for (u32 k = 0; k < HELD; k++) sum = multiply_add(loaded(a[k]), xs[k], sum);
  }
  return sum;
}
