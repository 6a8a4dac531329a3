// The value of kernels that only move values. They are compiled once per size, not per type.
// `Value{}` is +0 in every type.
#pragma once
#include "primitives/basics.h"

#if VALUE_BYTES == 4
using Value = u32;
#elif VALUE_BYTES == 8
using Value = u64;
#else
struct VECTOR_ALIGNED(16) Value {
  u64 low, high;
};
#endif

using Entry = EntryOf<Value>;
