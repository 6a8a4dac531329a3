// What a Krylov solver needs of vectors. A reduction leaves one sum per group and adds those in a
// second launch, so its order is fixed.
#include "magnitude.h"
#include "primitives/group.h"

template <class ValueAt>
FN void assign(i64 length, Value* y, ValueAt value_at) {
  Tile tile = tile_of(length);
  pipeline(
      tile.count, [&](u32 i) { return value_at(tile.first + i); },
      [&](u32 i, Value value) { y[tile.first + i] = value; });
}

KERNEL fill(i64 length, Value value, Value* y) {
  assign(length, y, [&](i64) { return value; });
}

KERNEL scale(i64 length, Value factor, Value* y) {
  assign(length, y, [&](i64 i) { return scaled(factor, y[i]); });
}

KERNEL conjugate_all(i64 length, Value* y) {
  assign(length, y, [&](i64 i) { return conjugate(y[i]); });
}

KERNEL axpby(i64 length, Update update, Value const* x, Value* y) {
  assign(length, y, [&](i64 i) { return update.of(x[i], y + i); });
}

KERNEL multiply_elements(i64 length, Value const* a, Value const* b, Value* y) {
  assign(length, y, [&](i64 i) { return a[i] * b[i]; });
}

// Sums in double precision for every type. A dot product uses the first two, for the real and the
// imaginary part. A norm uses all three, for the squares of small, middling and large elements,
// each scaled so that it can neither overflow nor vanish.
struct Sums {
  double first, second, third;
  METHOD Sums operator+(Sums b) const {
    return {first + b.first, second + b.second, third + b.third};
  }
};

template <class Load, class TermOf>
FN void reduce(i64 length, u32 span, Sums* group_sums, Load load, TermOf term_of) {
  Tile own = tile_of(length, group_index(), span);
  Sums sums = {};
  pipeline(
      own.count, [&](u32 i) { return load(own.first + i); },
      [&](u32, auto held) { sums = sums + term_of(held); });
  sums = group_sum(sums);
  if (thread() == 0) group_sums[group_index()] = sums;
}

KERNEL dot(i64 length, u32 span, Value const* a, u32 conjugates_a, Value const* b,
           Sums* group_sums) {
  auto load = [&](i64 i) { return Array<Value, 2>{{a[i], b[i]}}; };
  reduce(length, span, group_sums, load, [&](Array<Value, 2> pair) -> Sums {
    Value left = conjugates_a ? conjugate(pair[0]) : pair[0];
    double a_re = real_part(left), a_im = imaginary_part(left);
    double b_re = real_part(pair[1]), b_im = imaginary_part(pair[1]);
    if (!VALUE_IS_COMPLEX) return {a_re * b_re, 0, 0};
    return {a_re * b_re - a_im * b_im, a_re * b_im + a_im * b_re, 0};
  });
}

KERNEL sum_squares(i64 length, u32 span, Value const* x, Sums* group_sums) {
  auto load = [&](i64 i) { return x[i]; };
  reduce(length, span, group_sums, load, [](Value value) -> Sums {
    Magnitude size(value);
    double square = size.scaled_square(), scale = size.scale();
    return {scale > 1 ? square : 0, scale == 1 ? square : 0, scale < 1 ? square : 0};
  });
}

FN Sums total_of(Sums const* group_sums, u32 groups) {
  return sum_over(groups, [&](u32 i) { return group_sums[i]; });
}

KERNEL finish_dot(Sums const* group_sums, u32 groups, double* re_im) {
  Sums total = total_of(group_sums, groups);
  if (thread() == 0) re_im[0] = total.first, re_im[1] = total.second;
}

// The largest class that has elements sets the scale. The one below it may still add to it.
KERNEL finish_norm(Sums const* group_sums, u32 groups, double* norm) {
  auto [small, middling, large] = total_of(group_sums, groups);
  if (thread() != 0) return;
  if (large != 0 && small == small) {
    *norm = sqrt(large + middling * SCALE_DOWN * SCALE_DOWN) * SCALE_UP;
  } else if (middling != 0) {
    *norm = sqrt(middling + small * SCALE_DOWN * SCALE_DOWN);
  } else {
    *norm = sqrt(small) * SCALE_DOWN;
  }
}
