// Changing the values of a matrix by their rows and columns. Null `old` values stand for the new
// ones.
#define REGISTERS (IS_NARROW && VALUE_BYTES < 16 ? THREE_QUARTERS : ROOMY)
#include "dense/assign.h"
#include "primitives/arithmetic.h"
#include "primitives/rows.h"

HOT_KERNEL scale_rows(Pattern csr, u32 const* tile_rows, Value const* factors, Value const* old,
                      Value* values) {
  old = old ? old : values;
  for_each_entry(
      csr, tile_rows, [&](Offset entry, u32 row) { return scaled(factors[row], old[entry]); },
      [&](Offset entry, Value value) { values[entry] = value; });
}

KERNEL scale_cols(Pattern csr, Value const* factors, Value const* old, Value* values) {
  old = old ? old : values;
  assign(csr.entries, values, [&](i64 e) { return scaled(factors[csr.indices[e]], old[e]); });
}

// The position of an entry, or -1.
FN i64 position_of(Pattern csr, u32 row, u32 col) {
  Row own = csr.row(row);
  u32 place = own.find(col);
  return own.holds(place, col) ? i64(own.start) + place : -1;
}

// For one group.
KERNEL find_entry(Pattern csr, u32 row, u32 col, i64* position) {
  if (thread() == 0) *position = position_of(csr, row, col);
}

// The position of the diagonal entry in each of `count` rows: those of `list`, or with a null one,
// the first. `missing` starts at 0, and becomes the complement of the first row that has none.
KERNEL find_diagonal(Pattern csr, Offsets list, i64 count, i64* positions, u64* missing) {
  Tile own = tile_of(count, group_index(), GROUP_THREADS);
  u64 first_missing = 0;
  for_each(own.count, [&](u32 k) {
    i64 i = own.first + k;
    u32 row = list.exist() ? list[i] : i;
    if ((positions[i] = position_of(csr, row, row)) < 0)
      first_missing = most(first_missing, ~u64(row));
  });
  report_largest(first_missing, missing);
}

// Sets the diagonal entries to `diagonal`, or with a null one, adds `shift` to them.
KERNEL change_diagonal(i64 const* positions, u32 count, Value const* diagonal, Value shift,
                       Value* values) {
  Tile tile = tile_of(count);
  pipeline(
      tile.count,
      [&](u32 i) {
        return diagonal ? diagonal[tile.first + i] : values[positions[tile.first + i]] + shift;
      },
      [&](u32 i, Value value) { values[positions[tile.first + i]] = value; });
}
