// Inner products and norms.
#include "primitives/magnitude.h"
#include "primitives/reduce.h"

// Sums in double precision for every type. A dot product uses the first two, for the real and the
// imaginary part. A norm uses all three, for the squares of small, middling and large elements,
// each scaled so that it can neither overflow nor vanish.
struct Sums {
  double first, second, third;
  METHOD Sums operator+(Sums b) const {
    return {first + b.first, second + b.second, third + b.third};
  }
};

KERNEL dot(i64 length, u32 stretch, Value const* a, bool conjugates_a, Value const* b,
           Sums* group_sums) {
  auto load = [&](i64 i) { return Array<Value, 2>{{a[i], b[i]}}; };
  reduce_stretch(length, stretch, group_sums, load, [&](Array<Value, 2> pair) -> Sums {
    Value left = conjugates_a ? conjugate(pair[0]) : pair[0];
    double a_re = real_part(left), a_im = imaginary_part(left);
    double b_re = real_part(pair[1]), b_im = imaginary_part(pair[1]);
    if (!VALUE_IS_COMPLEX) return {a_re * b_re, 0, 0};
    return {a_re * b_re - a_im * b_im, a_re * b_im + a_im * b_re, 0};
  });
}

KERNEL sum_squares(i64 length, u32 stretch, Value const* x, Sums* group_sums) {
  auto load = [&](i64 i) { return x[i]; };
  reduce_stretch(length, stretch, group_sums, load, [](Value value) -> Sums {
    Magnitude size(value);
    double square = size.scaled_square(), scale = size.scale();
    return {scale > 1 ? square : 0, scale == 1 ? square : 0, scale < 1 ? square : 0};
  });
}

KERNEL finish_dot(Sums const* group_sums, u32 groups, Value* dot) {
  Sums total = join_stretches(group_sums, groups);
  if (thread() == 0) *dot = from_parts(total.first, total.second);
}

// The largest class that has elements sets the scale. The one below it may still add to it.
KERNEL finish_norm(Sums const* group_sums, u32 groups, Value* norm) {
  auto [small, middling, large] = join_stretches(group_sums, groups);
  if (thread() != 0) return;
  if (large != 0 && small == small) {
    *norm = from_real(sqrt(large + middling * SCALE_DOWN * SCALE_DOWN) * SCALE_UP);
  } else if (middling != 0) {
    *norm = from_real(sqrt(middling + small * SCALE_DOWN * SCALE_DOWN));
  } else {
    *norm = from_real(sqrt(small) * SCALE_DOWN);
  }
}
