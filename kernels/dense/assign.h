// The loop of every kernel that sets each element of an array on its own.
#pragma once
#include "primitives/group.h"

template <class T, class ValueAt>
FN void assign(i64 length, T* y, ValueAt value_at) {
  Tile tile = tile_of(length);
  pipeline(
      tile.count, [&](u32 i) { return value_at(tile.first + i); },
      [&](u32 i, T value) { y[tile.first + i] = value; });
}
