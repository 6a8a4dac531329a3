// The passes that belong to no one method.
#define GROUP_THREADS 256
#define REGISTERS (VALUE_IS_COMPLEX ? ROOMIEST : HALF_THE_THREADS)
#include "solve/pass.h"

// For one group. The scalars are zeros.
KERNEL begin(Control control, u64* scalars) {
  if (thread() == 0) *reinterpret_cast<Control*>(scalars) = control;
}

// Leaves (a, a) and (a, b), and does not touch the scalars.
KERNEL inner_products(Pass pass, Value const* a, Value const* b) {
  pass.sweep(
      true, [&](i64 i) { return Values<2>{{a[i], b[i]}}; },
      [&](i64, Values<2> at) { return Sums{inner(at[0], at[0]), inner(at[0], at[1])}; });
}
