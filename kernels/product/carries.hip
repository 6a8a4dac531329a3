// Finishes the rows of a product that more than one group worked on.
#define REGISTERS ROOMY
#include "primitives/sums.h"
#include "product/operands.h"

// Groups split the spans * block_rows * cols carries that go on. The first of each split row
// collects the others, so alpha and beta meet only the whole sum.
KERNEL add_carries(Cut const* cuts, u32 spans, u32 block_rows, Carries carries, Operands dense,
                   Update update) {
  i64 width = i64(block_rows) * dense.cols;
  Tile own = tile_of(spans * width, group_index(), GROUP_THREADS);
  add_up_any(own.count, [&](u32 k) {
    i64 carry = own.first + k;
    u32 span = width == 1 ? carry : carry / width;
    u32 i = width == 1 ? 0 : (carry - span * width) / dense.cols;
    u32 col = carry - span * width - i64(i) * dense.cols;
    Cut cut = cuts[span + 1];
    u32 row = cut.row * block_rows + i, row_cuts = row < dense.y_rows ? cut.row_cuts() : 0;
    return sum_of(
        row_cuts > 0 ? row_cuts + 1 : 0,
        [=](u32 n) { return widened(carries.of(span + n, n < row_cuts, block_rows, i)[col]); },
        [=](Total sum) {
          if (row_cuts > 0)
            dense.finish(update, rounded(sum), dense.y + i64(row) * dense.y_stride + col);
        });
  });
}
