// Finishes a product with ELL whose rows were shared out. Too few rows cannot fill a GPU, and a
// very long one is too much for one sum. So a row's slots are dealt in turn to several *slices*,
// each of which leaves a matrix of *shares* with the shape of y.
#define REGISTERS ROOMY
#include "primitives/sums.h"
#include "product/operands.h"

// A group takes so few elements of y that each gets a team.
EXPORTED constexpr u32 GROUP_ELEMENTS = 16;

KERNEL add_slices(Value const* shares, u32 slices, Operands dense, Update update) {
  i64 elements = i64(dense.y_rows) * dense.cols;
  Tile own = tile_of(elements, group_index(), GROUP_ELEMENTS);
  add_up(own.count, [&](u32 i) {
    i64 element = own.first + i;
    Value* y = dense.y + element / dense.cols * dense.y_stride + element % dense.cols;
    return sum_of(
        slices, [=](u32 slice) { return widened(shares[slice * elements + element]); },
        [=](Total sum) { dense.finish(update, rounded(sum), y); });
  });
}
