// The dense side of y = alpha * A * x + beta * y.
#pragma once
#include "arithmetic.h"
#include "cuts.h"

// x and y are row-major. Vectors have one column.
struct Operands {
  Value const* x;
  Value* y;
  u32 x_rows, y_rows, cols;
  u32 only_adds;  // beta is 1, so rows with no entries may stay untouched
};

// Where the sums of a span's lines go: into y, or for a row that goes on, into the carries, which
// are indexed by span, row of the block and column.
struct Outlet {
  Span span;
  Operands dense;
  Update update;
  Value* carries;

  // Calls `finish(update, target)` for the line's element in column `col`, if it needs writing.
  template <class Finish>
  METHOD void put_with(Span::Line line, u32 col, Finish finish) const {
    u32 block_rows = span.tiling.block.rows, i = span.first_row_in_block + line.i;
    u32 row = line.block_row * block_rows + i;
    if ((span.tiling.patches_down > 1 && i >= block_rows) || row >= dense.y_rows) return;
    if (line.block_row == span.to.row) {
      finish(Update{from_real(1), Value{}},
             carries + (i64(span.index) * block_rows + i) * dense.cols + col);
    } else if (line.blocks > 0 || !dense.only_adds) {
      finish(update, dense.y + i64(row) * dense.cols + col);
    }
  }

  METHOD void put(Span::Line line, u32 col, Value sum) const {
    put_with(line, col, [&](Update how, Value* target) { how.apply(sum, target); });
  }

  // For a vector.
  METHOD void operator()(Span::Line line, Value sum) const { put(line, 0, sum); }
};
