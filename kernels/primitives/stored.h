// The value that a matrix stores. It is that of the vectors, or their single-precision twin, which
// takes half the bytes to read.
#pragma once
#include "primitives/arithmetic.h"

#if !STORES_SINGLES
using Stored = Value;
FN Value loaded(Stored a) { return a; }
FN Stored to_stored(Value a) { return a; }
#elif VALUE_IS_COMPLEX
struct VECTOR_ALIGNED(8) Stored {
  float re, im;
};
FN Value loaded(Stored a) { return {a.re, a.im}; }
FN Stored to_stored(Value a) { return {float(a.re), float(a.im)}; }
#else
using Stored = float;
FN Value loaded(Stored a) { return a; }
FN Stored to_stored(Value a) { return a; }
#endif
