// Changing every element of a vector.
#include "dense/assign.h"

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

KERNEL fill(i64 length, Value value, Value* y) {
  assign(length, y, [&](i64) { return value; });
}

KERNEL scale(i64 length, Coefficient given, Value* y) {
  Value factor = given.value();
  assign(length, y, [&](i64 i) { return scaled(factor, y[i]); });
}

KERNEL conjugate_all(i64 length, Value* y) {
  assign(length, y, [&](i64 i) { return conjugate(y[i]); });
}

// As in BLAS, a term whose coefficient is 0 is not read.
KERNEL axpby(i64 length, Coefficient alpha, Value const* x, Coefficient beta, Value* y) {
  Update update = {alpha.value(), beta.value()};
  if (!is_zero(update.alpha))
    return assign(length, y, [&](i64 i) { return update.of(x[i], y + i); });
  assign(length, y,
         [&](i64 i) { return is_zero(update.beta) ? Value{} : scaled(update.beta, y[i]); });
}

KERNEL multiply_elements(i64 length, Value const* a, Value const* b, Value* y) {
  assign(length, y, [&](i64 i) { return a[i] * b[i]; });
}
