// Setting each element of y from the same element of x, and perhaps of another array. A null x
// stands for y itself.
#define REGISTERS (VALUE_BYTES < 16 ? HALF_THE_THREADS : ROOMY)
#include "dense/assign.h"
#include "primitives/magnitude.h"

// `factor * times / over`, where the device holds the last two. Each of them may be null.
struct Coefficient {
  double re, im;  // of the factor
  Value const* times;
  Value const* over;

  METHOD Value value() const {
    Value factor = from_parts(re, im);
    if (times) factor = scaled(factor, *times);
    return over ? factor / *over : factor;
  }
};

template <class Function>
FN void map(i64 length, Value const* x, Value* y, Function function) {
  x = x ? x : y;
  assign(length, y, [&](i64 i) { return function(x[i], i); });
}

KERNEL fill(i64 length, Value value, Value* y) {
  assign(length, y, [&](i64) { return value; });
}

KERNEL scale(i64 length, Value const* x, Coefficient given, Value* y) {
  map(length, x, y, [factor = given.value()](Value a, i64) { return scaled(factor, a); });
}

KERNEL divide(i64 length, Value const* x, Value divisor, Value* y) {
  map(length, x, y, [&](Value a, i64) { return a / divisor; });
}

KERNEL shift(i64 length, Value const* x, Value term, Value* y) {
  map(length, x, y, [&](Value a, i64) { return a + term; });
}

KERNEL conjugate_all(i64 length, Value const* x, Value* y) {
  map(length, x, y, [](Value a, i64) { return conjugate(a); });
}

KERNEL invert(i64 length, Value const* x, Value* y) {
  map(length, x, y, [](Value a, i64) { return from_real(1) / a; });
}

KERNEL take_moduli(i64 length, Value const* x, Value* y) {
  map(length, x, y, [](Value a, i64) { return from_real(modulus(a)); });
}

// The root of a complex number has no negative real part, and keeps the sign of the imaginary one.
FN Value square_root(Value a) {
  double re = real_part(a), im = imaginary_part(a);
  if (!VALUE_IS_COMPLEX) return from_real(sqrt(re));
  double larger = sqrt(fabs(re) / 2 + modulus(a) / 2),
         smaller = larger == 0 ? 0 : fabs(im) / (2 * larger);
  double sign = im < 0 || 1 / im < 0 ? -1 : 1;
  return re < 0 ? from_parts(smaller, sign * larger) : from_parts(larger, sign * smaller);
}

KERNEL take_roots(i64 length, Value const* x, Value* y) {
  map(length, x, y, [](Value a, i64) { return square_root(a); });
}

KERNEL multiply_elements(i64 length, Value const* x, Value const* other, Value* y) {
  map(length, x, y, [&](Value a, i64 i) { return a * other[i]; });
}

KERNEL divide_elements(i64 length, Value const* x, Value const* other, Value* y) {
  map(length, x, y, [&](Value a, i64 i) { return a / other[i]; });
}

// These two are for real values.
KERNEL take_signs(i64 length, Value const* x, Value* y) {
  map(length, x, y, [](Value a, i64) {
    return is_nan(a) ? a : from_real(real_part(a) < 0 || 1 / real_part(a) < 0 ? -1 : 1);
  });
}

KERNEL take_extremes(i64 length, Value const* x, Value const* other, bool takes_larger, Value* y) {
  map(length, x, y, [&](Value a, i64 i) {
    Value b = other[i];
    return is_nan(b) || (!is_nan(a) && (real_part(a) < real_part(b)) == takes_larger) ? b : a;
  });
}

// y = alpha * other + beta * x. As in BLAS, a term whose coefficient is 0 is not read.
KERNEL axpby(i64 length, Coefficient alpha, Value const* other, Coefficient beta, Value const* x,
             Value* y) {
  Update update = {alpha.value(), beta.value()};
  x = x ? x : y;
  if (!is_zero(update.alpha))
    return assign(length, y, [&](i64 i) { return update.of(other[i], x + i); });
  assign(length, y,
         [&](i64 i) { return is_zero(update.beta) ? Value{} : scaled(update.beta, x[i]); });
}
