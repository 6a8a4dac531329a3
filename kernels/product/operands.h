// The dense side of y = alpha * A * x + beta * y.
#pragma once
#include "primitives/arithmetic.h"
#include "product/cuts.h"

// Some columns of x and y, which are row-major. Vectors have one.
struct Operands {
  Value const* x;
  Value* y;
  u32 x_rows, y_rows, cols;
  u32 x_stride, y_stride;  // from one row to the next
  bool only_adds;          // beta is 1, so rows with no entries may stay untouched
  // Where `z` is set, the product is a smoother's step: y = alpha * A * x + beta * z + gamma * x.
  // The matrix is then square, and the operands are vectors.
  Value const* z;
  Real gamma;

  // The same, with what is known of vectors as constants.
  METHOD Operands as_vectors() const {
    return {x, y, x_rows, y_rows, 1, 1, 1, only_adds, z, gamma};
  }

  // Writes an element of y, given the whole sum of its row.
  METHOD void finish(Update update, Value sum, Value* element) const {
    if (!z) return update.apply(sum, element);
    u32 row = element - y;
    *element = update.of(sum, z + row) + scaled(from_real(gamma), x[row]);
  }
};

// The sums of the parts of split rows, not yet scaled. Each span has two sets, for the row that
// ends in it and for the row that goes on, with a sum for each row of a block and each column.
struct Carries {
  Value* sums;
  u32 cols;

  METHOD Value* of(u32 span, bool goes_on, u32 block_rows, u32 i) const {
    return sums + ((2 * i64(span) + goes_on) * block_rows + i) * cols;
  }
};

// Where the sums of a span's lines go: into y, or for a split row, into the carries.
struct Outlet {
  Span span;
  Operands dense;
  Update update;
  Carries carries;

  // Calls `carry(target)` or `finish(target)` for the line's element in column `col`, if it needs
  // writing.
  template <class Carry, class Finish>
  METHOD void route(Span::Line line, u32 col, Carry carry, Finish finish) const {
    u32 block_rows = span.tiling.block.rows, i = span.first_row_in_block + line.i;
    u32 row = line.block_row * block_rows + i;
    if ((span.tiling.patches_down > 1 && i >= block_rows) || row >= dense.y_rows) return;
    bool goes_on = line.block_row == span.to.row;
    if (goes_on || (line.block_row == span.from.row && span.from.splits_row())) {
      carry(carries.of(span.index, goes_on, block_rows, i) + col);
    } else if (line.blocks > 0 || !dense.only_adds) {
      finish(dense.y + i64(row) * dense.y_stride + col);
    }
  }

  // Calls `write(update, target)` in either case.
  template <class Write>
  METHOD void put_with(Span::Line line, u32 col, Write write) const {
    route(
        line, col, [&](Value* carry) { write(Update{from_real(1), Value{}}, carry); },
        [&](Value* y) { write(update, y); });
  }

  // For a vector.
  METHOD void operator()(Span::Line line, Value sum) const {
    route(
        line, 0, [&](Value* carry) { *carry = sum; },
        [&](Value* y) { dense.finish(update, sum, y); });
  }
};
