// Finishes the rows of a product that more than one group worked on.
#include "primitives/sums.h"
#include "product.h"

// Each span has `width` carries, one per element of y in its last block row. The first span that
// splits a block row sums those of all that do. Groups split the spans * width carries.
KERNEL add_carries(Cut const* cuts, u32 spans, i64 width, Value const* carries, Operands dense,
                   Update update) {
  Tile own = tile_of(spans * width, group_index(), GROUP_THREADS);
  add_up(own.count, [&](u32 i) {
    i64 carry = own.first + i;
    u32 span = width == 1 ? carry : carry / width;
    Cut cut = cuts[span + 1];
    i64 element = cut.row * width + (carry - span * width);
    bool is_first = cut.row_cuts() > 0 && element < i64(dense.y_rows) * dense.cols;
    return sum_of(
        is_first ? cut.row_cuts() : 0, [=](u32 k) { return carries[carry + k * width]; },
        [=](Value sum) {
          if (is_first) dense.y[element] = dense.y[element] + scaled(update.alpha, sum);
        });
  });
}
