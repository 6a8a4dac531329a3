// The size of a value, alike on every device. The vendors' `hypot` functions round differently, so
// this scales by a power of two and adds the squares itself.
#pragma once
#include "primitives/arithmetic.h"

// The square of a double between SMALL and LARGE is normal, and so is any sum of such squares.
constexpr double SMALL = 0x1p-450, LARGE = 0x1p450, SCALE_UP = 0x1p600, SCALE_DOWN = 0x1p-600;

struct Magnitude {
  double re, im;

  METHOD explicit Magnitude(Value a) : re(fabs(real_part(a))), im(fabs(imaginary_part(a))) {}

  METHOD bool is_nan() const { return re != re || im != im; }
  METHOD double larger_part() const { return most(re, im); }
  METHOD double scale() const {
    return larger_part() > LARGE ? SCALE_DOWN : larger_part() < SMALL ? SCALE_UP : 1;
  }
  METHOD double scaled_square() const {
    double x = re * scale(), y = im * scale();
    return x * x + y * y;
  }
};

// Whether |a| > tolerance, or `a` holds a NaN.
FN bool is_above(Value a, double tolerance) {
  if constexpr (!VALUE_IS_COMPLEX) return !(fabs(real_part(a)) <= Real(tolerance));
  Magnitude size(a);
  double limit = tolerance * size.scale();
  return size.is_nan() || size.larger_part() > tolerance || size.scaled_square() > limit * limit;
}

FN double modulus(Value a) {
  Magnitude size(a);
  return VALUE_IS_COMPLEX ? sqrt(size.scaled_square()) / size.scale() : size.re;
}

// An integer that orders values by modulus, with NaN last.
FN u64 modulus_key(Value a) {
  double size = modulus(a);
  u64 key;
  memcpy(&key, &size, sizeof(key));
  return size != size ? low_bits<u64>(63) : key;
}

// A sum of squares, apart for small, middling and large elements, each scaled so that it can
// neither overflow nor vanish.
struct Squares {
  double small, middling, large;

  METHOD Squares operator+(Squares b) const {
    return {small + b.small, middling + b.middling, large + b.large};
  }

  // The largest class that has elements sets the scale. The one below it may still add to it.
  METHOD double root() const {
    if (large != 0 && small == small)
      return sqrt(large + middling * SCALE_DOWN * SCALE_DOWN) * SCALE_UP;
    if (middling != 0) return sqrt(middling + small * SCALE_DOWN * SCALE_DOWN);
    return sqrt(small) * SCALE_DOWN;
  }
};

FN Squares square_of(Value a) {
  Magnitude size(a);
  double square = size.scaled_square(), scale = size.scale();
  return {scale > 1 ? square : 0, scale == 1 ? square : 0, scale < 1 ? square : 0};
}
