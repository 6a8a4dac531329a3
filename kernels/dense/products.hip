// Products of row-major dense matrices that are tall and thin, or short and wide. Each leaves
// shares for fold.hip.
#define REGISTERS (VALUE_BYTES == 16 ? UNBOUNDED : ROOMIEST)
#include "primitives/arithmetic.h"
#include "primitives/sums.h"

// A * x. A slice is `slice_cols` neighbouring columns, and a group takes `group_sums` of the
// rows * slices sums, so that each gets a team that suits its length.
KERNEL multiply_vector(Value const* a, u32 rows, u32 cols, Value const* x, u32 slices,
                       u32 slice_cols, u32 group_sums, Value* shares) {
  Tile own = tile_of(i64(rows) * slices, group_index(), group_sums);
  add_up(own.count, [&](u32 i) {
    i64 sum = own.first + i, row = slices == 1 ? sum : sum / slices, slice = sum - row * slices;
    Tile part = tile_of(cols, slice, slice_cols);
    Value const *left = a + row * cols + part.first, *right = x + part.first;
    return sum_of(
        part.count, [=](u32 k) { return left[k] * right[k]; },
        [=](Value total) { shares[slice * rows + row] = total; });
  });
}

// A thread keeps a square of sums in registers, which takes SIDE loads from each matrix for each
// row.
EXPORTED constexpr u32 SIDE = 4;

struct Tall {
  Value const* elements;
  u32 cols;

  METHOD u32 squares() const { return (cols + SIDE - 1) / SIDE; }
  METHOD Array<Value, SIDE> run(i64 row, u32 first_col) const {
    Array<Value, SIDE> held = {};
    UNROLL for (u32 k = 0; k < SIDE; k++) {
      if (first_col + k < cols) held[k] = elements[row * cols + first_col + k];
    }
    return held;
  }
};

// The adjoint of A, times B. The rows are dealt to the slices in turn, and a thread takes one
// square of one slice.
KERNEL multiply_adjoint(Tall a, Tall b, u32 rows, u32 slices, Value* shares) {
  i64 squares = i64(a.squares()) * b.squares();
  Tile own = tile_of(squares * slices, group_index(), GROUP_THREADS);
  for_each(own.count, [&](u32 t) {
    i64 slice = (own.first + t) / squares, square = (own.first + t) % squares;
    u32 top = square / b.squares() * SIDE, left = square % b.squares() * SIDE;
    Value sums[SIDE][SIDE] = {};
    UNROLL_BY(2) for (i64 row = slice; row < rows; row += slices) {
      Array<Value, SIDE> x = a.run(row, top), y = b.run(row, left);
      UNROLL for (u32 k = 0; k < SIDE * SIDE; k++) {
        sums[k / SIDE][k % SIDE] =
            multiply_add(conjugate(x[k / SIDE]), y[k % SIDE], sums[k / SIDE][k % SIDE]);
      }
    }
    UNROLL for (u32 k = 0; k < SIDE * SIDE; k++) {
      u32 i = top + k / SIDE, j = left + k % SIDE;
      if (i < a.cols && j < b.cols)
        shares[(slice * a.cols + i) * b.cols + j] = sums[k / SIDE][k % SIDE];
    }
  });
}
