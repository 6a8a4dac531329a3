// Sums of scaled rows of a row-major x, which is what a product with a dense matrix consists of.
#pragma once
#include "product/operands.h"

// A team of threads lies across the columns, and each thread reads RUN neighbours at once, from
// each of BATCH rows.
template <u32 RUN, u32 BATCH = 4>
struct Teams {
  struct VECTOR_ALIGNED(RUN > 1 ? 16 : sizeof(Value)) Run : Array<Value, RUN> {};
  u32 size, count, index, member;

  METHOD explicit Teams(u32 cols) : size(1) {
    while (size < least(GROUP, 32u) && size * RUN < cols) size *= 2;
    count = GROUP / size, index = thread() / size, member = thread() % size;
  }

  // The sum of terms first, first + step, ... below `end`, times x's columns from `col` on.
  // A term whose column is past the rows of x is padding.
  template <bool HAS_PADDING, class TermAt>
  METHOD static Run combine(Operands dense, u32 col, u32 first, u32 step, u32 end, TermAt term_at) {
    constexpr u32 HELD = in_flight(BATCH);
    Value const* x = as_base(dense.x + col);
    Run sum = {};
    // Adds those of the next HELD terms for which `exists(k)`.
    auto add_batch = [&](auto exists) {
      Value a[HELD] = {};
      Run rows[HELD] = {};
      UNROLL for (u32 k = 0; k < HELD; k++) {
        Entry term = exists(k) ? term_at(first + k * step) : Entry{};
        if (!exists(k) || (HAS_PADDING && term.col >= dense.x_rows)) continue;
        a[k] = term.value,
        rows[k] = *reinterpret_cast<Run const*>(x + u64(term.col) * dense.x_stride);
      }
      UNROLL for (u32 k = 0; k < HELD; k++) {
        UNROLL for (u32 j = 0; j < RUN; j++) sum[j] = multiply_add(a[k], rows[k][j], sum[j]);
      }
    };
    UNROLL_BY(1) for (; first + (HELD - 1) * step < end; first += HELD * step) {
      add_batch([](u32) { return true; });
    }
    if (first < end) add_batch([&](u32 k) { return k < HELD - 1 && first + k * step < end; });
    return sum;
  }

  METHOD static void apply(Update update, Run sum, Value* y) {
    UNROLL for (u32 j = 0; j < RUN; j++) sum[j] = update.of(sum[j], y + j);
    *reinterpret_cast<Run*>(y) = sum;
  }
};

constexpr u32 WIDEST_RUN = 32 / sizeof(Value);

// Calls `body` with the widest teams whose reads are aligned.
template <u32 RUN = WIDEST_RUN, u32 BATCH = 4, class Body>
FN void with_teams(Operands dense, Body body) {
  if (dense.x_stride % RUN == 0) {
    body(Teams<RUN, BATCH>(dense.cols));
  } else {
    body(Teams<1, BATCH>(dense.cols));
  }
}

// Neighbouring groups take the same part of the matrix, and at most so many columns each.
EXPORTED constexpr u32 GROUP_COLS = 256;

struct OwnColumns {
  Operands dense;
  u32 first_col;
  u32 group;  // among those that take these columns
};

FN OwnColumns own_columns(Operands dense) {
  if (dense.cols <= GROUP_COLS) return {dense, 0, group_index()};
  u32 parts = (dense.cols + GROUP_COLS - 1) / GROUP_COLS,
      first = group_index() % parts * GROUP_COLS;
  dense.x += first, dense.y += first, dense.cols = least(GROUP_COLS, dense.cols - first);
  return {dense, first, group_index() / parts};
}
