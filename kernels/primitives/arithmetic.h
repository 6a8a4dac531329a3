// The value of kernels that compute. They are compiled once per type.
#pragma once
#include "primitives/basics.h"

#if VALUE_BYTES == (VALUE_IS_COMPLEX ? 8 : 4)
using Real = float;
#else
using Real = double;
#endif

#if VALUE_IS_COMPLEX

struct VECTOR_ALIGNED(VALUE_BYTES) Value {
  Real re, im;
};

FN Value from_real(Real a) { return {a, 0}; }
FN Real real_part(Value a) { return a.re; }
FN Real imaginary_part(Value a) { return a.im; }
FN Value conjugate(Value a) { return {a.re, -a.im}; }
FN Value operator-(Value a) { return {-a.re, -a.im}; }
FN Value operator+(Value a, Value b) { return {a.re + b.re, a.im + b.im}; }
FN Value operator*(Value a, Value b) {
  return {multiply_add(a.re, b.re, -a.im * b.im), multiply_add(a.re, b.im, a.im * b.re)};
}
FN Value multiply_add(Value a, Value b, Value c) {
  return {multiply_add(a.re, b.re, multiply_add(-a.im, b.im, c.re)),
          multiply_add(a.re, b.im, multiply_add(a.im, b.re, c.im))};
}

// `factor * a`. A real factor scales each part, so that 1 leaves an infinity as it is.
FN Value scaled(Value factor, Value a) {
  return factor.im == 0 ? Value{factor.re * a.re, factor.re * a.im} : factor * a;
}

// Smith's division, which scales by the larger part of `b`, and so does not square it.
FN Value operator/(Value a, Value b) {
  if (b.im == 0) return {a.re / b.re, a.im / b.re};
  if (fabs(b.re) < fabs(b.im)) a = {a.im, -a.re}, b = {b.im, -b.re};
  Real ratio = b.im / b.re, size = b.re + b.im * ratio;
  return {(a.re + a.im * ratio) / size, (a.im - a.re * ratio) / size};
}

// A long sum, in double precision whatever the type.
struct Total {
  double re, im;
  METHOD Total operator+(Total b) const { return {re + b.re, im + b.im}; }
};
FN Total widened(Value a) { return {a.re, a.im}; }
FN Value rounded(Total a) { return {Real(a.re), Real(a.im)}; }
FN Value from_parts(double re, double im) { return {Real(re), Real(im)}; }

#else

using Value = Real;
using Total = double;

FN Total widened(Value a) { return a; }
FN Value rounded(Total a) { return a; }
FN Value from_parts(double re, double) { return re; }
FN Value from_real(Real a) { return a; }
FN Real real_part(Value a) { return a; }
FN Real imaginary_part(Value) { return 0; }
FN Value conjugate(Value a) { return a; }
FN Value scaled(Value factor, Value a) { return factor * a; }

#endif

using Entry = EntryOf<Value>;

FN bool is_zero(Value a) { return real_part(a) == 0 && imaginary_part(a) == 0; }

FN bool is_nan(Value a) {
  return real_part(a) != real_part(a) || imaginary_part(a) != imaginary_part(a);
}

// y = alpha * sum + beta * y. With beta = 0, y is not read.
struct Update {
  Value alpha, beta;

  METHOD Value of(Value sum, Value const* y) const {
    return is_zero(beta) ? scaled(alpha, sum) : scaled(alpha, sum) + scaled(beta, *y);
  }
  METHOD void apply(Value sum, Value* y) const { *y = of(sum, y); }
};
