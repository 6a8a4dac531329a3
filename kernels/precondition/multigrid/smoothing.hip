// One step of damped Jacobi on the tentative prolongator: P = T - omega * inv(D) * F * T.
//
// F is the matrix without the links that its rows do not depend on. Those are *lumped* into the
// diagonal, so that constants stay as smooth as they were. D has the sums of moduli of F's rows,
// which bounds the spectrum of inv(D) * F by 1.
#define REGISTERS (VALUE_IS_COMPLEX ? UNBOUNDED : ROOMY)
#include "precondition/multigrid/row_teams.h"
#include "precondition/pivots.h"
#include "primitives/magnitude.h"
#include "primitives/marks.h"
#include "primitives/rows.h"

// The textbook has 4/3 over the largest eigenvalue, which D overestimates.
constexpr double OMEGA = 1.7;
// Lumping may leave no less of the diagonal in D.
constexpr double LEAST_DIAGONAL = 0.5;

// A row of P is `of_product` times that of K * T, plus `of_tentative` times that of T. K has just
// the entries that are kept.
struct Blend {
  Value of_product, of_tentative;
};

struct RowParts {
  Value diagonal, lumped;
  double linked;

  METHOD RowParts operator+(RowParts b) const {
    return {diagonal + b.diagonal, lumped + b.lumped, linked + b.linked};
  }
  METHOD Blend blend() const {
    double size = most(modulus(diagonal + lumped) + linked, LEAST_DIAGONAL * modulus(diagonal));
    Value factor = scaled(from_real(-OMEGA / size), from_real(modulus(diagonal)) / diagonal);
    if (!is_finite(factor)) return {{}, from_real(1)};
    return {factor, from_real(1) + factor * lumped};
  }
};

// With null marks, all entries are kept. `blends` has two values for each row.
KERNEL find_blends(RowTeams a, Value const* values, Marks kept, Value* blends) {
  a.reduce([&](u32 i) {
    Row row = a.pattern.row(i);
    auto parts = [=](u32 k) -> RowParts {
      Value value = values[row.start + k];
      if (row.indices[k] == i) return {value, {}, 0};
      if (kept.words && !kept.has(row.start + k)) return {{}, value, 0};
      return {{}, {}, modulus(value)};
    };
    return sum_of(row.length, parts,
                  [=](RowParts all) { reinterpret_cast<Blend*>(blends)[i] = all.blend(); });
  });
}

// Turns the values of K * T into those of P. The columns of a row of T are consecutive.
KERNEL blend_rows(Pattern product, u32 const* tile_rows, Value const* blends, Pattern tentative,
                  Value const* tentative_values, Value* values) {
  for_each_entry(
      product, tile_rows,
      [&](Offset entry, u32 i) {
        Blend blend = reinterpret_cast<Blend const*>(blends)[i];
        Row own = tentative.row(i);
        u32 k = own.length > 0 ? product.indices[entry] - own.indices[0] : 0;
        Value before = k < own.length ? tentative_values[own.start + k] : Value{};
        return multiply_add(blend.of_product, values[entry], blend.of_tentative * before);
      },
      [&](Offset entry, Value value) { values[entry] = value; });
}
