// A sum or a solver's scalar: double precision, whatever the vectors hold.
#pragma once
#include "primitives/arithmetic.h"

// With no overflow on the way, and alike on every device.
FN double hypotenuse(double a, double b) {
  double larger = fabs(a) < fabs(b) ? fabs(b) : fabs(a),
         ratio = (fabs(a) < fabs(b) ? a : b) / larger;
  return a == 0 && b == 0 ? 0 : larger * sqrt(1 + ratio * ratio);
}

struct Number {
  double re, im;  // the second is 0 for real vectors

  METHOD Value value() const { return from_parts(re, im); }
  METHOD Number conjugate() const { return {re, -im}; }
  METHOD double modulus() const { return VALUE_IS_COMPLEX ? hypotenuse(re, im) : fabs(re); }
};

FN Number operator+(Number a, Number b) {
  return {a.re + b.re, VALUE_IS_COMPLEX ? a.im + b.im : 0};
}
FN Number operator-(Number a) { return {-a.re, -a.im}; }
FN Number operator*(Number a, double b) { return {a.re * b, VALUE_IS_COMPLEX ? a.im * b : 0}; }
FN Number operator/(Number a, double b) { return {a.re / b, VALUE_IS_COMPLEX ? a.im / b : 0}; }
FN Number operator*(Number a, Number b) {
  if (!VALUE_IS_COMPLEX) return {a.re * b.re, 0};
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
FN Number operator/(Number a, Number b) {
  if (!VALUE_IS_COMPLEX) return a / b.re;
  return a * (b.conjugate() / b.modulus()) / b.modulus();
}

// One term of an inner product: conj(a) * b.
FN Number inner(Value a, Value b) {
  return Number{real_part(a), -imaginary_part(a)} * Number{real_part(b), imaginary_part(b)};
}

FN bool is_finite(double a) { return a - a == 0; }

FN Value times(double a, Value x) { return scaled(from_real(a), x); }
FN Value add_scaled(double a, Value x, Value y) { return times(a, x) + y; }

// The relative spacing of the vectors' values.
constexpr double EPSILON = sizeof(Real) == 4 ? 0x1p-23 : 0x1p-52;
