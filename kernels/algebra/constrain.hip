// Dirichlet conditions. A bit for each unknown tells whether it is *fixed*.
#define REGISTERS (IS_NARROW && VALUE_BYTES < 16 ? THREE_QUARTERS : ROOMY)
#include "primitives/arithmetic.h"
#include "primitives/rows.h"

FN bool has_bit(u32 const* bits, u32 i) { return bits[i / 32] >> i % 32 & 1; }

// `fixed` starts as zeros.
KERNEL mark_fixed(Offsets list, i64 count, u32* fixed) {
  Tile tile = tile_of(count);
  for_each(tile.count, [&](u32 i) {
    u32 unknown = list[tile.first + i];
    atomic_or(fixed + unknown / 32, 1u << unknown % 32);
  });
}

// A fixed row keeps its diagonal entry, unless that is 0.
FN Value kept_diagonal(Value old, Value spare) { return is_zero(old) ? spare : old; }

HOT_KERNEL clear_fixed(Pattern csr, u32 const* tile_rows, u32 const* fixed, Value spare,
                       Value const* old, Value* values) {
  for_each_entry(
      csr, tile_rows,
      [&](Offset entry, u32 row) {
        u32 col = csr.indices[entry];
        Value value = old[entry];
        if (!has_bit(fixed, row) && !has_bit(fixed, col)) return value;
        return row == col ? kept_diagonal(value, spare) : Value{};
      },
      [&](Offset entry, Value value) { values[entry] = value; });
}

// `moved` is the old matrix times `given`, which is 0 at the free unknowns.
KERNEL move_terms(u32 rows, u32 const* fixed, Value const* diagonal, Value spare,
                  Value const* given, Value const* moved, Value* b) {
  Tile tile = tile_of(rows);
  for_each(tile.count, [&](u32 k) {
    u32 i = tile.first + k;
    b[i] = has_bit(fixed, i) ? kept_diagonal(diagonal[i], spare) * given[i] : b[i] + -moved[i];
  });
}
