// The Kronecker product. Row (i, k) has the entries of row k of B once for each of row i of A.
#define REGISTERS ROOMY
#include "primitives/arithmetic.h"
#include "primitives/rows.h"

// B has a row.
KERNEL kron_offsets(Pattern a, Pattern b, Divisor b_rows, NewOffsets offsets) {
  Tile tile = tile_of(i64(a.rows) * b.rows + 1);
  for_each(tile.count, [&](u32 t) {
    u32 row = tile.first + t, i = b_rows.quotient(row), k = b_rows.remainder(row);
    offsets.set(row, a.offsets[i] * b.entries + (k > 0 ? a.row(i).length * b.offsets[k] : 0));
  });
}

KERNEL kron_entries(Pattern a, Value const* a_values, Pattern b, Value const* b_values,
                    Divisor b_rows, Pattern result, u32 const* tile_rows, u32* indices,
                    Value* values) {
  for_each_entry(
      result, tile_rows,
      [&](Offset entry, u32 row) {
        Row left = a.row(b_rows.quotient(row)), right = b.row(b_rows.remainder(row));
        u32 place = entry - result.offsets[row], p = place / right.length, q = place % right.length;
        return Entry{left.indices[p] * b.cols + right.indices[q],
                     a_values[left.start + p] * b_values[right.start + q]};
      },
      [&](Offset entry, Entry held) { indices[entry] = held.col, values[entry] = held.value; });
}
