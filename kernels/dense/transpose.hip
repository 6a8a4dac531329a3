// The transpose of a dense matrix, through shared memory so that reads and writes are both runs.
#include "primitives/group.h"
#include "primitives/value.h"

// A group takes a rectangle of TILE elements, with `height` rows: a square, unless the matrix is
// thinner than that. Both matrices are row-major.
KERNEL transpose_dense(Value const* from, u32 rows, u32 cols, Divisor height, Divisor width,
                       Value* to) {
  using Rectangle = Array<Value, TILE + TILE / 2>;
  SHARED(Rectangle, rectangle);
  // An odd pitch puts the elements of one column in different banks.
  u32 pitch = width | 1, across = (cols + width - 1) / width;
  i64 top = group_index() / across * height, left = group_index() % across * width;
  for_each(TILE, [&](u32 t) {
    u32 i = width.quotient(t), j = width.remainder(t);
    if (top + i < rows && left + j < cols)
      rectangle[i * pitch + j] = from[(top + i) * cols + left + j];
  });
  barrier();
  for_each(TILE, [&](u32 t) {
    u32 j = height.quotient(t), i = height.remainder(t);
    if (top + i < rows && left + j < cols)
      to[(left + j) * rows + top + i] = rectangle[i * pitch + j];
  });
}
