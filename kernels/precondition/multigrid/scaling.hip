// Dividing by a level's matrix: by its rows' sums of moduli, and on the coarsest level, exactly.
//
// Where a component of a singular matrix has shrunk to one unknown, only rounding errors are left
// of its row. A row's *bulk* is the size of the terms that went into it, and tells those from a
// pivot. Such unknowns stay at 0.
#define GROUP_THREADS 256
#define REGISTERS ROOMY
#include "precondition/pivots.h"
#include "primitives/group.h"
#include "primitives/magnitude.h"

// The precision to the power of 0.8. That leaves room for errors that add up over all unknowns.
constexpr double NOISE = sizeof(Real) == 4 ? 3e-6 : 3e-13;

// A row's divisor is its sum of moduli, with the sign of its diagonal. `bad` starts at 0, and
// becomes the complement of the first row that has none and is not to stay at 0.
KERNEL find_divisors(Value const* diagonal, Value const* sums, Value const* bulks, u32 rows,
                     Value* divisors, Value* inverses, u64* bad) {
  Tile tile = tile_of(rows);
  u64 first_bad = 0;
  for_each(tile.count, [&](u32 k) {
    u32 row = tile.first + k;
    Value divisor = scaled(sums[row], diagonal[row] / from_real(modulus(diagonal[row])));
    bool is_noise = is_finite(sums[row]) && real_part(sums[row]) <= NOISE * real_part(bulks[row]);
    bool is_unused = is_noise || is_bad_pivot(divisor);
    divisors[row] = is_unused ? Value{} : divisor;
    inverses[row] = is_unused ? Value{} : inverse_of(divisor);
    if (is_unused && !is_noise) first_bad = most(first_bad, ~u64(row));
  });
  report_largest(first_bad, bad);
}

EXPORTED constexpr u32 MOST_DENSE_ROWS = 128;

// Inverts a row-major matrix whose rows were multiplied by `inverses`, in place, by Gauss-Jordan
// elimination in one group.
KERNEL invert_dense(Divisor side, Value const* bulks, Value const* inverses, Value* matrix) {
  using Line = Array<Value, MOST_DENSE_ROWS>;
  SHARED(Line, row);
  SHARED(Line, column);
  for (u32 step = 0; step < side; step++) {
    Value pivot = matrix[step * side + step];
    bool is_noise = !(modulus(pivot) > NOISE * modulus(bulks[step] * inverses[step]));
    Value inverse = is_noise ? Value{} : inverse_of(pivot);
    // The pivot's column gives way to that of the inverse, which starts as the identity's.
    for_each(side, [&](u32 k) {
      row[k] = k == step ? inverse : matrix[step * side + k] * inverse;
      column[k] = -matrix[k * side + step];
    });
    barrier();
    pipeline(
        side * side, [&](u32 element) { return matrix[element]; },
        [&](u32 element, Value old) {
          u32 i = side.quotient(element), j = side.remainder(element);
          matrix[element] =
              i == step ? row[j] : multiply_add(column[i], row[j], j == step ? Value{} : old);
        });
    barrier();
  }
}
