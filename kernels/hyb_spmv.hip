// A product of both parts of HYB with a vector, for a narrow ELL part. The thread that has the sum
// of a row's tail adds its slots, so y is written once.
#if !defined(KNOWN_WORDS) || VALUE_BYTES == 16
#define REGISTERS 128
#else
#define REGISTERS (VALUE_IS_COMPLEX ? 56 : 40)
#endif
#include "ell_row.h"
#include "span_product.h"

KERNEL hyb_spmv(Ell ell, u32 given_width, Value const* ell_values, Pattern tail,
                Value const* values, Cut const* cuts, Operands dense, Update update,
                Value* carries) {
  SHARED(StripSums, sums);
  ell.width = known(given_width), dense.cols = 1, dense.only_adds = false;
  Span span(csr_tiling(), cuts);
  Outlet outlet = {span, dense, update, carries};
  auto finish = [&](Span::Line line, Value sum) {
    bool ends_here = line.block_row != span.to.row;
    if (ends_here) sum = sum + row_product<false>(ell, ell_values, dense.x, line.block_row, 0, 1);
    outlet(line, sum);
  };
  multiply_entries(span, tail.offsets, stored_cols(span, tail), values, dense.x, finish, sums);
}
