// Which numbers a preconditioner may divide by.
#pragma once
#include "primitives/arithmetic.h"

// Infinity times 0 is NaN.
FN bool is_finite(Value a) { return real_part(a) * 0 == 0 && imaginary_part(a) * 0 == 0; }

FN Value inverse_of(Value pivot) { return from_real(1) / pivot; }

// The inverse of a tiny pivot overflows, which makes it as bad as 0.
FN bool is_bad_pivot(Value pivot) { return !is_finite(pivot) || !is_finite(inverse_of(pivot)); }
