// A product of CSR with a vector that reads 16-bit codes in place of column indices.
//
// The budget is that of CSR in spmv.hip.
#define REGISTERS \
  (!IS_SPECIALISED || VALUE_BYTES == 16 ? ROOMY : VALUE_IS_COMPLEX ? NINE_SIXTEENTHS : FIVE_EIGHTHS)
#include "product/pages.h"
#include "product/span_product.h"

HOT_KERNEL short_csr_spmv(Pages pages, Pattern csr, Stored const* values, Cut const* cuts,
                          Operands dense, Update update, Value* carries) {
  SHARED(StripSums, sums);
  Span span(csr_tiling(), cuts);
  Outlet outlet = {span, dense.as_vectors(), update, {carries, 1}};
  u16 const* codes = as_base(pages.codes + span.from.block);
  // Each lane holds one page of the table.
  u32 const* table = pages.first_cols + own_table();
  u32 own_page = table[lane() % SPAN_PAGES];
  auto page = [&](u32 slot) { return IS_SERIAL ? table[slot] : shuffle(own_page, slot); };
  if (page(0) == PADDING) {
    return multiply_entries(span, csr.offsets, stored_cols(span, csr), values, dense.x, outlet,
                            sums);
  }
  auto col_of = [&](u32 i) {
    u32 code = load_once(codes + i);
    return page(code >> PAGE_BITS) + code % PAGE_COLS;
  };
  multiply_entries(span, csr.offsets, col_of, values, dense.x, outlet, sums);
}
