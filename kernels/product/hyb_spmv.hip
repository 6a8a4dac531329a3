// A product of both parts of HYB with a vector, for a narrow ELL part. The thread that has the sum
// of a row's tail adds its slots, so y is written once.
//
// The budget is that of CSR in spmv.hip, with room for the slots.
#define REGISTERS                                         \
  (!IS_SPECIALISED || VALUE_BYTES == 16 ? ROOMIEST        \
   : VALUE_IS_COMPLEX                   ? NINE_SIXTEENTHS \
                                        : FIVE_EIGHTHS)
#include "product/ell_row.h"
#include "product/span_product.h"

HOT_KERNEL hyb_spmv(Ell ell, Known<u32> given_width, Stored const* ell_values, Pattern tail,
                    Stored const* values, Cut const* cuts, Operands dense, Update update,
                    Value* carries) {
  SHARED(StripSums, sums);
  ell.width = known(given_width), dense.only_adds = false;
  Span span(csr_tiling(), cuts);
  Outlet outlet = {span, dense.as_vectors(), update, {carries, 1}};
  auto finish = [&](Span::Line line, Value sum) {
    bool ends_here = line.block_row != span.to.row;
    if (ends_here) sum = sum + row_product<false>(ell, ell_values, dense.x, line.block_row, 0, 1);
    outlet(line, sum);
  };
  multiply_entries(span, tail.offsets, stored_cols(span, tail), values, dense.x, finish, sums);
}
