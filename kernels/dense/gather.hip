// Moving single elements by their positions.
#include "dense/assign.h"
#include "primitives/pattern.h"
#include "primitives/value.h"

KERNEL gather(i64 count, Offsets positions, Value const* from, Value* to) {
  assign(count, to, [&](i64 i) { return from[positions[i]]; });
}

// Where a position is given more than once, the last wins. So each is first cleared in a table, and
// then claimed there.
KERNEL clear_claims(i64 count, Offsets positions, u64* claims) {
  Tile tile = tile_of(count);
  for_each(tile.count, [&](u32 i) { publish(claims + positions[tile.first + i], 0); });
}

KERNEL claim(i64 count, Offsets positions, u64* claims) {
  Tile tile = tile_of(count);
  for_each(tile.count,
           [&](u32 i) { atomic_max(claims + positions[tile.first + i], tile.first + i); });
}

KERNEL scatter(i64 count, Offsets positions, u64 const* claims, Value const* from, Value* to) {
  Tile tile = tile_of(count);
  for_each(tile.count, [&](u32 k) {
    i64 i = tile.first + k, position = positions[i];
    if (claims[position] == u64(i)) to[position] = from[i];
  });
}

// Elements first, first + step, ... of an array, such as a column of a matrix.
struct Stride {
  i64 first, step;
  METHOD i64 operator[](i64 i) const { return first + i * step; }
};

KERNEL copy_strided(i64 count, Value const* from, Stride source, Value* to, Stride target) {
  Tile tile = tile_of(count);
  pipeline(
      tile.count, [&](u32 i) { return from[source[tile.first + i]]; },
      [&](u32 i, Value value) { to[target[tile.first + i]] = value; });
}
