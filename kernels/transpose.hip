// The transpose of a dense matrix, through shared memory so that reads and writes are both runs.
#include "primitives/group.h"
#include "value.h"

constexpr u32 SIDE = 32;

// A group takes one square of SIDE x SIDE. Both matrices are row-major.
KERNEL transpose_dense(Value const* from, u32 rows, u32 cols, Value* to) {
  // The extra column puts the elements of one column in different banks.
  using Square = Array<Array<Value, SIDE + 1>, SIDE>;
  SHARED(Square, square);
  u32 across = (cols + SIDE - 1) / SIDE;
  i64 top = group_index() / across * SIDE, left = group_index() % across * SIDE;
  for_each(SIDE * SIDE, [&](u32 t) {
    u32 i = t / SIDE, j = t % SIDE;
    if (top + i < rows && left + j < cols) square[i][j] = from[(top + i) * cols + left + j];
  });
  barrier();
  for_each(SIDE * SIDE, [&](u32 t) {
    u32 j = t / SIDE, i = t % SIDE;
    if (top + i < rows && left + j < cols) to[(left + j) * rows + top + i] = square[i][j];
  });
}
