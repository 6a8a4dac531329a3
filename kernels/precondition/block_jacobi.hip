// Inverting the blocks on the diagonal, and multiplying by them. Element j of row i of the inverses
// is at j * rows + i, so neighbouring threads read neighbouring values.
//
// A group inverts some whole blocks side by side in shared memory, by Gauss-Jordan elimination with
// partial pivoting. Each block has a thread to each of its rows, or in one phase, its columns.
#define REGISTERS (VALUE_BYTES < 16 ? HALF_THE_THREADS : ROOMY)
#include "primitives/magnitude.h"
#include "primitives/pattern.h"

EXPORTED constexpr u32 LARGEST_BLOCK = 32, STAGED_VALUES = 2048;

// The last block may be cut short.
struct Blocks {
  Divisor size;
  u32 rows;

  METHOD u32 size_at(u32 first) const { return least<u32>(size, rows - first); }
};

// `group_rows` is whole blocks: at most GROUP_THREADS rows, and STAGED_VALUES elements. Each row
// gets the pivot of its step.
KERNEL invert_blocks(Pattern pattern, Value const* values, Divisor size, u32 group_rows,
                     Value* inverses, Value* pivots) {
  using Stage = Array<Value, STAGED_VALUES>;
  using Swaps = Array<u32, GROUP_THREADS>;
  SHARED(Stage, stage);
  SHARED(Swaps, swaps);
  Tile tile = tile_of(pattern.rows, group_index(), group_rows);
  Blocks blocks = {size, tile.count};
  auto at = [&](u32 row, u32 j) -> Value& { return stage[j * group_rows + row]; };
  auto exchange = [](Value& a, Value& b) {
    Value old = a;
    a = b, b = old;
  };
  // Calls `body(row, top, side)` for each row whose block has that `step`.
  auto for_each_row = [&](u32 step, auto body) {
    for_each(tile.count, [&](u32 row) {
      u32 top = size.round_down(row), side = blocks.size_at(top);
      if (step < side) body(row, top, side);
    });
    barrier();
  };

  for_each_row(0, [&](u32 row, u32 top, u32 side) {
    for (u32 j = 0; j < side; j++) at(row, j) = {};
    Row own = pattern.row(tile.first + row);
    u32 left = tile.first + top;
    for (u32 k = own.find(left); k < own.length && own.indices[k] < left + side; k++) {
      at(row, own.indices[k] - left) = values[own.start + k];
    }
  });
  for (u32 step = 0; step < size; step++) {
    for_each_row(step, [&](u32 row, u32 top, u32 side) {
      if (row != top + step) return;
      u32 best = row;
      for (u32 other = row + 1; other < top + side; other++) {
        if (modulus_key(at(other, step)) > modulus_key(at(best, step))) best = other;
      }
      swaps[row] = best, pivots[tile.first + row] = at(best, step);
    });
    // The pivot's column gives way to that of the inverse, which starts as the identity's.
    for_each_row(step, [&](u32 row, u32 top, u32) {
      u32 j = row - top, pivot_row = top + step;
      exchange(at(pivot_row, j), at(swaps[pivot_row], j));
      Value& own = at(pivot_row, j);
      own = (j == step ? from_real(1) : own) / pivots[tile.first + pivot_row];
    });
    for_each_row(step, [&](u32 row, u32 top, u32 side) {
      if (row == top + step) return;
      Value factor = -at(row, step);
      at(row, step) = {};
      for (u32 j = 0; j < side; j++)
        at(row, j) = multiply_add(factor, at(top + step, j), at(row, j));
    });
  }
  // Swapping rows of a block swaps columns of its inverse, in the opposite order.
  for_each_row(0, [&](u32 row, u32 top, u32 side) {
    for (u32 j = side; j-- > 0;) exchange(at(row, j), at(row, swaps[top + j] - top));
    for (u32 j = 0; j < side; j++) inverses[i64(j) * pattern.rows + tile.first + row] = at(row, j);
  });
}

KERNEL multiply_blocks(Blocks blocks, Value const* inverses, Value const* x, Value* y) {
  constexpr u32 HELD = in_flight(4);
  Tile tile = tile_of(blocks.rows, group_index(), GROUP_THREADS);
  for_each(tile.count, [&](u32 k) {
    u32 row = tile.first + k, top = blocks.size.round_down(row), side = blocks.size_at(top);
    Value sum = {};
    UNROLL_BY(1) for (u32 first = 0; first < side; first += HELD) {
      Value factors[HELD] = {}, terms[HELD] = {};
      UNROLL for (u32 k = 0, j = first; k < HELD; k++, j++) {
        if (j < side) factors[k] = inverses[i64(j) * blocks.rows + row], terms[k] = x[top + j];
      }
      UNROLL for (u32 k = 0; k < HELD; k++) sum = multiply_add(factors[k], terms[k], sum);
    }
    y[row] = sum;
  });
}
