// The entries of A and B as one *merged* sequence: by row, then by column, and A's before B's.
#pragma once
#include "primitives/marks.h"

struct Merged {
  Pattern a, b;

  METHOD i64 length() const { return a.entries + b.entries; }
  METHOD i64 start(u32 row) const { return i64(a.offsets[row]) + b.offsets[row]; }
};
