// Inner products, sums, norms and extremes. Sums are in double precision for every type.
#include "primitives/magnitude.h"
#include "primitives/number.h"
#include "primitives/reduce.h"

KERNEL dot(i64 length, u32 stretch, Value const* a, bool conjugates_a, Value const* b,
           Number* sums) {
  auto load = [&](i64 i) { return Array<Value, 2>{{a[i], b[i]}}; };
  reduce_stretch(length, stretch, sums, load, [&](Array<Value, 2> pair) {
    return inner(conjugates_a ? pair[0] : conjugate(pair[0]), pair[1]);
  });
}

KERNEL sum_elements(i64 length, u32 stretch, Value const* x, bool of_moduli, Number* sums) {
  reduce_stretch(
      length, stretch, sums, [&](i64 i) { return x[i]; },
      [&](Value a) {
        return of_moduli ? Number{modulus(a), 0} : Number{real_part(a), imaginary_part(a)};
      });
}

KERNEL finish_sum(Number const* sums, u32 stretches, Value* sum) {
  Number total = join_stretches(sums, stretches);
  if (thread() == 0) *sum = total.value();
}

KERNEL sum_squares(i64 length, u32 stretch, Value const* x, Squares* sums) {
  reduce_stretch(
      length, stretch, sums, [&](i64 i) { return x[i]; }, [](Value a) { return square_of(a); });
}

KERNEL finish_norm(Squares const* sums, u32 stretches, Value* norm) {
  Squares total = join_stretches(sums, stretches);
  if (thread() == 0) *norm = from_real(total.root());
}

// The largest of some numbers, or NaN if there is one among them.
struct Largest {
  double value;
  u64 exists;

  METHOD Largest operator+(Largest b) const {
    return !exists || (b.exists && (b.value > value || b.value != b.value)) ? b : *this;
  }
};

// Of the moduli, or with a `sign` of 1 or -1, of the real parts times that.
KERNEL find_largest(i64 length, u32 stretch, Value const* x, double sign, Largest* largest) {
  reduce_stretch(
      length, stretch, largest, [&](i64 i) { return x[i]; },
      [&](Value a) { return Largest{sign == 0 ? modulus(a) : sign * real_part(a), true}; });
}

KERNEL finish_largest(Largest const* largest, u32 stretches, double* result) {
  Largest all = join_stretches(largest, stretches);
  if (thread() == 0) *result = all.value;
}

KERNEL count_unequal(i64 length, Value const* a, Value const* b, u64* unequal) {
  Tile tile = tile_of(length);
  u32 own = sum_over(tile.count, [&](u32 i) -> u32 {
    Value left = a[tile.first + i], right = b[tile.first + i];
    return real_part(left) != real_part(right) || imaginary_part(left) != imaginary_part(right);
  });
  if (thread() == 0 && own > 0) atomic_add(unequal, u64(own));
}
