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
    Cut from = cuts[span], to = cuts[span + 1];
    i64 element = to.row * width + (carry - span * width);
    bool is_first = to.splits_row && !(from.splits_row && from.row == to.row) &&
                    element < i64(dense.y_rows) * dense.cols;
    auto ends_in_row = [&](u32 later) { return cuts[later + 1].row == to.row; };
    return sum_of(
        is_first ? gallop(span + 1, spans, ends_in_row) - span : 0,
        [=](u32 k) { return carries[carry + k * width]; },
        [=](Value sum) {
          if (is_first) dense.y[element] = dense.y[element] + scaled(update.alpha, sum);
        });
  });
}
