// Values for a pattern, each looked up in another matrix. Unlike a list of their origins, that
// takes no memory, and serves a permutation, a triangle and a conjugate transpose alike.
#define REGISTERS ROOMY
#include "primitives/arithmetic.h"
#include "primitives/rows.h"

// Entry (i, j) gets element (order[i], order[j]) of `from`, which is 0 if it is not stored. A null
// order changes nothing. Of a Hermitian matrix, only the lower triangle is read.
KERNEL look_up_values(Pattern to, u32 const* tile_rows, u32 const* order, Pattern from,
                      Value const* values, bool is_hermitian, Value* found) {
  for_each_entry<2>(
      to, tile_rows,
      [&](Offset entry, u32 own_row) {
        u32 i = own_row, j = to.indices[entry];
        if (order) i = order[i], j = order[j];
        bool is_mirrored = is_hermitian && i < j;
        Row row = from.row(is_mirrored ? j : i);
        // A triangle has its entries in the places that they had. In a stencil, a mirror image is
        // as far from the diagonal.
        u32 col = is_mirrored ? i : j, guess = entry - to.offsets[own_row];
        u32 place = row.find_from_guess(col, is_mirrored ? row.length - 1 - guess : guess);
        if (!row.holds(place, col)) return Value{};
        return is_mirrored ? conjugate(values[row.start + place]) : values[row.start + place];
      },
      [&](Offset entry, Value value) { found[entry] = value; });
}
