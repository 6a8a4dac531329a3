// Sums of scaled rows of a row-major x, which is what a product with a dense matrix consists of.
#pragma once
#include "product.h"

// An entry of the sparse matrix. One with `col` at or past the rows of x is padding.
struct Term {
  u32 col;
  Value value;
};

// A team of threads lies across the columns, and each thread reads RUN neighbours at once.
template <u32 RUN>
struct Teams {
  using Run = Packed<Value, RUN>;
  u32 size, count, index, member;

  METHOD explicit Teams(u32 cols) : size(1) {
    while (size < least(GROUP, 32u) && size * RUN < cols) size *= 2;
    count = GROUP / size, index = thread() / size, member = thread() % size;
  }

  // The sum of terms first, first + step, ... below `end`, times x's columns from `col` on.
  template <class TermAt>
  METHOD static Run combine(Operands dense, u32 col, u32 first, u32 step, u32 end, TermAt term_at) {
    constexpr u32 HELD = WAVE == 1 ? 1 : 4;
    Run sum = {};
    UNROLL_BY(1) for (; first < end; first += HELD * step) {
      Value a[HELD];
      Run x[HELD];
      UNROLL for (u32 k = 0; k < HELD; k++) {
        Term term = term_at(least(first + k * step, end - 1));
        bool counts = first + k * step < end && term.col < dense.x_rows;
        a[k] = counts ? term.value : Value{};
        x[k] = counts ? *reinterpret_cast<Run const*>(dense.x + i64(term.col) * dense.cols + col)
                      : Run{};
      }
      UNROLL for (u32 k = 0; k < HELD; k++) {
        UNROLL for (u32 j = 0; j < RUN; j++) sum[j] = multiply_add(a[k], x[k][j], sum[j]);
      }
    }
    return sum;
  }
};

// Calls `body` with the widest teams whose reads are aligned.
template <class Body>
FN void with_teams(u32 cols, Body body) {
  constexpr u32 WIDEST = (WAVE == 1 ? 32 : 16) / sizeof(Value);
  if (cols % WIDEST == 0) {
    body(Teams<WIDEST>(cols));
  } else {
    body(Teams<1>(cols));
  }
}
